"""What install.sh puts on an SD card, and a site that is kept on the Pi itself."""

import shutil

import pytest

from edge_iris.images.pictures import encode_png
from edge_iris.protocol.keys import read_door_key
from edge_iris.protocol.messages import Capture, CapturedImage
from edge_iris.protocol.stick import save_capture
from edge_iris.simulation.eyes import photograph
from tests.door.manual import commands
from tests.door.paired import IDENTITIES
from tests.system.debian import chroot, run
from tests.system.virtual_camera import fit_camera

PYTHON = "/opt/edge-iris/current/venv/bin/python"
_IMPORT_THE_DOOR = """
import importlib, pkgutil, edge_iris.door as door
for module in pkgutil.walk_packages(door.__path__, "edge_iris.door."):
    importlib.import_module(module.name)
"""
_CAPTURE_OR_THE_REAL_COMMAND = """#!/bin/sh
[ "$1" = capture ] || exec /usr/local/bin/edge-iris-door "$@"
chown -R edge-iris: /srv/captures && mv /srv/captures /var/lib/edge-iris/
"""
# The virtual camera cannot answer the lights, and a chroot has no pins.
_CONFIG = 'liveness.enabled = false\nlock.driver = "simulated"\n'


def test_the_door_has_all_that_it_imports_and_none_of_the_pcs_libraries(sd_card):
    chroot(sd_card, f"{PYTHON} -c '{_IMPORT_THE_DOOR}'")
    packages = chroot(sd_card, f"{PYTHON} -m pip list --format freeze").lower()
    assert "onnxruntime==" in packages
    assert not [name for name in ("flask", "matplotlib", "scikit", "scipy") if name in packages]
    print(chroot(sd_card, "readlink /opt/edge-iris/current; du -sm /opt/edge-iris/releases/*"))


@pytest.fixture
def home(sd_card, tmp_path):
    """A copy of the SD card, with a user. The installer replaces files, so hard links are safe."""
    run("cp", "--archive", "--link", sd_card, home := tmp_path / "card")
    chroot(home, "useradd --create-home pi; echo 'pi ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/pi")
    (home / "usr/local/sbin/systemctl").symlink_to("/usr/bin/true")  # A chroot runs no systemd.
    (home / "home/pi/wiring.toml").write_text(_CONFIG)
    yield home
    shutil.rmtree(home)


def as_pi(home, line):
    (home / "home/pi/line").write_text(line)
    return chroot(home, "runuser -l pi -c 'EDGE_IRIS_PASSPHRASE=a-long-passphrase sh line'")


def stand_in_for_capture(home):
    """`capture` needs a person who answers the lights, so a script leaves what it would leave."""
    pngs = (encode_png(photograph(IDENTITIES["ada"], shot)) for shot in range(3))
    images = tuple(CapturedImage("left", png) for png in pngs)
    key = read_door_key(home / "etc/edge-iris/door.key")
    save_capture(home / "srv/captures", key, Capture("Ada Lovelace", 0, images))
    script = home / "usr/local/sbin/edge-iris-door"  # It comes first on sudo's path.
    script.write_text(_CAPTURE_OR_THE_REAL_COMMAND)
    script.chmod(0o755)


def test_one_pi_and_no_pc_by_the_manual_as_an_ordinary_user(home):
    printed = ""
    for line in commands("one-pi.md"):
        if line.startswith("sudo ./install.sh"):
            chroot(home, f"cd /root/edge-iris && {line}")
        elif " setup " in line:
            as_pi(home, f"{line} --from wiring.toml")
            stand_in_for_capture(home)
        elif " revoke " in line:
            break
        elif not line.endswith((" reboot", " aim", " check", " unlocked")):
            printed += as_pi(home, line)
    assert "up to date" in printed
    fit_camera(home, photograph(IDENTITIES["ada"], 3))
    door = "timeout 120 /opt/edge-iris/current/venv/bin/edge-iris-door run"
    watch = f"mkfifo /srv/out; {door} >/srv/out & sed -E '/unlocked|denied/q' /srv/out"
    assert "unlocked     Ada" in chroot(home, watch)
