"""One attempt at the door, as a state machine with no camera and no clock.

It takes each frame with the lights that exposed it, and says what the lights, gain and lens should
do next, what to tell the visitor, and at last its verdict. So the same code runs on a camera, in
the simulator and on a recording. It first watches for an eye, then recognises it, then proves it.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.camera import Frame
from edge_iris.door.scanner.controls import Controls, DoorOptics
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.lingering import Lingerers
from edge_iris.door.scanner.proof import Outcome, Proof
from edge_iris.door.scanner.watch import View, Watch
from edge_iris.protocol.rules import Person
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Gallery, Match
from edge_iris.vision.segmentation.segment import MOST_EYES
from edge_iris.vision.tracking.attempt import Attempt, Recogniser, commonest, recogniser
from edge_iris.vision.tracking.both_eyes import PairRecogniser, pair_recogniser

NOT_RECOGNISED = "not recognised"
NOT_LIVE = "not live"
WAIT_SECONDS = 0.8

_LEAST_POOR_GLANCES = 8  # Anyone seen for less only passed by, and is neither refused nor logged.
_MOST_OUTSHONE = 8  # Glances in a row. Waiting will not dim the sun.
_READ_SECONDS = 0.3
_ONE_EYE_SECONDS = 0.5  # If the first eye has not been recognised by then, the other is read too.
# Someone out of range is guided first. After this many seconds they are searched for all the same,
# since a lens other than the one that the config describes must not shut everyone out.
_GUIDING_SECONDS = 3.0


@dataclass(frozen=True, slots=True)
class Lookup:
    """How a visit looks people up. `waived` says whose pupil need not answer the white light."""

    recognise: Recogniser
    recognise_both: PairRecogniser | None = None
    waived: Callable[[Match], bool] = lambda match: False

    @classmethod
    def of(cls, gallery: Gallery, owners: Sequence[Person]) -> "Lookup":
        """`owners` says whose each eye of the gallery is."""
        people = [(owner.id, owner.name) for owner in owners]
        return cls(
            recogniser(gallery),
            pair_recogniser(gallery, people),
            lambda match: owners[match.index].reflex_waived,
        )


@dataclass(frozen=True, slots=True)
class VisitSettings:
    """The door's settings that bear on a visit. It ends if no eye comes in `wait_seconds`."""

    optics: DoorOptics
    seconds: float
    liveness: bool
    reflex: bool
    shading: bool
    wait_seconds: float = WAIT_SECONDS
    patient: bool = False  # The reflex is judged only once most of it has come.

    @classmethod
    def of(
        cls, config: Config, optics: DoorOptics, wait_seconds: float = WAIT_SECONDS
    ) -> "VisitSettings":
        tests, seconds = config.liveness, config.camera.visit_seconds
        return cls(optics, seconds, tests.enabled, tests.reflex, tests.shading, wait_seconds)


@dataclass(frozen=True, slots=True)
class VisitResult:
    """`reason` says why the door must stay locked, and is empty only for a live, known eye."""

    match: Match | None
    reason: str = ""
    liveness: Outcome | None = None  # None if it was not tested.

    @property
    def admitted(self) -> Match | None:
        return None if self.reason else self.match


class Visit:
    """Once it is `over`, `verdict` holds its answer, or None if nobody tried."""

    def __init__(
        self, settings: VisitSettings, lookup: Lookup, lingerers: Lingerers | None = None
    ) -> None:
        self.settings, self._lookup, self._lingerers = settings, lookup, lingerers
        self._watch = Watch(settings.optics, ignored=lingerers)
        self._attempt = Attempt(lookup.recognise, settings.seconds, lookup.recognise_both)
        self._troubles: Counter[Refusal] = Counter()
        self._outshone = 0
        self._last_seen: list[Reading] = []
        self._deadline: float | None = None
        self.eye_came_at: float | None = None
        self.proof: Proof | None = None
        self.reading: Reading | None = None  # The best of the last frame, if that was read.
        self.cue: Cue | None = None  # What to tell the visitor after the last frame.
        self.over = False
        self.verdict: VisitResult | None = None

    def controls(self) -> Controls:
        if self.proof is None:
            return self._watch.controls()
        return Controls(self.proof.lamps, self.proof.white, self._watch.gain, self._watch.lens)

    def see(self, frame: Frame) -> None:
        if self._deadline is None:
            self._deadline = frame.ended + self.settings.wait_seconds
        self.reading = None
        if self.proof:
            if shot := self.proof.see(frame, overexposed=self._watch.is_overexposed(frame)):
                self._last_seen, self.reading = [shot.reading], shot.reading
            # A shot too blurred or bright to be known as the owner's is the one that needs this.
            if self.proof.shot and self.proof.shot.reading.quality.is_eye:
                self._watch.adjust_to(self.proof.shot, frame)
            if self.proof.decided or frame.ended > self._deadline:
                self._end()
        elif frame.ended < self._reads_from():
            self._watch.skip()
        elif view := self._watch.see(frame):
            self._recognise(view)
        # This is reached only if the lamps stay dark or the computer falls far behind.
        if frame.ended > self._deadline + 1 and not self.over:
            self._end()
        self.cue = self.settings.optics.advice(self.reading) if self.reading else None

    def _reads_from(self) -> float:
        """Reading an eye is dear, so only the last frames before a search are read."""
        due = min(self._attempt.next_search_at, self._deadline or math.inf)
        return due - _READ_SECONDS

    def _recognise(self, view: View) -> None:
        now, optics, attempt = view.lit.ended, self.settings.optics, self._attempt
        if view.shots:
            self._last_seen, self.reading = view.readings, view.readings[0]
            if self.eye_came_at is None:
                self.eye_came_at, self._deadline = now, now + self.settings.seconds
            if trouble := optics.trouble(self.reading):
                self._troubles[trouble] += 1
            self._outshone = self._outshone + 1 if trouble is Refusal.OUTSHONE else 0
        if self.eye_came_at is None:
            self.over = now >= (self._deadline or now)
            return
        good = [shot.reading for shot in view.shots if shot.is_usable]
        if now - self.eye_came_at < min(_GUIDING_SECONDS, self.settings.seconds / 2):
            good = [reading for reading in good if not optics.out_of_range(reading)]
        attempt.add(now, good, has_eye=bool(view.shots))
        if attempt.searched or now - self.eye_came_at >= _ONE_EYE_SECONDS:
            self._watch.eyes_wanted = MOST_EYES
        if attempt.found and self.settings.liveness:
            match, probe = attempt.found
            reflex = self.settings.reflex and not self._lookup.waived(match)
            shading, patient = self.settings.shading, self.settings.patient
            self.proof = Proof(
                probe, match.code, view.unlit, reflex=reflex, shading=shading, patient=patient
            )
            self._deadline = now + self.settings.seconds
            self._watch.skip()  # It need hold no more frames.
        elif attempt.over or (self._outshone >= _MOST_OUTSHONE and not attempt.searched):
            self._end()

    def _end(self) -> None:
        self.over, self.verdict = True, self._judge()

    def _judge(self) -> VisitResult | None:
        match, probe = self._attempt.found or (None, None)
        outcome = self.proof.outcome if self.proof else None
        if match and (outcome is Outcome.LIVE or not self.settings.liveness):
            return VisitResult(match, liveness=outcome)
        # Once the gallery was searched, walking away must still count as a failed attempt.
        if searched := self._attempt.searched:
            if self._lingerers:
                self._lingerers.failed(self._last_seen if self.proof else searched)
            # A failure out of focus says nothing of who it was.
            distances = list(map(self.settings.optics.out_of_range, [probe] if probe else searched))
            blamed = distances[-1] if all(distances) else None
            return VisitResult(match, blamed or (NOT_LIVE if match else NOT_RECOGNISED), outcome)
        if self._troubles.total() < _LEAST_POOR_GLANCES:
            return None
        if self._lingerers:
            self._lingerers.failed(reading for reading in self._last_seen if reading.refusal)
        return VisitResult(None, commonest(self._troubles))


def attend(
    doorway: Doorway, visit: Visit, feedback: Feedback, see: Callable[[Frame], None] | None = None
) -> VisitResult | None:
    """Sees a visit through at a doorway. A recorder's own `see` calls the visit's."""
    with closing(doorway.frames(visit.controls, feedback)) as frames:
        for frame in frames:
            (see or visit.see)(frame)
            if visit.cue:
                feedback.guide(visit.cue)
            if visit.over:
                break
    return visit.verdict
