"""From the first release to this one under real systemd, in qemu. The tests build on each other."""

import os

import pytest

from edge_iris.simulation.rooms import render_no_eye
from tests.site.samples import PASSPHRASE
from tests.stored import released
from tests.system.debian import run
from tests.system.virtual_camera import fit_camera
from tests.system.virtual_door import (
    CONFIG,
    LOCK,
    UNIT,
    WHITE_LED,
    WIRING,
    assert_the_link_runs,
    booted,
    show,
    status,
)

CURRENT = "readlink /opt/edge-iris/current"


@pytest.fixture(scope="module")
def old_door(sd_card, tmp_path_factory):
    """The first release's key and bundle, and a bundle that this version exports from its site."""
    folder = released.copy("door", sd_card / "root")
    (folder / "door.toml").write_text(WIRING)
    site = released.copy("site", tmp_path_factory.mktemp("old"))
    export = "edge-iris", "export", site, "front", "--out", folder / "new.bundle"
    run(*export, env=os.environ | {"EDGE_IRIS_PASSPHRASE": PASSPHRASE})


@pytest.fixture(scope="module")
def pi(sd_card, old_door, tmp_path_factory):
    fit_camera(sd_card, render_no_eye(1, (640, 480)))
    with booted(sd_card, tmp_path_factory.mktemp("pi")) as pi:
        yield pi


def assert_the_released_door_restarts_well(pi):
    pi.run(f"systemctl restart {UNIT}")
    pi.run("test -e /opt/edge-iris/current/venv/lib/*/site-packages/edge_iris/door/gpio.py")
    now = status(pi)
    assert (now["scanner_ready"], now["faults"], pi.level(LOCK)) == (True, {}, 0)


def test_the_first_release_is_installed_and_set_up(pi):
    pi.run("cd /root/door && sudo ../released/install.sh")
    pi.run("cd /root/door && sudo edge-iris-door setup front.key --from door.toml")
    pi.run("sudo edge-iris-door install /root/door/state/current.bundle")


def test_the_first_release_refuses_a_new_bundle_and_keeps_its_own(pi):
    failed, output = pi.attempt("sudo edge-iris-door install /root/door/new.bundle")
    assert failed
    assert "Upgrade Edge Iris on the door" in output
    pi.run("cmp /root/door/state/current.bundle /var/lib/edge-iris/current.bundle")


def test_an_upgrade_names_the_white_led_and_the_bundle_and_changes_nothing(pi):
    before = pi.run(f"{CURRENT}; cat {CONFIG}"), show(pi, "MainPID")
    failed, output = pi.attempt("sudo /root/edge-iris/install.sh")
    assert failed
    assert all(step in output for step in ("--white-pin", "--glints-only", "install.sh BUNDLE"))
    assert (pi.run(f"{CURRENT}; cat {CONFIG}"), show(pi, "MainPID")) == before


def test_an_upgrade_that_fails_late_rolls_back_even_a_config_edited_for_it(pi):
    pi.run(f"sed -i 's/left_pin/white_pin = {WHITE_LED}, &/' {CONFIG}")
    folder = "/run/systemd/system/edge-iris-upgrade.service.d"
    pi.run(f"mkdir {folder}; printf '[Service]\\nExecStartPre=false\\n' >{folder}/test.conf")
    failed, output = pi.attempt("sudo /root/edge-iris/install.sh /root/door/new.bundle")
    pi.run(f"rm -r {folder}")
    assert failed
    assert "back on its old version" in output
    assert_the_released_door_restarts_well(pi)
    assert "ready" in pi.run("sudo edge-iris-door log")


def test_the_upgrade_swaps_version_bundle_and_config(pi):
    old, serial = pi.run(CURRENT), status(pi)["bundle"]["serial"]
    pi.run("sudo /root/edge-iris/install.sh /root/door/new.bundle")
    assert pi.run(CURRENT) != old
    pi.wait_until(f"edge-iris-door status | grep 'serial [0-9]' | grep -qv {serial}")
    assert status(pi)["bundle"]["serial"] > serial
    assert (status(pi)["faults"], pi.level(LOCK), pi.level(WHITE_LED)) == ({}, 0, 0)
    assert pi.run(f"stat -c '%a %U %G' {CONFIG}") == "640 root edge-iris"
    assert f"gpio={WHITE_LED}=op,dl,pd" in pi.run("cat /boot/firmware/edge-iris-pins.txt")
    assert_the_link_runs(pi)
