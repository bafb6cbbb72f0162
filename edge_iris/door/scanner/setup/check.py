"""Sets the focus on the installer's own eye, and tries the camera and the lights on it."""

from contextlib import closing
from dataclasses import dataclass, field
from statistics import median

from edge_iris.door.calibration import Focus, store_focus, stored_focus
from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.pi_camera import LEAST_BINNED_IRIS
from edge_iris.door.ipc.findings import DoorwayReport, Finding
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.setup.check_liveness import check_liveness
from edge_iris.door.scanner.setup.focusing import sweep_lens, watch_with_lens_held
from edge_iris.door.scanner.watch import View, views
from edge_iris.images.pictures import encode_png
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.overlay import draw_boundaries
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.picture import Grey, Region
from edge_iris.vision.tracking.unlit import LEAST_LAMP_SHARE

WAIT_SECONDS = 20.0
_AIMING_SECONDS = 10.0
_GOOD_VIEWS = 15
_LEAST_FRAME_RATE = 10
_LEAST_BRIGHTENING = 5.0  # Grey levels that a working lamp adds to a near face.
_AMPLE_LAMP_SHARE = 0.5  # Someone who stands further off gets half as much of the lamps' light.


@dataclass(slots=True)
class _FirstSeconds:
    """What the first seconds of a visit showed."""

    best: View | None = None
    last_good: View | None = None
    # Of each good view. The views themselves would hold too many frames in memory.
    iris_sizes: list[float] = field(default_factory=list)
    lamp_shares: list[float] = field(default_factory=list)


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
            doorway.use_focus(stored_focus(config) or nominal)
        sitting = _sit(doorway, feedback)
        focus = _settle_focus(doorway, position, sitting, config)
        liveness = check_liveness(doorway, sitting.last_good, config, feedback)
        dark = _still(doorway, None, feedback)
        lit = {lamp: _still(doorway, lamp, feedback) for lamp in Lamp}
    finally:
        doorway.use_focus(stored_focus(config) or nominal)
    feedback.say("You can stop looking.")

    pictures = {"lights-off.png": encode_png(dark)}
    for lamp, image in lit.items():
        pictures[f"{lamp.name.lower()}-light.png"] = encode_png(image)
    if best := sitting.best:
        whole = best.lit.picture.read(Region.whole(best.lit.picture.shape))
        pictures["eye.png"] = encode_png(draw_boundaries(whole, best.readings[0]))
    lights = [_check_lights(dark, lit, config), _check_daylight(doorway, sitting)]
    return DoorwayReport([camera, _check_tones(doorway), focus, *lights, *liveness], pictures)


def _still(doorway: Doorway, lamp: Lamp | None, feedback: Feedback) -> Grey:
    picture = doorway.still(lamp, feedback).picture
    return picture.read(Region.whole(picture.shape, step=2))


def _check_camera(doorway: Doorway, feedback: Feedback) -> Finding:
    height, width = doorway.still(None, feedback).picture.shape
    started = doorway.now()
    rate = doorway.rest(1.0, feedback) / (doorway.now() - started)
    detail = f"{width}x{height}"
    if rate >= _LEAST_FRAME_RATE:
        return Finding("camera", True, detail)
    remedy = "Visits will be slow. Lower [camera] height or exposure_ms, and stop other programs."
    return Finding("camera", False, f"{detail}, delivering only {rate:.0f} frames a second", remedy)


def _check_tones(doorway: Doorway) -> Finding:
    if doorway.camera.has_plain_tones:
        return Finding("tone curve", True, "the door's own")
    detail = (
        "the camera's stock curve, since no tuning file was found for its sensor; "
        "reflections of a window are removed less well"
    )
    return Finding("tone curve", None, detail)


def _check_daylight(doorway: Doorway, sitting: _FirstSeconds) -> Finding:
    if not doorway.optics.has_lamps:
        return Finding("daylight", None, "no lights are configured")
    if sitting.best is None:
        return Finding("daylight", None, "needs an eye first")
    share = max(median(sitting.lamp_shares or [sitting.best.shots[0].lamp_share]), 0)
    amount = "over 95%" if share > 0.95 else f"{share:.0%}"
    detail = f"the lamps give {amount} of the light on the eye"
    if share >= _AMPLE_LAMP_SHARE:
        return Finding("daylight", True, detail)
    remedy = (
        f"Under {LEAST_LAMP_SHARE:.0%} everyone is refused. Fit an 850 nm band-pass filter, not a "
        "long-pass one, and shade the visitor's face."
    )
    return Finding("daylight", False, detail, remedy)


def _find_focus(doorway: Doorway, feedback: Feedback) -> float | None:
    """A lens far out shows no eye at all, so it sweeps while it waits for one."""
    deadline = doorway.now() + WAIT_SECONDS
    while (position := sweep_lens(doorway, feedback)) is None and doorway.now() < deadline:
        pass
    return position


def _sit(doorway: Doorway, feedback: Feedback) -> _FirstSeconds:
    def merit(view: View) -> tuple[bool, float]:
        return not view.readings[0].refusal, view.readings[0].score

    sitting, came_at, watch = _FirstSeconds(), None, watch_with_lens_held(doorway)
    with closing(views(doorway, watch, feedback, WAIT_SECONDS)) as seen:
        for view in (view for view in seen if view.shots):
            came_at, reading = came_at or view.lit.ended, view.readings[0]
            feedback.guide(doorway.optics.advice(reading) if reading.refusal else Cue.HOLD_STILL)
            sitting.best = max(sitting.best or view, view, key=merit)
            if not reading.refusal:
                sitting.last_good = view
                sitting.iris_sizes.append(reading.quality.iris_diameter)
                sitting.lamp_shares.append(view.shots[0].lamp_share)
            if len(sitting.iris_sizes) == _GOOD_VIEWS or view.lit.ended > came_at + _AIMING_SECONDS:
                break
    return sitting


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
    measured = Focus(nominal if position is None else position, across * doorway.camera.binning)
    try:
        store_focus(config, measured)
    except OSError as error:
        remedy = f"See that {config.door.state_dir} can be written, and has room."
        return Finding("focus", False, f"cannot be stored: {error.strerror}", remedy)
    lens = "fixed lens" if position is None else f"lens at {position:.1f}"
    if doorway.camera.binning > 1 and measured.iris_pixels < LEAST_BINNED_IRIS:
        remedy = "Restart the daemon, which will then use every pixel of the sensor."
        return Finding("focus", False, f"stored, but too small to bin: {lens}, {detail}", remedy)
    return Finding("focus", True, f"stored: {lens}, {detail}")


def _check_lights(dark: Grey, lit: dict[Lamp, Grey], config: Config) -> Finding:
    if config.lights.left_pin is None and config.lights.right_pin is None:
        return Finding("lights", None, "none is configured")
    added = {lamp.name.lower(): float(image.mean() - dark.mean()) for lamp, image in lit.items()}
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
