import pytest
from msgspec.structs import replace

from edge_iris.door.calibration import Focus, store_focus, stored_focus
from edge_iris.door.config import DoorConfig, LivenessConfig
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.setup.check import check_doorway
from edge_iris.door.scanner.setup.focusing import open_in_focus
from edge_iris.images.pictures import decode_image
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import (
    CONFIG,
    SimulatedCamera,
    Surroundings,
    nobody,
    simulated_doorway,
)
from edge_iris.simulation.face import Face
from edge_iris.simulation.reader_head import LONG_PASS_LUX
from edge_iris.vision.liveness.glint_sequence import Lamp
from tests.door.paired import IDENTITIES
from tests.door.scanner.visiting import ada_and_bob, blurred, visit_at


@pytest.fixture
def config(tmp_path):
    return replace(CONFIG, door=DoorConfig(state_dir=tmp_path / "state"))


def installer():
    return visitors.one_eye(2, 0, head=visitors.at_distance(15))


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
    parts = ["camera", "tone curve", "focus", "lights", "daylight"]
    parts += ["glints", "shading", "liveness", "white LED", "speed"]
    assert [(part, found.ok) for part, found in findings.items()] == [(p, True) for p in parts]
    assert findings["camera"].detail == "2304x1296"
    greys = {name: decode_image(png, name).mean() for name, png in pictures.items()}
    assert 2 * greys["lights-off.png"] < min(greys["left-light.png"], greys["eye.png"])


def test_a_lens_that_is_far_out_admits_its_owner_once_it_has_been_checked(config):
    def admitted():
        camera = SimulatedCamera(visitors.person(IDENTITIES["ada"], 1), lens_error=5)
        doorway = open_in_focus(config, lambda _: simulated_doorway(camera, 1))
        visit = visit_at(doorway, ada_and_bob(), config)
        return bool(visit and visit.admitted)

    assert not admitted()
    late = visitors.arriving(7, installer())
    assert failed(checked(config, SimulatedCamera(late, lens_error=5))[0]) == []
    assert stored_focus(config).lens_position == pytest.approx(100 / 15 + 5, abs=0.5)
    assert admitted()


def test_the_iris_is_measured_for_the_guidance(config):
    config = replace(config, camera=replace(config.camera, iris_pixels=400))
    checked(config, FixedLens(installer()))
    doorway = open_in_focus(config, lambda _: simulated_doorway(FixedLens(nobody)))
    assert doorway.optics.iris_pixels == pytest.approx(2 * Face(2, 0, (0, 0, 15)).radius, rel=0.04)


def test_an_iris_too_small_to_bin_is_stored_and_asks_for_a_restart(config):
    class FocusedFar(FixedLens):
        def set_lens(self, dioptres):
            super().set_lens(100 / 22)

    findings, _ = checked(config, FocusedFar(visitors.one_eye(2, 0, head=visitors.at_distance(22))))
    assert "Restart the daemon" in findings["focus"].remedy
    assert stored_focus(config).iris_pixels == pytest.approx(275 * 15 / 22, rel=0.1)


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
    findings, _ = checked(config, FixedLens(blurred(installer())))
    assert "manual lens" in findings["focus"].remedy
    assert stored_focus(config) is None


def test_a_focus_that_cannot_be_stored_fails(config):
    config.door.state_dir.write_text("not a folder")
    assert failed(checked(config, FixedLens(installer()))[0]) == ["focus"]


def test_the_speed_is_of_frames_processed_not_delivered(config):
    class Slow(FixedLens):
        def wait(self):
            super().wait()
            if self.lamp:
                self.pass_time(1)

    findings, _ = checked(config, Slow(installer()))
    assert (findings["camera"].ok, findings["speed"].ok) == (True, False)
    assert 1 < float(findings["speed"].detail.split()[0]) < 7


def test_the_lamps_share_of_the_light_is_measured(config):
    twice_a_lamp = Surroundings(2 * LONG_PASS_LUX, filter_lux=LONG_PASS_LUX)
    daylight = checked(config, FixedLens(installer(), 0, twice_a_lamp))[0]["daylight"]
    assert int(daylight.detail.split()[3][:-1]) == pytest.approx(33, abs=3)
    assert (daylight.ok, "band-pass" in daylight.remedy) == (False, True)


def test_a_fallback_to_the_stock_tone_curve_is_reported(config):
    camera = FixedLens(installer())
    camera.has_plain_tones = False
    assert "stock curve" in checked(config, camera)[0]["tone curve"].detail


def test_an_eye_that_looks_flat_is_named(config):
    findings, _ = checked(config, FixedLens(fakes.print_under_a_lens(2, 0)))
    assert failed(findings) == ["shading", "liveness"]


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
    [("enabled", "liveness", "a photograph can"), ("reflex", "white LED", "contact lens can")],
)
def test_a_weaker_liveness_is_pointed_out(config, setting, part, warning):
    config = replace(config, liveness=LivenessConfig(**{setting: False}))
    assert warning in checked(config, FixedLens(installer()))[0][part].detail
