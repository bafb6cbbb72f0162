"""Tries the camera, focus, lights, glints and liveness on the installer's own eye."""

from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from statistics import median

from edge_iris.door.config import Config
from edge_iris.door.hardware.camera import Frame
from edge_iris.door.ipc.findings import DoorwayReport, Finding
from edge_iris.door.policy.cues import Cue
from edge_iris.door.scanner.doorway import Doorway, View
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import Outcome, prove, sighting_of
from edge_iris.door.scanner.visit import while_present
from edge_iris.images import encode_png
from edge_iris.vision.liveness import LONGEST_JUMP, SHORTEST_JUMP, Lamp, glint_jump
from edge_iris.vision.overlay import draw_boundaries
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal

WAIT_SECONDS = 20.0
_AIMING_SECONDS = 10.0
_GOOD_VIEWS = 10
_GLINT_SECONDS = 2.5
_LEAST_FRAME_RATE = 10
_LEAST_BRIGHTENING = 5.0  # Grey levels that a working lamp adds to a near face.
_SIZE_SLACK = 0.25
_LAMP_PLACES = "Mount the lights level with the lens, 6 cm each side of it."


def check_doorway(doorway: Doorway, config: Config, feedback: Feedback) -> DoorwayReport:
    camera = _check_camera(doorway, feedback)
    feedback.say(
        f"Look into the camera from about {config.camera.focus_cm:g} cm, until told to stop."
    )
    with closing(doorway.watch(feedback, WAIT_SECONDS)) as views:
        best = _best_view(doorway, views, feedback)
        on_the_eye = _check_on_the_eye(doorway, views, best, config, feedback)
    dark = doorway.still(None, feedback)
    lit = {lamp: doorway.still(lamp, feedback) for lamp in Lamp}
    feedback.say("You can stop looking.")

    pictures = {"lights-off.png": encode_png(dark.image)}
    for lamp, frame in lit.items():
        pictures[f"{lamp.name.lower()}-light.png"] = encode_png(frame.image)
    if best:
        pictures["eye.png"] = encode_png(draw_boundaries(best.frame.image, best.readings[0]))
    findings = [camera, _check_focus(best, config), _check_lights(dark, lit, config), *on_the_eye]
    return DoorwayReport(findings, pictures)


def _check_camera(doorway: Doorway, feedback: Feedback) -> Finding:
    height, width = doorway.still(None, feedback).image.shape
    started = doorway.now()
    rate = doorway.rest(1.0, feedback) / (doorway.now() - started)
    detail = f"{width}x{height}, {rate:.0f} frames a second"
    if rate >= _LEAST_FRAME_RATE:
        return Finding("camera", True, detail)
    remedy = "Visits will be slow. Lower [camera] height or exposure_ms, and stop other programs."
    return Finding("camera", False, detail, remedy)


def _best_view(doorway: Doorway, views: Iterator[View], feedback: Feedback) -> View | None:
    def merit(view: View) -> tuple[bool, float]:
        return bool(view.good), view.readings[0].score

    best, good = None, 0
    for view in while_present(views, _AIMING_SECONDS):
        if view.has_eye:
            feedback.guide(doorway.advice(view.readings[0]))
            best = max(best or view, view, key=merit)
        good += bool(view.good)
        if good == _GOOD_VIEWS:
            break
    return best


def _check_focus(best: View | None, config: Config) -> Finding:
    if best is None:
        remedy = (
            "Look at the saved pictures. If they are black, see to the lights and the lens cap; "
            "if the face is cut off, aim the camera; if it is blurred, correct [camera] focus_cm."
        )
        return Finding("focus", False, f"no eye was seen in {WAIT_SECONDS:g} s", remedy)
    quality = best.readings[0].quality
    across = round(quality.iris_diameter)
    detail = f"iris {across} px across, sharpness {quality.sharpness:.2f}"
    if refusal := best.readings[0].refusal:
        remedy = refusal.advice
        if refusal is Refusal.BLURRED:
            remedy += " Set [camera] focus_cm to the eye's distance, or turn a manual lens."
        elif refusal is Refusal.TOO_DARK:
            remedy += " Raise [camera] exposure_ms."
        return Finding("focus", False, f"{refusal}: {detail}", remedy)
    if abs(across / config.camera.iris_pixels - 1) > _SIZE_SLACK:
        return Finding(
            "focus",
            False,
            f"{detail}, but the guidance expects {config.camera.iris_pixels} px",
            f"If you stood where visitors should, set [camera] iris_pixels = {across}.",
        )
    return Finding("focus", True, detail)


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


def _check_on_the_eye(
    doorway: Doorway, views: Iterator[View], best: View | None, config: Config, feedback: Feedback
) -> list[Finding]:
    if not config.liveness.enabled:
        off = "[liveness] enabled is false, so a photograph can open this door"
        return [Finding("glints", None, "liveness is off"), Finding("liveness", None, off)]
    if best is None or not best.good:
        return [
            Finding(part, None, "needs a good picture first") for part in ("glints", "liveness")
        ]
    probe, glints = best.good[0], _check_glints(views, best.good[0], feedback)
    rest = while_present(views, 2 * config.camera.visit_seconds)
    outcome = prove(doorway, rest, probe, feedback, reflex=config.liveness.reflex)
    if outcome is Outcome.LIVE:
        pupil = ", and the pupil the white LED" if config.liveness.reflex else ""
        return [glints, Finding("liveness", True, f"the glint followed a random sequence{pupil}")]
    if outcome is Outcome.NO_REFLEX:
        remedy = "If it did not light, check its wiring and [lights] white_pin. Aim it at the eye."
        detail = "the pupil did not answer the white LED"
        return [glints, Finding("liveness", False, detail, remedy)]
    remedy = "Hold still without glasses, shade the camera from the sun, and check again."
    detail = "the glint did not follow a random sequence"
    return [glints, Finding("liveness", False, detail, remedy if glints.ok else "Mend the glints.")]


def _check_glints(views: Iterator[View], probe: Reading, feedback: Feedback) -> Finding:
    steps = []
    for view in while_present(views, _GLINT_SECONDS):
        feedback.guide(Cue.HOLD_STILL)
        if (own := sighting_of(probe, view.sightings)) and own.cornea:
            steps.append((view.lamp, own.cornea))
    for lamp in Lamp:
        seen = [bool(cornea.glints) for lit, cornea in steps if lit is lamp]
        if 2 * sum(seen) <= len(seen):
            detail = f"the {lamp.name.lower()} light leaves no glint on the eye"
            remedy = f"Aim it at the eye, and take off any diffuser or glasses. {_LAMP_PLACES}"
            return Finding("glints", False, detail, remedy)
    toward_lamp = median(
        [
            (glint_jump(before, after) or 0.0) * lamp
            for (last, before), (lamp, after) in pairwise(steps)
            if lamp is not last
        ]
    )
    if toward_lamp < 0:
        remedy = (
            "If the saved pictures are upside down, change [camera] upside_down. Otherwise swap "
            "[lights] left_pin and right_pin: left is the visitor's left."
        )
        return Finding("glints", False, "the glint jumps away from the light", remedy)
    if toward_lamp == 0:
        return Finding("glints", False, "the glint does not jump with the lights", _LAMP_PLACES)
    detail = f"jumps {toward_lamp:.2f} iris radii ({SHORTEST_JUMP} to {LONGEST_JUMP} will do)"
    return Finding("glints", True, detail)
