"""Takes a person's enrolment images with the door's own camera, and seals them for the site."""

import time
from contextlib import closing
from dataclasses import replace
from statistics import median

from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.exchange.installed import read_key
from edge_iris.door.ipc.findings import CaptureReport
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import Outcome
from edge_iris.door.scanner.visit import Lookup, Visit, VisitSettings, attend
from edge_iris.door.scanner.watch import Watch, views
from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.messages import Capture, CapturedImage
from edge_iris.protocol.names import clean_name
from edge_iris.protocol.stick import save_capture
from edge_iris.vision.encoding.quality import LIKELY_PRINT_ODDS
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.segment import MOST_EYES
from edge_iris.vision.tracking.guided_capture import (
    FRESH_TRIES,
    PAUSE_SECONDS,
    SIDES,
    GuidedCapture,
    Prompt,
    Stage,
)
from edge_iris.vision.tracking.portraits import CROP, Portraits

EYE_SECONDS = 20.0
# The white LED is on while these images are taken, so that they cover the person's range of pupils.
# It goes off early enough for the pupil to widen again before the fresh try.
_WHITE_IMAGES = (1, 2)
_LOOKS_PRINTED = (
    "It looks as if it wears a patterned contact lens. If it does, take out any such lenses and "
    "capture again, or doors will often refuse it."
)
_LENSES = (
    "Nothing was saved: the pupil narrowed, but the iris did not move with it, as happens under a "
    "patterned contact lens. Take out any such lenses, shade the face, and capture again."
)


class EyeMissed(Exception):
    """One eye could not be taken. The other may still be."""


def run_capture(doorway: Doorway, config: Config, name: str, feedback: Feedback) -> CaptureReport:
    name, key = clean_name(name), read_key(config)
    capture = GuidedCapture()
    missing: dict[str, str] = {}
    answered_light = lens_suspected = False
    for side in SIDES:
        feedback.say(f"Show the {side} eye, about {config.camera.focus_cm:g} cm from the camera.")
        capture.take(side)
        try:
            eye = take_eye(doorway, capture, feedback)
            has_reflex = _try_afresh(doorway, config, capture, eye, feedback)
        except EyeMissed as why:
            missing[side] = str(why)
            feedback.say(f"The {side} eye was not taken: {why}")
            feedback.guide(Cue.REFUSED)
        else:
            answered_light |= has_reflex
            but = "" if has_reflex else ", but its pupil did not answer the white light"
            feedback.say(f"The {side} eye passed a fresh try{but}.")
            if _looks_printed(eye):
                lens_suspected = True
                feedback.say(_LOOKS_PRINTED)
            feedback.guide(Cue.OTHER_EYE if side == "left" else Cue.GRANTED)
        doorway.rest(PAUSE_SECONDS, feedback)
    if not (taken := capture.passed):
        raise EdgeIrisError(f"Nothing was saved: {missing['left']}")
    images = tuple(
        CapturedImage(side, encode_png(shot.image)) for side in taken for shot in taken[side].kept
    )
    no_reflex = not answered_light and not lens_suspected  # It is a reason to offer a waiver.
    path = save_capture(config.captures_dir, key, Capture(name, time.time(), images, no_reflex))
    counts: dict[str, int] = {side: len(eye.kept) for side, eye in taken.items()}
    return CaptureReport(str(path), counts, missing, no_reflex)


def take_eye(doorway: Doorway, capture: GuidedCapture, feedback: Feedback) -> Portraits:
    """Gives the capture frames until it has all the images of the eye that it is taking."""
    side, optics = capture.side, doorway.optics
    assert side
    trouble = _in_words(Refusal.NO_EYE)
    watch = Watch(optics, MOST_EYES, reach=CROP)
    with closing(views(doorway, watch, feedback, EYE_SECONDS)) as seen:
        for view in seen:
            good = [
                each for each in view.shots if each.is_clear and not optics.trouble(each.reading)
            ]
            shots = [(each.reading, each.picture) for each in good]
            guidance = capture.see(view.lit.ended, view.readings, shots)
            watch.white = len(capture.eyes[side].kept) in _WHITE_IMAGES
            if guidance.prompt is Prompt.LEAN_BACK:
                return capture.eyes[side]
            if guidance.prompt is Prompt.OTHER_EYE:
                feedback.guide(Cue.OTHER_EYE)
                trouble = "only the eye already taken was shown."
            elif guidance.wanted:
                feedback.guide(optics.advice(guidance.wanted))
                if refusal := optics.trouble(guidance.wanted):
                    trouble = _in_words(refusal)
    raise EyeMissed(trouble)


def _try_afresh(
    doorway: Doorway, config: Config, capture: GuidedCapture, eye: Portraits, feedback: Feedback
) -> bool:
    """Runs whole visits against the new images. False means that only the pupil's reflex failed."""
    outcomes: list[Outcome | None] = []
    while Stage.LEANING_BACK in capture.stages.values():
        feedback.say("Lean back, then show the same eye again.")
        feedback.guide(Cue.FURTHER)
        doorway.rest(PAUSE_SECONDS, feedback)
        settings = VisitSettings.of(config, doorway.optics, wait_seconds=EYE_SECONDS / FRESH_TRIES)
        # A patterned lens can pass for an iris while the pupil has moved only a little.
        visit = Visit(replace(settings, patient=True), Lookup(eye.recognise))
        verdict = attend(doorway, visit, feedback)
        outcomes.append(verdict.liveness if verdict else None)
        admitted = bool(verdict and verdict.admitted)
        # A waiver for someone in patterned lenses would admit whoever wears the same make.
        no_reflex = capture.tries_left == 1 and Outcome.COVERED not in outcomes
        no_reflex &= outcomes.count(Outcome.NO_REFLEX) > FRESH_TRIES / 2
        capture.end_try(doorway.now(), passed=admitted or no_reflex)
        # Each sign of a lens may be wrong alone, but together they outweigh a lucky try.
        if Outcome.COVERED in outcomes and _looks_printed(eye):
            break
        if admitted or no_reflex:
            return admitted
    if Outcome.COVERED in outcomes:
        feedback.guide(Cue.REFUSED)
        raise EdgeIrisError(_LENSES)  # Lenses come in pairs, so the other eye is not kept either.
    if {Outcome.NO_GLINTS, Outcome.FLAT} & set(outcomes):
        raise EyeMissed(
            "it did not follow the lights. Take off any glasses, or test the lights with: "
            "edge-iris-door check"
        )
    raise EyeMissed("a fresh try did not match the images. Show the same eye, wide open.")


def _looks_printed(eye: Portraits) -> bool:
    return median(each.reading.code.print_odds for each in eye.kept) > LIKELY_PRINT_ODDS


def _in_words(refusal: Refusal) -> str:
    return f"{refusal}. {refusal.advice}"
