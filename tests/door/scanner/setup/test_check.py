import cv2
import pytest
from msgspec.structs import replace

from edge_iris.door.calibration import Focus, store_focus, stored_focus
from edge_iris.door.config import DoorConfig, LivenessConfig
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.setup.check import check_doorway
from edge_iris.door.scanner.setup.focusing import open_in_focus
from edge_iris.door.scanner.visit import attend
from edge_iris.images.pictures import decode_image
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import CONFIG, SimulatedCamera, nobody, simulated_doorway
from edge_iris.simulation.face import Face
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.search import Gallery
from edge_iris.vision.tracking.attempt import recogniser
from tests.door.paired import IDENTITIES, enrolled_eye


@pytest.fixture
def config(tmp_path):
    return replace(CONFIG, door=DoorConfig(state_dir=tmp_path / "state"))


def installer():
    return visitors.person(2, 0, distance_cm=15)


class FixedLens(SimulatedCamera):
    """Also spares a test the sweep."""

    can_focus = False


def checked(config, camera):
    report = check_doorway(simulated_doorway(camera, 1), config, Feedback())
    assert all(finding.remedy for finding in report.findings if finding.ok is False)
    assert (camera.lamp, camera.white_is_on) == (None, False)
    return {finding.part: finding for finding in report.findings}, report.pictures


def failed(findings):
    return [part for part, finding in findings.items() if finding.ok is False]


def wired(wiring):
    class Wired(FixedLens):
        def set(self, lamp):
            super().set(wiring(lamp))

    return Wired(installer())


def test_a_sound_door_passes_and_shows_what_it_saw(config):
    findings, pictures = checked(config, FixedLens(installer()))
    parts = "camera", "focus", "lights", "glints", "liveness", "white LED", "speed"
    assert [(part, found.ok) for part, found in findings.items()] == [(p, True) for p in parts]
    assert findings["camera"].detail == "480x360"
    greys = {name: decode_image(png, name).mean() for name, png in pictures.items()}
    assert 2 * greys["lights-off.png"] < min(greys["left-light.png"], greys["eye.png"])


def test_a_lens_that_is_far_out_admits_its_owner_once_it_has_been_checked(config):
    def admitted():
        camera = SimulatedCamera(visitors.person(IDENTITIES["ada"], 1), lens_error=5)
        doorway = open_in_focus(config, lambda _: simulated_doorway(camera, 1))
        visit = attend(doorway, recogniser(Gallery.of([enrolled_eye("ada")])), config, Feedback())
        return bool(visit and visit.admitted)

    assert not admitted()
    late = visitors.arriving(7, installer())
    assert failed(checked(config, SimulatedCamera(late, lens_error=5))[0]) == []
    assert stored_focus(config).lens_position == pytest.approx(100 / 15 + 5, abs=0.5)
    assert admitted()


def test_the_iris_is_measured_for_the_guidance(config):
    config = replace(config, camera=replace(config.camera, iris_pixels=275))
    checked(config, FixedLens(installer()))
    doorway = open_in_focus(config, lambda _: simulated_doorway(FixedLens(nobody)))
    assert doorway.iris_pixels == pytest.approx(2 * Face(2, 0, 15).scene.iris_radius, rel=0.04)


def test_with_nobody_there_the_focus_stays_and_the_pictures_are_still_saved(config):
    positions = []

    class Watched(SimulatedCamera):
        def set_lens(self, dioptres):
            positions.append(dioptres)
            super().set_lens(dioptres)

    store_focus(config, Focus(9.0, 150))
    findings, pictures = checked(config, Watched(nobody))
    assert [findings[part].ok for part in ("focus", "glints", "liveness")] == [False, None, None]
    assert len(pictures) == 3
    assert (stored_focus(config), positions[-1]) == (Focus(9.0, 150), 9.0)


def test_a_blurred_picture_is_named_and_nothing_is_stored(config):
    person = installer()
    findings, _ = checked(config, FixedLens(lambda *at: cv2.GaussianBlur(person(*at), (0, 0), 5)))
    assert "manual lens" in findings["focus"].remedy
    assert stored_focus(config) is None


def test_a_focus_that_cannot_be_stored_fails(config):
    config.door.state_dir.write_text("not a folder")
    assert failed(checked(config, FixedLens(installer()))[0]) == ["focus"]


def test_the_speed_is_of_frames_processed_not_delivered(config):
    class Slow(FixedLens):
        def read(self):
            if self.lamp:
                self.wait(0.3)
            return super().read()

    findings, _ = checked(config, Slow(installer()))
    assert (findings["camera"].ok, findings["speed"].ok) == (True, False)
    assert 1 < float(findings["speed"].detail.split()[0]) < 1 / 0.3


def test_swapped_lights_are_named(config):
    findings, _ = checked(config, wired(lambda lamp: lamp and Lamp(-lamp)))
    assert "swap [lights] left_pin and right_pin" in findings["glints"].remedy
    assert findings["liveness"].ok is False


def test_a_dead_light_is_named(config):
    findings, _ = checked(config, wired(lambda lamp: lamp if lamp is Lamp.LEFT else None))
    assert "[lights] right_pin" in findings["lights"].remedy
    assert findings["glints"].ok is not True


def test_a_dead_white_led_is_named(config):
    camera = FixedLens(installer())
    camera.set_white = lambda on: None
    findings, _ = checked(config, camera)
    assert failed(findings) == ["white LED"]
    assert "white_pin" in findings["white LED"].remedy


def test_a_print_fails_glints_and_liveness(config):
    findings, _ = checked(config, FixedLens(fakes.paper_print(2, 0)))
    assert failed(findings) == ["glints", "liveness"]


@pytest.mark.parametrize(
    ("setting", "part", "warning"),
    [("enabled", "liveness", "a photograph can"), ("reflex", "white LED", "pupil cut out can")],
)
def test_a_weaker_liveness_is_pointed_out(config, setting, part, warning):
    config = replace(config, liveness=LivenessConfig(**{setting: False}))
    assert warning in checked(config, FixedLens(installer()))[0][part].detail
