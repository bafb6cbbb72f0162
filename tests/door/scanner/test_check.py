import cv2
import pytest
from msgspec.structs import replace

from edge_iris.door.config import LivenessConfig
from edge_iris.door.scanner.check import check_doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.images import decode_image
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import CONFIG, SimulatedCamera, nobody, simulated_doorway
from edge_iris.simulation.face import Face
from edge_iris.vision.liveness import Lamp


def checked(sight=None, config=CONFIG, wiring=lambda lamp: lamp):
    class Wired(SimulatedCamera):
        def set(self, lamp):
            super().set(wiring(lamp))

    doorway = simulated_doorway(Wired(sight or visitors.person(2, 0)), 1)
    report = check_doorway(doorway, config, Feedback())
    assert all(finding.remedy for finding in report.findings if finding.ok is False)
    return {finding.part: finding for finding in report.findings}, report.pictures


def test_a_sound_door_passes_and_shows_what_it_saw():
    findings, pictures = checked()
    assert [(part, found.ok) for part, found in findings.items()] == [
        (part, True) for part in ("camera", "focus", "lights", "glints", "liveness")
    ]
    assert findings["camera"].detail == "480x360, 14 frames a second"
    greys = {name: decode_image(png, name).mean() for name, png in pictures.items()}
    assert greys["lights-off.png"] < 80 < min(greys["left-light.png"], greys["eye.png"])


def test_swapped_lights_are_named():
    findings, _ = checked(wiring=lambda lamp: lamp and Lamp(-lamp))
    assert "swap [lights] left_pin and right_pin" in findings["glints"].remedy
    assert findings["liveness"].ok is False


def test_a_dead_light_is_named():
    findings, _ = checked(wiring=lambda lamp: lamp if lamp is Lamp.LEFT else None)
    assert "[lights] right_pin" in findings["lights"].remedy
    assert findings["glints"].detail == "the right light leaves no glint on the eye"


def test_a_print_fails_glints_and_liveness():
    findings, _ = checked(fakes.paper_print(2, 0))
    assert [part for part in findings if not findings[part].ok] == ["glints", "liveness"]


def test_with_nobody_there_the_pictures_are_still_saved():
    findings, pictures = checked(nobody)
    assert [findings[part].ok for part in ("focus", "glints", "liveness")] == [False, None, None]
    assert len(pictures) == 3


def test_a_lens_out_of_focus_is_named():
    person = visitors.person(2, 0)
    findings, _ = checked(lambda *moment: cv2.GaussianBlur(person(*moment), (0, 0), 6))
    assert "focus_cm" in findings["focus"].remedy


def test_another_lens_is_told_its_iris_size():
    findings, _ = checked(config=replace(CONFIG, camera=replace(CONFIG.camera, iris_pixels=275)))
    size = int(findings["focus"].remedy.removesuffix(".").rpartition("iris_pixels = ")[2])
    assert size == pytest.approx(144 * 15 / Face(2, 0).distance_cm, rel=0.06)


def test_liveness_switched_off_is_pointed_out():
    findings, _ = checked(config=replace(CONFIG, liveness=LivenessConfig(enabled=False)))
    assert "a photograph can open" in findings["liveness"].detail
