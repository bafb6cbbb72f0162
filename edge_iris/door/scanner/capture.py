"""Takes a person's enrolment images with the door's own camera, and seals them for the site."""

import time
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.bundle.messages import Capture, CapturedImage, Side
from edge_iris.bundle.names import clean_name
from edge_iris.bundle.stick import save_capture
from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import read_key
from edge_iris.door.ipc.findings import CaptureReport
from edge_iris.door.policy.cues import Cue
from edge_iris.door.scanner.doorway import Doorway, View
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import Outcome
from edge_iris.door.scanner.visit import attend
from edge_iris.errors import EdgeIrisError
from edge_iris.images import encode_png
from edge_iris.vision.attempt import readings_match
from edge_iris.vision.following import ClearShot
from edge_iris.vision.iris_code import distance
from edge_iris.vision.locate import overlap
from edge_iris.vision.pipeline import Reading, read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Match
from edge_iris.vision.template import Template
from edge_iris.vision.threshold import threshold

IMAGES_PER_EYE = 5
EYE_SECONDS = 20.0
FRESH_TRIES = 3
_FRAMES_PER_IMAGE = 5  # The best of each few, so that the images differ a little.
_PAUSE_SECONDS = 1.5
_LARGE_SITE_EYES = 20_000  # A fresh try must pass the strict threshold of a site this large.
_FROM_THE_LEFT = {"left": -1, "right": 1}  # A person's left is the picture's right.
_CROP = (3.0, 2.25)  # Iris radii kept each side: the other eye and most of the face stay out.


@dataclass(frozen=True, slots=True)
class Crop:
    image: NDArray[np.uint8]
    reading: Reading


class EyeMissed(Exception):
    """One eye could not be taken. The other may still be."""


def run_capture(doorway: Doorway, config: Config, name: str, feedback: Feedback) -> CaptureReport:
    """Keeps each eye that passes a fresh try, since a person may have only one that can."""
    name, key = clean_name(name), read_key(config)
    taken: dict[Side, list[Crop]] = {}
    missing: dict[str, str] = {}
    answered_light = False
    sides: tuple[Side, ...] = ("left", "right")
    for side in sides:
        feedback.say(f"Show the {side} eye, about {config.camera.focus_cm:g} cm from the camera.")
        done = [shots[0].reading for shots in taken.values()]
        try:
            shots = take_eye(doorway, side, done, feedback)
            has_reflex = _try_afresh(doorway, config, shots, feedback)
        except EyeMissed as why:
            missing[side] = str(why)
            feedback.say(f"The {side} eye was not taken: {why}")
            feedback.guide(Cue.REFUSED)
        else:
            taken[side] = shots
            answered_light |= has_reflex
            but = "" if has_reflex else ", but its pupil did not answer the white light"
            feedback.say(f"The {side} eye passed a fresh try{but}.")
            feedback.guide(Cue.OTHER_EYE if side == "left" else Cue.GRANTED)
        doorway.rest(_PAUSE_SECONDS, feedback)
    if not taken:
        raise EdgeIrisError(f"Nothing was saved: {missing['left']}")
    images = tuple(
        CapturedImage(side, encode_png(shot.image)) for side in taken for shot in taken[side]
    )
    no_reflex = not answered_light
    path = save_capture(config.captures_dir, key, Capture(name, time.time(), images, no_reflex))
    return CaptureReport(str(path), {side: len(taken[side]) for side in taken}, missing, no_reflex)


def take_eye(doorway: Doorway, side: Side, done: list[Reading], feedback: Feedback) -> list[Crop]:
    deadline = doorway.now() + EYE_SECONDS
    shots: list[Crop] = []
    batch: list[ClearShot] = []
    trouble = _in_words(Refusal.NO_EYE)
    with closing(doorway.watch(feedback, EYE_SECONDS)) as views:
        for view in views:
            if doorway.now() > deadline:
                break
            wanted = _wanted_eye(view, side, done)
            if wanted is None:
                if view.has_eye:
                    feedback.guide(Cue.OTHER_EYE)
                    trouble = "only the eye already taken was shown."
                continue
            feedback.guide(doorway.advice(wanted))
            if refusal := doorway.trouble(wanted):
                trouble = _in_words(refusal)
            batch += [
                shot
                for shot in view.shots
                if overlap(shot.reading.eye.iris, wanted.eye.iris)
                and not doorway.trouble(shot.reading)
                and not _is_among(shot.reading, done)
            ]
            if len(batch) >= _FRAMES_PER_IMAGE:
                shots = _joined(shots, max(batch, key=lambda shot: shot.reading.score))
                batch.clear()
                if len(shots) == IMAGES_PER_EYE:
                    return shots
    raise EyeMissed(trouble)


def _wanted_eye(view: View, side: Side, done: list[Reading]) -> Reading | None:
    """With one eye in the frame, the person's word is all that says which it is."""
    eyes = [each for each in view.readings if not _is_among(each, done)]
    eyes.sort(
        key=lambda reading: (
            reading.refusal is Refusal.NO_EYE,
            reading.eye.iris.x * _FROM_THE_LEFT[side],
        )
    )
    return next(iter(eyes), None)


def _is_among(reading: Reading, done: list[Reading]) -> bool:
    return any(readings_match(reading, old) for old in done)


def _joined(shots: list[Crop], new: ClearShot) -> list[Crop]:
    """Adds a crop that the site will accept. Another eye in the middle starts the set again."""
    image = new.picture(*_CROP)
    as_cropped = read_eye(image)
    if as_cropped is None or as_cropped.refusal:
        return shots
    shot = Crop(image, as_cropped)
    return (
        [*shots, shot]
        if all(readings_match(shot.reading, old.reading) for old in shots)
        else [shot]
    )


def _try_afresh(doorway: Doorway, config: Config, shots: list[Crop], feedback: Feedback) -> bool:
    """A whole attempt against the new images alone. False if all but the pupil's reflex passed."""
    codes = [shot.reading.code for shot in shots]

    def recognise(probe: Template) -> Match | None:
        code = min(codes, key=lambda each: distance(probe.code, each))
        nearest = distance(probe.code, code)
        return Match(0, nearest, 1, code) if nearest <= threshold(_LARGE_SITE_EYES) else None

    outcomes: list[Outcome | None] = []
    for _ in range(FRESH_TRIES):
        feedback.say("Lean back, then show the same eye again.")
        feedback.guide(Cue.FURTHER)
        doorway.rest(_PAUSE_SECONDS, feedback)
        visit = attend(doorway, recognise, config, feedback, wait_seconds=EYE_SECONDS / FRESH_TRIES)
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
