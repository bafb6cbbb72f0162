"""`aim` as the installer runs it."""

import json
import re
import subprocess

import pytest

from edge_iris.door.cli.aim_screen import screen
from edge_iris.door.hardware.pins import Input, SimulatedPins
from edge_iris.door.ipc.glimpse import EyeMeasures, Glimpse, Thumbnail
from edge_iris.simulation import visitors
from edge_iris.simulation.doorway import SimulatedCamera, nobody, simulated_doorway
from tests.door.paired import IDENTITIES
from tests.door.running import COMMAND, DoorInThread

WHITE_OVER_BLACK = Thumbnail(32, bytes([255] * 32 * 12 + [0] * 32 * 12))
EYE = EyeMeasures(0.5, 0.5, 200, 0.9, 90, {"left": True, "right": False}, 0.4, None)
GLIMPSE = Glimpse([WHITE_OVER_BLACK] * 3, 275, 2.0, EYE, "Move closer.")


def ada_when_called(config):
    ada = visitors.person(IDENTITIES["ada"], 1)

    def sight(*moment):
        return (ada if (config.door.state_dir / "here").exists() else nobody)(*moment)

    return simulated_doorway(SimulatedCamera(sight), 1)


def test_the_exit_button_works_meanwhile_and_eyes_again_once_the_line_drops(
    door, closed_afterwards
):
    door.configure(camera={"source": "picamera2"})
    door.install("ada")
    pins = SimulatedPins({Input.EXIT_BUTTON: False})
    daemon = closed_afterwards(DoorInThread(door.config, ada_when_called, pins))
    daemon.events.next("ready")
    command = [*COMMAND, "aim", "--json", "--seconds", "3600", "--config", door.config_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as aim:
        try:
            seen = map(json.loads, aim.stdout)
            assert next(seen)["eye"] is None
            (door.config.door.state_dir / "here").touch()
            assert "pictures" not in next(glimpse for glimpse in seen if glimpse["eye"])
            pins.inputs[Input.EXIT_BUTTON] = True
            assert daemon.events.next("unlocked")["reason"] == "exit button"
            pins.inputs[Input.EXIT_BUTTON] = False
        finally:
            aim.kill()
    daemon.events.next("aim", "done")
    assert daemon.events.next("unlocked")["person"] == "ada"


def test_without_the_daemon_it_opens_the_camera_itself(door, command, picamera):
    door.configure(camera={"source": "picamera2"})
    assert command("aim", "--seconds", 1).startswith("No eye.")
    assert picamera.closed


def test_a_door_without_a_camera_says_so(command):
    assert "no camera" in command("aim", fails=True)


@pytest.mark.parametrize(("columns", "rows"), [(80, 24), (200, 60), (40, 50), (30, 9), (1, 1)])
def test_the_screen_fits_the_terminal(columns, rows):
    lines = re.sub(r"\x1b\[[\d;]*\w", "", screen(GLIMPSE, columns, rows)).split("\n")
    assert len(lines) <= rows
    assert max(map(len, lines)) <= columns


def test_the_screen_shows_the_picture_upright_and_each_measure():
    shown = screen(GLIMPSE, 80, 24)
    assert shown.index("38;5;255;48;5;255m") < shown.index("38;5;232;48;5;232m")
    for words in ("200 px across, 275 px wanted", "left yes, right NO", "40%", "Move closer."):
        assert words in shown
