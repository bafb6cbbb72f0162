"""The door's camera code on real picamera2 and libcamera, with the virtual pipeline as sensor."""

import shutil

import numpy as np
import pytest

from edge_iris.simulation.eyes import photograph
from tests.door.paired import IDENTITIES, PairedDoor
from tests.system.debian import chroot
from tests.system.virtual_camera import SETTINGS, fit_camera

VENV = "/opt/edge-iris/current/venv/bin"
_FILM = """
import numpy
from edge_iris.door.hardware.pi_camera import PiCamera
from edge_iris.door.config import CameraConfig
camera = PiCamera(CameraConfig())
frames = [(camera.read(), camera.now()) for _ in range(10)]
camera.close()
times = [(frame.began, frame.ended, now) for frame, now in frames]
numpy.savez("/srv/film.npz", image=frames[-1][0].picture.pixels, times=times)
"""


@pytest.fixture
def door(sd_card):
    door = PairedDoor(sd_card / "srv/door")
    door.configure(camera={"source": "picamera2"})
    door.install("ada")
    yield door
    shutil.rmtree(door.folder)


def run_until(sd_card, words):
    """The daemon's output, up to the first line with one of `words`."""
    run = f"timeout 120 {VENV}/edge-iris-door run --config /srv/door/door.toml"
    return chroot(
        sd_card, f"mkfifo /srv/door/out; {run} >/srv/door/out & sed -E '/{words}/q' /srv/door/out"
    )


def test_frames_hold_the_picture_and_are_stamped_on_the_doors_clock(sd_card):
    picture = photograph(1)
    fit_camera(sd_card, picture)
    (sd_card / "srv/film.py").write_text(_FILM)
    chroot(sd_card, f"{VENV}/python /srv/film.py")
    film = np.load(sd_card / "srv/film.npz")
    assert np.abs(film["image"].astype(int) - picture).mean() < 3  # JPEG's loss.
    began, ended, now = film["times"].T
    assert (np.diff(began) > 0).all()
    assert (began < ended).all()
    assert np.abs(now - ended).max() < 10  # The wrong clock or unit would be out by far more.


@pytest.mark.parametrize(
    ("visitor", "outcome"), [("ada", "unlocked     ada"), ("stranger", "denied")]
)
def test_the_daemon_decides_on_what_the_camera_sees(sd_card, door, visitor, outcome):
    fit_camera(sd_card, photograph(IDENTITIES[visitor], 2))
    assert outcome in run_until(sd_card, "unlocked|denied").splitlines()[-1]


def test_a_missing_camera_is_named(sd_card, door):
    (sd_card / SETTINGS).unlink(missing_ok=True)
    assert "No camera was found" in run_until(sd_card, "fault")
