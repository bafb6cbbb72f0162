import itertools
import os
import shutil
import sys

import pytest

from edge_iris.door.exchange.installed import install_bundle, installed_header, open_installed
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.keys import SiteKeys, write_door_key
from edge_iris.protocol.refusals import BundleError, Fault
from edge_iris.vision.pipeline_version import PIPELINE_VERSION


def admitted(door):
    return [person.name for person in open_installed(door.config).owners]


def rewritten(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


def flip_last_byte(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def from_another_site(door):
    site = SiteKeys.generate()
    return door.export("bob", site=site, key=site.door_key("front"))


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda door: rewritten(door.export("bob"), flip_last_byte), Fault.ALTERED),
        (lambda door: rewritten(door.export("bob"), lambda data: data[:-9]), Fault.CUT_SHORT),
        (lambda door: door.export("bob", serial=0), Fault.OLDER),
        (lambda door: door.export("bob", key=door.site.door_key("back")), Fault.OTHER_DOOR),
        (from_another_site, Fault.OTHER_SITE),
        (
            lambda door: door.export("bob", pipeline_version=PIPELINE_VERSION + 1),
            Fault.OTHER_PIPELINE,
        ),
        (lambda door: door.folder / "absent.bundle", Fault.UNREADABLE),
    ],
)
def test_a_refused_bundle_leaves_the_old_one_working(door, make, fault):
    door.install("ada")
    with pytest.raises(BundleError) as refusal:
        install_bundle(make(door), door.config)
    assert refusal.value.fault is fault
    assert admitted(door) == ["ada"]


def test_the_same_bundle_again_changes_nothing_unless_it_repairs_damage(door):
    bundle = door.export("ada")
    assert install_bundle(bundle, door.config).changed
    assert not install_bundle(bundle, door.config).changed
    rewritten(door.config.bundle_file, flip_last_byte)
    assert install_bundle(bundle, door.config).changed
    assert admitted(door) == ["ada"]


def test_an_older_bundle_stays_refused_when_the_newer_is_destroyed_or_copied_over(door):
    before_revocation = door.export("ada", "bob")
    door.install("ada")
    door.config.bundle_file.write_bytes(b"noise")
    with pytest.raises(BundleError, match="older"):
        install_bundle(before_revocation, door.config)
    shutil.copy(before_revocation, door.config.bundle_file)
    with pytest.raises(BundleError, match="older"):
        open_installed(door.config)


def test_a_replaced_key_voids_the_old_bundle_and_restarts_the_serial(door):
    door.install("ada", serial=99)
    door.key = door.site.door_key("front")
    write_door_key(door.config.door.key_file, door.key)
    with pytest.raises(BundleError, match="another key"):
        open_installed(door.config)
    door.install("bob", serial=1)
    assert admitted(door) == ["bob"]


def test_the_key_must_be_that_of_the_door_that_the_config_names(door):
    door.configure(door={"name": "back"})
    with pytest.raises(EdgeIrisError, match=r'key of door "front".*this is door "back"'):
        door.install("ada")


def test_a_dry_run_writes_nothing(door):
    assert install_bundle(door.export("ada"), door.config, dry_run=True).changed
    assert not door.config.door.state_dir.exists()


def test_a_stick_that_reads_differently_the_second_time_is_refused(door, monkeypatch):
    door.install("ada")
    monkeypatch.setattr(shutil, "copyfileobj", lambda a, b: b.write(flip_last_byte(a.read())))
    with pytest.raises(BundleError, match="altered"):
        door.install("bob")
    assert admitted(door) == ["ada"]


def cut_at(call, work):
    """Does `work` in a child that dies, without tidying, at that call of the operating system."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != 0
    calls = itertools.count()
    writes = {"open", "mkdir", "write", "flush", "fsync", "replace", "unlink", "close"}

    def die(frame, event, function):
        if event == "c_return" and function.__name__ in writes and next(calls) == call:
            os._exit(1)

    try:
        sys.setprofile(die)
        work()
    finally:
        os._exit(0)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_install_cut_at_any_write_leaves_one_whole_bundle_and_can_be_repeated(door):
    old, new, config = door.export("ada"), door.export("bob"), door.config
    survivors = set()
    for call in itertools.count():
        shutil.rmtree(config.door.state_dir, ignore_errors=True)
        install_bundle(old, config)
        if not cut_at(call, lambda: install_bundle(new, config)):
            break
        survivors.add(serial := installed_header(config).serial)
        if serial == 2:
            with pytest.raises(BundleError, match="older"):
                install_bundle(old, config)
        install_bundle(new, config)
        assert admitted(door) == ["bob"]
        assert not list(config.door.state_dir.glob(".*"))
    assert survivors == {1, 2}
