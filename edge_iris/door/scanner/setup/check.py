"""Sets the focus on the installer's own eye, and tries the camera and the lights on it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from statistics import median

from edge_iris.door.calibration import Focus, store_focus, stored_focus
from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.camera import Frame
from edge_iris.door.ipc.findings import DoorwayReport, Finding
from edge_iris.door.scanner.doorway import Doorway, View
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.setup.check_liveness import check_liveness
from edge_iris.door.scanner.setup.focusing import sweep_lens
from edge_iris.door.scanner.visit import while_present
from edge_iris.images.pictures import encode_png
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.overlay import draw_boundaries
from edge_iris.vision.refusal import Refusal

WAIT_SECONDS = 20.0
_AIMING_SECONDS = 10.0
_GOOD_VIEWS = 20
_LEAST_FRAME_RATE = 10
_LEAST_PROCESSED = 4  # A second. The reflex needs some before it begins and some before it fades.
_LEAST_BRIGHTENING = 5.0  # Grey levels that a working lamp adds to a near face.


@dataclass(slots=True)
class _FirstSeconds:
    """What the first seconds of a visit showed."""

    best: View | None
    iris_sizes: list[float]  # Of the good views.
    processed_per_second: float | None


def check_doorway(doorway: Doorway, config: Config, feedback: Feedback) -> DoorwayReport:
    camera = _check_camera(doorway, feedback)
    feedback.say(
        f"Look into the camera from {config.camera.focus_cm:g} cm, where visitors will stand, "
        "and keep still until told to stop."
    )
    nominal = Focus.nominal(config.camera)
    try:
        position = _find_focus(doorway, feedback) if doorway.camera.can_focus else None
        if position is None:
            doorway.camera.set_lens((stored_focus(config) or nominal).lens_position)
        with closing(doorway.watch(feedback, WAIT_SECONDS)) as views:
            sitting = _sit(doorway, views, feedback)
            focus = _settle_focus(doorway, position, sitting, config)
            probe = sitting.best.good[0] if sitting.best and sitting.best.good else None
            liveness = check_liveness(doorway, views, probe, config, feedback)
        dark = doorway.still(None, feedback)
        lit = {lamp: doorway.still(lamp, feedback) for lamp in Lamp}
    finally:
        doorway.camera.set_lens((stored_focus(config) or nominal).lens_position)
    feedback.say("You can stop looking.")

    pictures = {"lights-off.png": encode_png(dark.image)}
    for lamp, frame in lit.items():
        pictures[f"{lamp.name.lower()}-light.png"] = encode_png(frame.image)
    if best := sitting.best:
        pictures["eye.png"] = encode_png(draw_boundaries(best.frame.image, best.readings[0]))
    findings = [camera, focus, _check_lights(dark, lit, config), *liveness, _check_speed(sitting)]
    return DoorwayReport(findings, pictures)


def _check_camera(doorway: Doorway, feedback: Feedback) -> Finding:
    height, width = doorway.still(None, feedback).image.shape
    started = doorway.now()
    rate = doorway.rest(1.0, feedback) / (doorway.now() - started)
    detail = f"{width}x{height}"
    if rate >= _LEAST_FRAME_RATE:
        return Finding("camera", True, detail)
    remedy = "Visits will be slow. Lower [camera] height or exposure_ms, and stop other programs."
    return Finding("camera", False, f"{detail}, delivering only {rate:.0f} frames a second", remedy)


def _find_focus(doorway: Doorway, feedback: Feedback) -> float | None:
    """A lens far out shows no eye at all, so it sweeps while it waits for one."""
    deadline = doorway.now() + WAIT_SECONDS
    while (position := sweep_lens(doorway, feedback)) is None and doorway.now() < deadline:
        pass
    return position


def _sit(doorway: Doorway, views: Iterator[View], feedback: Feedback) -> _FirstSeconds:
    def merit(view: View) -> tuple[bool, float]:
        return bool(view.good), view.readings[0].score

    best, sizes, times = None, [], []
    for view in while_present(views, _AIMING_SECONDS):
        times.append(doorway.now())
        if view.has_eye:
            feedback.guide(Cue.HOLD_STILL if view.good else doorway.advice(view.readings[0]))
            best = max(best or view, view, key=merit)
        sizes += [reading.quality.iris_diameter for reading in view.good[:1]]
        if len(sizes) == _GOOD_VIEWS:
            break
    rate = (len(times) - 1) / (times[-1] - times[0]) if sizes and len(times) > 1 else None
    return _FirstSeconds(best, sizes, rate)


def _settle_focus(
    doorway: Doorway, position: float | None, sitting: _FirstSeconds, config: Config
) -> Finding:
    """Stores the focus, but only one at which the eye was good."""
    if sitting.best is None:
        remedy = "Look at the saved pictures, and aim the camera with: edge-iris-door aim"
        return Finding("focus", False, "no eye was seen", remedy)
    reading = sitting.best.readings[0]
    across = round(median(sitting.iris_sizes or [reading.quality.iris_diameter]))
    detail = f"iris {across} px across, sharpness {reading.quality.sharpness:.2f}"
    if refusal := reading.refusal:
        remedy = refusal.advice
        if refusal is Refusal.BLURRED:
            remedy += " Clean the lens and filter, and turn a manual lens while watching aim."
        elif refusal is Refusal.TOO_DARK:
            remedy += " Raise [camera] exposure_ms."
        return Finding("focus", False, f"{refusal}: {detail}", remedy)
    if position is None and doorway.camera.can_focus:
        remedy = "Keep the same distance from start to end."
        return Finding("focus", False, f"the lens found no one best position; {detail}", remedy)
    nominal = Focus.nominal(config.camera).lens_position
    try:
        store_focus(config, Focus(nominal if position is None else position, across))
    except OSError as error:
        remedy = f"See that {config.door.state_dir} can be written, and has room."
        return Finding("focus", False, f"cannot be stored: {error.strerror}", remedy)
    doorway.iris_pixels = across
    lens = "fixed lens" if position is None else f"lens at {position:.1f}"
    return Finding("focus", True, f"stored: {lens}, {detail}")


def _check_speed(sitting: _FirstSeconds) -> Finding:
    if (rate := sitting.processed_per_second) is None:
        return Finding("speed", None, "needs a good picture first")
    detail = f"{rate:.1f} lit frames processed a second during a visit"
    if rate >= _LEAST_PROCESSED:
        return Finding("speed", True, detail)
    remedy = "Owners may fail liveness. Cool the Pi, check its supply, and stop other programs."
    return Finding("speed", False, detail, remedy)


def _check_lights(dark: Frame, lit: dict[Lamp, Frame], config: Config) -> Finding:
    if config.lights.left_pin is None and config.lights.right_pin is None:
        return Finding("lights", None, "none is configured")
    added = {
        lamp.name.lower(): float(frame.image.mean() - dark.image.mean())
        for lamp, frame in lit.items()
    }
    detail = ", ".join(f"{side} adds {grey:.0f} grey levels" for side, grey in added.items())
    if min(added.values()) <= -_LEAST_BRIGHTENING:
        remedy = "They shine when they should be dark. Reverse [lights] on_level."
        return Finding("lights", False, detail, remedy)
    if dead := [side for side, grey in added.items() if grey < _LEAST_BRIGHTENING]:
        remedy = (
            f"With a face at the camera, each should add far more. Check the wiring and [lights] "
            f"{' and '.join(f'{side}_pin' for side in dead)}, and that the camera is a NoIR one."
        )
        return Finding("lights", False, detail, remedy)
    return Finding("lights", True, detail)
