import pytest

from installer.machine import InstallError
from installer.steps import DOOR, UPGRADE, install, undo
from tests.installer.paper_pi import CONFIG_TXT, PaperPi, after_each_cut, checkout


@pytest.fixture
def old(tmp_path):
    return checkout(tmp_path / "old", "old", pipeline_version=1)


@pytest.fixture
def new(tmp_path):
    return checkout(tmp_path / "new", "new", pipeline_version=2)


@pytest.fixture
def fresh(tmp_path):
    return PaperPi(tmp_path / "pi")


@pytest.fixture
def working(fresh, old):
    install(fresh, old)
    fresh.pair()
    install(fresh, old, fresh.export(pipeline_version=1))
    assert fresh.in_service() == ("old", 1)
    return fresh


def files(pi):
    return {
        str(path.relative_to(pi.root)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in pi.root.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def test_a_fresh_card_gets_packages_units_and_firmware_lines(fresh, old, capsys):
    install(fresh, old)
    assert fresh.has_packages
    unit = fresh.root / "etc/systemd/system/multi-user.target.wants" / DOOR
    assert "Type=notify" in unit.read_text()
    assert all(path.exists() for path in fresh.root.rglob("*"))  # No link dangles.
    assert "\n[all]\ninclude edge-iris.txt\n" in (fresh.boot / "config.txt").read_text()
    assert "dtparam=strict_gpiod" in (fresh.boot / "edge-iris.txt").read_text()
    assert any("numpy==2.2.4" in command for command in fresh.commands)
    assert "Next: sudo edge-iris-door setup KEY" in capsys.readouterr().out


def test_the_pc_tool_comes_only_when_asked_for_and_stays_until_told_to_go(working, old, new):
    def asked_for_flask():
        return any(word.startswith("flask") for command in working.commands for word in command)

    tool = working.root / "usr/local/bin/edge-iris"
    assert (tool.is_symlink(), asked_for_flask()) == (False, False)
    install(working, old, pc_tool=True)
    working.commands.clear()
    with pytest.raises(InstallError, match=r"new version's edge-iris is /.*/venv/bin/edge-iris"):
        install(working, new)
    install(working, new, working.export(pipeline_version=2))
    assert (tool.is_symlink(), asked_for_flask()) == (True, True)
    install(working, new, pc_tool=False)
    assert not tool.is_symlink()


def test_running_again_changes_nothing_and_downloads_nothing(working, old):
    before, working.commands = files(working), []
    install(working, old)
    assert files(working) == before
    assert not [command for command in working.commands if {"pip", "apt-get"} & set(command)]


def test_a_config_txt_saved_on_windows_is_still_understood(working, old):
    config = working.boot / "config.txt"
    config.write_bytes(config.read_bytes().replace(b"\n", b"\r\n") + b"dtparam=i2c_arm=on\r\n")
    install(working, old)
    assert config.read_text().count("include edge-iris.txt") == 1
    undo(working)
    lines = config.read_text().splitlines()
    assert lines == [*CONFIG_TXT.decode().splitlines(), "dtparam=i2c_arm=on"]


def test_an_upgrade_swaps_version_and_bundle(working, new):
    install(working, new, working.export(pipeline_version=2))
    assert working.in_service() == ("new", 2)


def test_an_upgrade_within_one_pipeline_needs_no_bundle_and_keeps_one_release(working, tmp_path):
    for version in ("second", "third"):
        install(working, checkout(tmp_path / version, version, pipeline_version=1))
        assert working.in_service() == (version, 1)
    assert len(list(working.releases.iterdir())) == 2


def test_an_upgrade_that_needs_a_bundle_is_refused_without_one(working, new):
    with pytest.raises(InstallError, match=r"export a bundle.*install.sh BUNDLE"):
        install(working, new)
    working.power_on()
    assert working.in_service() == ("old", 1)


def test_an_upgrade_with_the_wrong_bundle_is_refused_by_its_name(working, new):
    with pytest.raises(InstallError, match=r"^2\.bundle was made by another pipeline"):
        install(working, new, working.export(pipeline_version=1))
    working.power_on()
    assert working.in_service() == ("old", 1)


@pytest.mark.parametrize("step", ["pip", DOOR, UPGRADE])
def test_an_upgrade_that_fails_leaves_the_old_version_and_bundle(working, new, step):
    first = working.current.readlink()
    working.failing = lambda command: (
        step in command and (step == "pip" or working.current.readlink() != first)
    )
    with pytest.raises(InstallError, match="It broke"):
        install(working, new, working.export(pipeline_version=2))
    assert working.in_service() == ("old", 1)


def test_an_upgrade_cut_at_any_write_leaves_both_or_neither(working, new):
    bundle, seen = working.export(pipeline_version=2), set()
    for _ in after_each_cut(working, lambda: install(working, new, bundle)):
        working.power_on()
        seen.add(working.in_service())
        install(working, new, bundle)
        assert working.in_service() == ("new", 2)
    assert seen == {("old", 1), ("new", 2)}


def test_a_bundle_left_waiting_by_a_cut_is_not_dropped_by_the_next_run(working, new):
    (working.root / "run/systemd/system").rmdir()
    install(working, new, working.export(pipeline_version=2))
    install(working, new)
    working.power_on()
    assert working.in_service() == ("new", 2)


def test_a_first_install_cut_at_any_write_still_boots_and_can_be_finished(fresh, old):
    endings = []
    for _ in after_each_cut(fresh, lambda: install(fresh, old)):
        assert (fresh.boot / "config.txt").read_bytes().startswith(CONFIG_TXT)
        install(fresh, old)
        endings.append(files(fresh))
    assert all(ending == files(fresh) for ending in endings)


def test_undo_keeps_the_doors_data_and_installing_again_brings_it_back(working, old):
    undo(working)
    assert working.running is None
    assert (working.boot / "config.txt").read_bytes() == CONFIG_TXT
    assert {name.split("/")[-2] for name in files(working)} == {"edge-iris", "firmware"}
    install(working, old)
    assert working.in_service() == ("old", 1)


def test_a_purge_cut_at_any_write_can_be_finished_and_leaves_the_card_as_it_was(working):
    for _ in after_each_cut(working, lambda: undo(working, purge=True)):
        undo(working, purge=True)
        assert files(working) == {"boot/firmware/config.txt": CONFIG_TXT}


def test_what_cannot_work_is_refused_before_anything_changes(fresh, old):
    with pytest.raises(InstallError, match="no bundle at"):
        install(fresh, old, old / "absent.bundle")
    with pytest.raises(InstallError, match="no key yet"):
        install(fresh, old, old / "pyproject.toml")
    with pytest.raises(InstallError, match="setup asks"):
        install(fresh, old, settings={"liveness.reflex": False})
    (fresh.boot / "config.txt").unlink()
    with pytest.raises(InstallError, match="not Raspberry Pi OS"):
        install(fresh, old)
    assert fresh.commands == []
