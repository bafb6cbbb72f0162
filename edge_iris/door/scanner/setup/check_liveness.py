"""The part of `check` that tries the glints and the white LED, as a visit does."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.ipc.findings import Finding
from edge_iris.door.scanner.doorway import Doorway, View
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import Outcome, prove, sighting_of
from edge_iris.door.scanner.visit import while_present
from edge_iris.vision.liveness.glint_sequence import LONGEST_JUMP, SHORTEST_JUMP, Lamp, glint_jump
from edge_iris.vision.pipeline import Reading

_PARTS = ("glints", "liveness", "white LED")
_GLINT_SECONDS = 2.5
_LAMP_PLACES = "Mount the lights level with the lens, 6 cm each side of it."


def check_liveness(
    doorway: Doorway,
    views: Iterator[View],
    probe: Reading | None,
    config: Config,
    feedback: Feedback,
) -> list[Finding]:
    if not config.liveness.enabled:
        off = "[liveness] enabled is false, so a photograph can open this door"
        return [Finding(part, None, off if part == "liveness" else "not used") for part in _PARTS]
    if probe is None:
        return [Finding(part, None, "needs a good picture first") for part in _PARTS]
    glints = _check_glints(views, probe, feedback)
    rest = while_present(views, 2 * config.camera.visit_seconds)
    outcome = prove(doorway, rest, probe, feedback, reflex=config.liveness.reflex)
    return [glints, _judge_sequence(outcome, glints), _judge_white_led(outcome, config)]


def _judge_sequence(outcome: Outcome, glints: Finding) -> Finding:
    if outcome is not Outcome.NO_GLINTS:
        return Finding("liveness", True, "the glint followed a random sequence")
    remedy = "Hold still without glasses, shade the camera from the sun, and check again."
    detail = "the glint did not follow a random sequence"
    return Finding("liveness", False, detail, remedy if glints.ok else "Mend the glints.")


def _judge_white_led(outcome: Outcome, config: Config) -> Finding:
    """By the pupil, since a good infrared filter hides the LED itself from the camera."""
    if not config.liveness.reflex:
        off = "[liveness] reflex is false, so a print with its pupil cut out can open this door"
        return Finding("white LED", None, off)
    if outcome is Outcome.NO_GLINTS:
        return Finding("white LED", None, "needs the glints first")
    if outcome is Outcome.LIVE:
        return Finding("white LED", True, "your pupil narrowed when it lit")
    remedy = (
        "If you saw no white light, check its wiring and [lights] white_pin. If you did, aim it at "
        "the eye and shade the face, or have someone else try."
    )
    return Finding("white LED", False, "your pupil did not answer it", remedy)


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
