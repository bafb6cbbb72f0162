"""`capture` and `check` as the administrator runs them."""

import json
import subprocess

import pytest

from edge_iris.door.cli import self_test
from edge_iris.door.hardware.pins import Input, SimulatedPins
from edge_iris.enrollment.enrol import enrol_paths
from edge_iris.protocol.keys import write_door_key
from edge_iris.simulation.eyes import photograph
from edge_iris.site.doors.export import site_gallery
from edge_iris.site.doors.pairing import pair
from edge_iris.site.site import Site
from edge_iris.vision.search import identify
from tests.door import willing
from tests.door.running import COMMAND, DoorInThread


@pytest.fixture
def fitted(door):
    camera = {"source": "picamera2"}
    door.configure(
        camera=camera,
        lights={"left_pin": 5, "right_pin": 6, "white_pin": 7},
        liveness={"enabled": True},
    )
    return door


@pytest.fixture
def start(fitted, closed_afterwards):
    def started(**inputs):
        pins = SimulatedPins({Input[name]: on for name, on in inputs.items()})
        daemon = closed_afterwards(DoorInThread(fitted.config, willing.open_doorway, pins))
        daemon.events.next("ready")
        return daemon

    return started


def run(door, *words):
    command = [*COMMAND, *words, "--config", door.config_file]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=door.folder)


def test_a_capture_before_any_bundle_enrols_both_eyes_at_the_site(fitted, start, tmp_path):
    with Site.create(tmp_path / "site", "a long passphrase", kdf_cost=1) as site:
        write_door_key(fitted.config.door.key_file, pair(site, "front").key)
        daemon = start()
        done = run(fitted, "capture", "Ann Lee")
        assert done.returncode == 0, done.stderr
        assert "Show the left eye" in done.stderr
        assert "5 of the left eye and 5 of the right eye" in done.stdout
        assert daemon.events.next("capture", "done")["person"] == "Ann Lee"
        enrol_paths(site, [fitted.config.captures_dir])
        gallery, names = site_gallery(site)
    for eye in (willing.LEFT_EYE, willing.RIGHT_EYE):
        assert names[identify(photograph(eye), gallery).match.index] == "Ann Lee"
    assert not daemon.events.of("unlocked")


def test_capture_without_a_daemon_is_one_clear_error(fitted):
    done = run(fitted, "capture", "Ann")
    assert done.returncode == 1
    assert "not running" in done.stderr
    assert "Traceback" not in done.stderr


def test_check_through_the_daemon_tries_every_part(fitted, start):
    fitted.install("ada")
    start(EXIT_BUTTON=False, TAMPER=True)
    done = run(fitted, "check", "--wait", "0", "--json")
    found = {line["part"]: line for line in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 1
    assert found.pop("clock")["ok"] is not None  # Either way: it is this computer's.
    assert {part: line["ok"] for part, line in found.items()} == {
        **dict.fromkeys(
            [
                "camera",
                "tone curve",
                "daylight",
                "shading",
                "focus",
                "lights",
                "glints",
                "liveness",
            ],
            True,
        ),
        **dict.fromkeys(["white LED", "speed"], True),
        **{"exit button": None, "tamper switch": False, "bundle": True, "pictures": True},
    }
    assert "tamper_open_level" in found["tamper switch"]["remedy"]
    assert (fitted.folder / "edge-iris-check" / "eye.png").stat().st_size > 10_000


def test_check_goes_on_past_a_missing_camera_and_bundle(fitted, chip, picamera):
    picamera.plugged_in = False
    camera, *others = self_test.try_doorway(fitted.config, print).findings
    assert (camera.ok, {finding.ok for finding in others}) == (False, {None})
    assert "ribbon cable" in camera.remedy
    assert "edge-iris-door install" in self_test.try_bundle(fitted.config).remedy


def test_check_has_each_input_operated(door, chip):
    door.configure(inputs={"exit_button_pin": 20, "keypad_pin": 21})

    def installer(request):
        if "exit button" in request:
            chip.levels[20] = False

    button, keypad = self_test.try_inputs(door.config, 0.1, installer)
    assert (button.ok, keypad.ok) == (True, False)
    assert "keypad_pin" in keypad.remedy


def test_check_says_what_an_untrusted_clock_costs(door, jump_clock):
    finding = self_test.try_clock(door.config)
    assert "people with dates or hours are refused" in finding.detail
    assert "edge-iris-door clock --confirm" in finding.remedy


def test_check_passes_a_bundle_whose_threshold_is_tightened_and_says_so(door):
    door.install("ada", tightened_eyes=1)
    finding = self_test.try_bundle(door.config)
    assert finding.ok
    assert "threshold tightened for 1 eye " in finding.detail
