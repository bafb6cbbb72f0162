"""A released door, through the steps that the installer asks of this version."""

import json
import subprocess

import pytest

from edge_iris.door.upgrade import main
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.site import Site
from tests.door.running import COMMAND
from tests.site.samples import PASSPHRASE
from tests.stored.released import copy


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("given", [False, True], ids=["no bundle", "the old PC's bundle"])
def test_before_the_pc_is_upgraded_the_door_is_left_as_it_is(tmp_path, given):
    door = copy("door", tmp_path)
    before = contents(door)
    bundle = (str(door / "state/current.bundle"), "front.bundle") if given else ()
    with pytest.raises(SystemExit, match=r"same version.* on the PC"):
        main("check", str(door / "door.toml"), "{}", *bundle)
    assert contents(door) == before


def test_after_the_pc_the_door_admits_whom_the_site_now_does(tmp_path, release):
    door, bundle = copy("door", tmp_path, release), tmp_path / "front.bundle"
    with Site.open(copy("site", tmp_path, release), PASSPHRASE) as site:
        bundle.write_bytes(export_bundle(site, "front").bundle)
    before, config = contents(door), str(door / "door.toml")
    main("check", config, "{}", str(bundle), bundle.name)
    assert contents(door) == before  # The old version is still running.
    main("finish", config, str(bundle))
    printed = subprocess.check_output([*COMMAND, "run", "--json", "--config", config])
    visits = [event for event in map(json.loads, printed.splitlines()) if event["image"]]
    assert [(event["event"], event["person"]) for event in visits] == [
        ("unlocked", "ada"),
        ("denied", None),  # Eve, revoked since the old bundle.
        ("unlocked", "kit"),
    ]
