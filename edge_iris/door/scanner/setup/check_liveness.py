"""The part of `check` that tries the glints, the shading and the white LED, as a visit does."""

from contextlib import closing
from itertools import pairwise
from statistics import median

from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.ipc.findings import Finding
from edge_iris.door.scanner.controls import Controls
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import LitStep, Outcome, Proof
from edge_iris.door.scanner.watch import View
from edge_iris.vision.liveness.glint_sequence import LONGEST_JUMP, SHORTEST_JUMP, Lamp
from edge_iris.vision.liveness.shading import LEAST_RELIEF

_PARTS = ("glints", "shading", "liveness", "white LED", "speed")
_TRIES = 3
_PAUSE_SECONDS = 2.0  # The pupil widens again meanwhile.
_LEAST_STEPS = 10  # A second. Any fewer, and the sequence takes over two seconds.
_LAMP_PLACES = "Mount the lights level with the lens, 6 cm each side of it."
_FAILED_SEQUENCE = (Outcome.NO_GLINTS, Outcome.FLAT)


def check_liveness(
    doorway: Doorway, good: View | None, config: Config, feedback: Feedback
) -> list[Finding]:
    """`good` is a view with a usable shot of the installer's eye."""
    if not config.liveness.enabled:
        off = "[liveness] enabled is false, so a photograph can open this door"
        return [Finding(part, None, off if part == "liveness" else "not used") for part in _PARTS]
    if good is None:
        return [Finding(part, None, "needs a good picture first") for part in _PARTS]
    proofs = [_prove(doorway, good, config, feedback)]
    while len(proofs) < _TRIES and proofs[-1].outcome is not Outcome.LIVE:
        doorway.rest(_PAUSE_SECONDS, feedback)
        proofs.append(_prove(doorway, good, config, feedback))
    steps = [step for proof in proofs for step in proof.steps]
    pairs = [pair for proof in proofs for pair in pairwise(proof.steps)]
    changes = [step for before, step in pairs if step.lamp is not before.lamp]
    glints = _check_glints(steps, changes)
    return [
        glints,
        _check_shading(changes, glints, good.shots[0].lamp_share, config),
        _judge_sequence(proofs[-1].outcome, glints),
        _judge_white_led(proofs[-1], config),
        _check_speed(pairs),
    ]


def _prove(doorway: Doorway, good: View, config: Config, feedback: Feedback) -> Proof:
    probe, tests = good.readings[0], config.liveness
    proof = Proof(probe, probe.code, good.unlit, reflex=tests.reflex, shading=tests.shading)
    until = doorway.now() + config.camera.visit_seconds
    with closing(doorway.frames(lambda: Controls(proof.lamps, proof.white), feedback)) as frames:
        for frame in frames:
            if proof.see(frame):
                feedback.guide(Cue.HOLD_STILL)
            if proof.decided or frame.ended > until:
                break
    return proof


def _judge_sequence(outcome: Outcome, glints: Finding) -> Finding:
    if outcome not in _FAILED_SEQUENCE:
        return Finding("liveness", True, "the eye followed a random sequence of the lights")
    remedy = "Hold still without glasses, shade the camera from the sun, and check again."
    if not glints.ok:
        remedy = "Mend the glints."
    elif outcome is Outcome.FLAT:
        remedy = "Mend the shading."
    return Finding("liveness", False, "the eye did not follow a random sequence", remedy)


def _judge_white_led(proof: Proof, config: Config) -> Finding:
    """By the pupil, since a good infrared filter hides the LED itself from the camera."""
    if not config.liveness.reflex:
        off = "[liveness] reflex is false, so a printed contact lens can open this door"
        return Finding("white LED", None, off)
    if proof.outcome in _FAILED_SEQUENCE:
        return Finding("white LED", None, "needs the glints and the shading first")
    if proof.outcome is Outcome.LIVE:
        return Finding("white LED", True, "your pupil narrowed when it lit")
    if proof.outcome is Outcome.COVERED:
        remedy = "Take out any patterned contact lenses, shade your face, and check again."
        return Finding("white LED", False, "your iris was not seen to follow your pupil", remedy)
    remedy = (
        "If you saw no white light, check its wiring and [lights] white_pin. If you did, aim it at "
        "the eye and shade the face, or have someone else try."
    )
    return Finding("white LED", False, "your pupil did not answer it", remedy)


def _check_glints(steps: list[LitStep], changes: list[LitStep]) -> Finding:
    for lamp in Lamp:
        seen = [bool(step.glints) for step in steps if step.lamp is lamp]
        if 3 * sum(seen) <= len(seen):
            detail = f"the {lamp.name.lower()} light leaves no glint on the eye"
            remedy = f"Aim it at the eye, and take off any diffuser or glasses. {_LAMP_PLACES}"
            return Finding("glints", False, detail, remedy)
    toward_lamp = median([s.jump * s.lamp for s in changes if s.jump is not None] or [0.0])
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


def _check_shading(
    changes: list[LitStep], glints: Finding, lamp_share: float, config: Config
) -> Finding:
    if not glints.ok:
        return Finding("shading", None, "needs the glints first")
    relief = median([s.relief * s.lamp for s in changes if s.relief is not None] or [0.0])
    relief /= lamp_share
    detail = f"the eyeball's relief is {relief:.2f} (over {LEAST_RELIEF} will do)"
    if not config.liveness.shading:
        off = "[liveness] shading is false, so a film under a lens can open this door"
        return Finding("shading", None, f"{off}; {detail}")
    if relief > LEAST_RELIEF:
        return Finding("shading", True, detail)
    remedy = (
        f"Look straight into the camera with the eye wide open. {_LAMP_PLACES} If it fails for "
        "everyone, set [liveness] shading = false, which lets more kinds of fake in."
    )
    return Finding("shading", False, detail, remedy)


def _check_speed(pairs: list[tuple[LitStep, LitStep]]) -> Finding:
    if not pairs:
        return Finding("speed", None, "needs a good picture first")
    rate = len(pairs) / sum(after.seconds - before.seconds for before, after in pairs)
    detail = f"{rate:.1f} lit frames processed a second during a visit"
    if rate >= _LEAST_STEPS:
        return Finding("speed", True, detail)
    remedy = "Visits will be slow. Cool the Pi, check its supply, and stop other programs."
    return Finding("speed", False, detail, remedy)
