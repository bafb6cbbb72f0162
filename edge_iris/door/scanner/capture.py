"""Takes a person's enrolment images with the door's own camera, and seals them for the site."""

import time
from contextlib import closing

from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.exchange.installed import read_key
from edge_iris.door.ipc.findings import CaptureReport
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import Outcome
from edge_iris.door.scanner.visit import attend
from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.messages import Capture, CapturedImage, Side
from edge_iris.protocol.names import clean_name
from edge_iris.protocol.stick import save_capture
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.locate import overlap
from edge_iris.vision.tracking.portraits import FRESH_TRIES, PAUSE_SECONDS, Portraits

EYE_SECONDS = 20.0


class EyeMissed(Exception):
    """One eye could not be taken. The other may still be."""


def run_capture(doorway: Doorway, config: Config, name: str, feedback: Feedback) -> CaptureReport:
    """Keeps each eye that passes a fresh try, since a person may have only one that can."""
    name, key = clean_name(name), read_key(config)
    taken: dict[Side, Portraits] = {}
    missing: dict[str, str] = {}
    answered_light = False
    sides: tuple[Side, ...] = ("left", "right")
    for side in sides:
        feedback.say(f"Show the {side} eye, about {config.camera.focus_cm:g} cm from the camera.")
        eye = Portraits(taken.values())
        try:
            take_eye(doorway, side, eye, feedback)
            has_reflex = _try_afresh(doorway, config, eye, feedback)
        except EyeMissed as why:
            missing[side] = str(why)
            feedback.say(f"The {side} eye was not taken: {why}")
            feedback.guide(Cue.REFUSED)
        else:
            taken[side] = eye
            answered_light |= has_reflex
            but = "" if has_reflex else ", but its pupil did not answer the white light"
            feedback.say(f"The {side} eye passed a fresh try{but}.")
            feedback.guide(Cue.OTHER_EYE if side == "left" else Cue.GRANTED)
        doorway.rest(PAUSE_SECONDS, feedback)
    if not taken:
        raise EdgeIrisError(f"Nothing was saved: {missing['left']}")
    images = tuple(
        CapturedImage(side, encode_png(shot.image)) for side in taken for shot in taken[side].kept
    )
    no_reflex = not answered_light
    path = save_capture(config.captures_dir, key, Capture(name, time.time(), images, no_reflex))
    counts: dict[str, int] = {side: len(eye.kept) for side, eye in taken.items()}
    return CaptureReport(str(path), counts, missing, no_reflex)


def take_eye(doorway: Doorway, side: Side, eye: Portraits, feedback: Feedback) -> None:
    deadline = doorway.now() + EYE_SECONDS
    trouble = _in_words(Refusal.NO_EYE)
    with closing(doorway.watch(feedback, EYE_SECONDS)) as views:
        for view in views:
            if doorway.now() > deadline:
                break
            wanted = eye.wanted(view.readings, side)
            if wanted is None:
                if view.has_eye:
                    feedback.guide(Cue.OTHER_EYE)
                    trouble = "only the eye already taken was shown."
                continue
            feedback.guide(doorway.advice(wanted))
            if refusal := doorway.trouble(wanted):
                trouble = _in_words(refusal)
            for shot in view.shots:
                seen = shot.reading
                if overlap(seen.eye.iris, wanted.eye.iris) and not doorway.trouble(seen):
                    eye.offer(seen, shot.picture)
            if eye.complete:
                return
    raise EyeMissed(trouble)


def _try_afresh(doorway: Doorway, config: Config, eye: Portraits, feedback: Feedback) -> bool:
    """A whole attempt against the new images alone. False if all but the pupil's reflex passed."""
    outcomes: list[Outcome | None] = []
    for _ in range(FRESH_TRIES):
        feedback.say("Lean back, then show the same eye again.")
        feedback.guide(Cue.FURTHER)
        doorway.rest(PAUSE_SECONDS, feedback)
        wait = EYE_SECONDS / FRESH_TRIES
        visit = attend(doorway, eye.recognise, config, feedback, wait_seconds=wait)
        if visit and visit.admitted:
            return True
        outcomes.append(visit.liveness if visit else None)
    if outcomes.count(Outcome.NO_REFLEX) > FRESH_TRIES / 2:
        return False
    if Outcome.NO_GLINTS in outcomes:
        raise EyeMissed(
            "its glint did not follow the lights. Take off any glasses, or test the lights with: "
            "edge-iris-door check"
        )
    raise EyeMissed("a fresh try did not match the images. Show the same eye, wide open.")


def _in_words(refusal: Refusal) -> str:
    return f"{refusal}. {refusal.advice}"
