"""Upgrading a door that was fitted before liveness needed a white LED."""

import pytest

from installer.machine import InstallError
from installer.steps import DOOR, UPGRADE, install
from tests.installer.paper_pi import PaperPi, after_each_cut, checkout

WHITE_LED = {"lights.white_pin": 18}
GLINTS_ONLY = {"liveness.reflex": False}
WIRING = """
[lock]
driver = "gpio"
pin = 5  # The blue wire.
unlock_level = "low"

[lights]
left_pin = 23
right_pin = 24
"""


@pytest.fixture
def new(tmp_path):
    return checkout(tmp_path / "new", "new", pipeline_version=2)


@pytest.fixture
def pi(tmp_path):
    pi, released = (
        PaperPi(tmp_path / "pi"),
        checkout(tmp_path / "old", "released", pipeline_version=1),
    )
    install(pi, released)
    pi.pair()
    install(pi, released, pi.export(pipeline_version=1))
    pi.config.write_text(f"[door]\nkey_file = 'front.key'\nstate_dir = '{pi.state}'\n{WIRING}")
    pi.config.chmod(0o640)
    return pi


def type_in(pi, lines):
    pi.config.write_text(pi.config.read_text() + lines)


def after_a_reboot(pi):
    pi.power_on()
    return pi.in_service()


def test_the_upgrade_stops_and_names_every_step_at_once(pi, new):
    before = pi.config.read_bytes()
    with pytest.raises(InstallError, match=r"(?s)--white-pin 18.*--glints-only.*install.sh BUNDLE"):
        install(pi, new)
    with pytest.raises(InstallError, match="--white-pin 18") as refusal:
        install(pi, new, pi.export(pipeline_version=2))
    assert "install.sh BUNDLE" not in str(refusal.value)
    assert (after_a_reboot(pi), pi.config.read_bytes()) == (("released", 1), before)


def test_the_white_led_goes_into_the_config_and_every_output_gets_its_pull(pi, new):
    install(pi, new, pi.export(pipeline_version=2), WHITE_LED)
    assert pi.in_service() == ("new", 2)
    assert (pi.door.config.lights.white_pin, pi.door.config.liveness.reflex) == (18, True)
    assert "# The blue wire." in pi.config.read_text()
    assert pi.config.stat().st_mode & 0o777 == 0o640
    lines = (pi.boot / "edge-iris-pins.txt").read_text().splitlines()
    assert {"gpio=5=op,dh,pu", "gpio=23=op,dl,pd", "gpio=18=op,dl,pd"} <= set(lines)


def test_glints_alone_can_be_chosen(pi, new):
    install(pi, new, pi.export(pipeline_version=2), GLINTS_ONLY)
    assert (pi.in_service(), pi.door.config.liveness.reflex) == (("new", 2), False)


def test_a_pin_that_is_taken_is_refused(pi, new):
    with pytest.raises(InstallError, match="GPIO 5 is both"):
        install(pi, new, pi.export(pipeline_version=2), {"lights.white_pin": 5})
    assert after_a_reboot(pi) == ("released", 1)


@pytest.mark.parametrize("lines", ["white_pin = 18\n", "[liveness]\nreflex = false\n"])
def test_an_edit_by_hand_is_kept_from_the_old_version_and_reaches_the_new(pi, new, lines):
    type_in(pi, lines)
    edited = pi.door.config
    with pytest.raises(InstallError, match=r"install\.sh BUNDLE"):
        install(pi, new)
    assert after_a_reboot(pi) == ("released", 1)
    install(pi, new, pi.export(pipeline_version=2))
    assert (pi.in_service(), pi.door.config) == (("new", 2), edited)


@pytest.mark.parametrize("step", [DOOR, UPGRADE])
@pytest.mark.parametrize(("lines", "settings"), [("", WHITE_LED), ("white_pin = 18\n", {})])
def test_a_rollback_leaves_a_config_that_the_old_version_reads(pi, new, step, lines, settings):
    first, before = pi.current.readlink(), pi.config.read_text()
    type_in(pi, lines)
    pi.failing = lambda command: step in command and pi.current.readlink() != first
    with pytest.raises(InstallError, match="back on its old version"):
        install(pi, new, pi.export(pipeline_version=2), settings)
    assert (pi.in_service(), pi.config.read_text()) == (("released", 1), before)


@pytest.mark.parametrize("rolls_back", [False, True])
def test_cut_at_any_write_each_version_boots_with_its_own_config(pi, new, rolls_back):
    first, bundle, seen = pi.current.readlink(), pi.export(pipeline_version=2), set()

    def upgrade():
        pi.failing = lambda words: rolls_back and DOOR in words and pi.current.readlink() != first
        try:
            install(pi, new, bundle, WHITE_LED)
        except InstallError:
            assert rolls_back

    for _ in after_each_cut(pi, upgrade):
        pi.failing = lambda words: False
        seen.add(after_a_reboot(pi))
    assert seen == {("released", 1), ("new", 2)}
