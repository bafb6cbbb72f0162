"""Guides one person through showing each eye for enrolment, at a door or at a PC's camera.

Each eye's images are taken, and then tested by a fresh try. This is a pure state machine: it has
no camera and no clock, and is given each frame's time and readings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from edge_iris.vision.pipeline import Reading
from edge_iris.vision.segmentation.locate import overlap
from edge_iris.vision.tracking.attempt import Attempt
from edge_iris.vision.tracking.portraits import Cut, Portraits

Side = Literal["left", "right"]

SIDES: tuple[Side, ...] = ("left", "right")
FRESH_TRIES = 3
PAUSE_SECONDS = 1.5  # The person leans back for this long, so that a try sees a new pose.


class Stage(StrEnum):
    WAITING = "waiting"
    TAKING = "taking"
    LEANING_BACK = "leaning back"
    TRYING = "trying"
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Prompt(StrEnum):
    SHOW_EYE = "show the eye"
    OTHER_EYE = "show the other eye"
    LEAN_BACK = "lean back"
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Instruction:
    """What to ask of the person. `wanted` is the reading of the eye that is being taken."""

    prompt: Prompt
    wanted: Reading | None = None


class GuidedCapture:
    """Each eye that passes is kept, because a person may have only one that can.

    `side` is the eye that is being taken, or None once nothing more will be taken unasked.
    """

    def __init__(self, sides: Sequence[Side] = SIDES, fresh_tries: int = FRESH_TRIES) -> None:
        self.stages = dict.fromkeys(sides, Stage.WAITING)
        self.eyes = {side: Portraits() for side in sides}
        self.side: Side | None = None
        self.tries_left = self._fresh_tries = fresh_tries
        self._attempt: Attempt | None = None
        self._resting_until = 0.0
        self._take_next()

    @property
    def passed(self) -> dict[Side, Portraits]:
        return {side: eye for side, eye in self.eyes.items() if self.stages[side] is Stage.PASSED}

    def take(self, side: Side) -> None:
        """Starts that eye, or starts it again. An eye that was under way waits for its turn."""
        if self.side:
            self._drop(self.side, Stage.WAITING)
        self.side, self.stages[side], self.tries_left = side, Stage.TAKING, self._fresh_tries
        self.eyes[side] = Portraits(self.passed.values())

    def skip(self, side: Side) -> None:
        self._drop(side, Stage.SKIPPED)
        if side == self.side:
            self._take_next()

    def see(
        self, seconds: float, readings: Sequence[Reading], shots: Sequence[tuple[Reading, Cut]]
    ) -> Instruction:
        """Takes a frame's readings, and the shots that have become fit to recognise."""
        if (side := self.side) is None:
            return Instruction(Prompt.DONE)
        eye, stage = self.eyes[side], self.stages[side]
        wanted = eye.wanted(readings, side)
        if stage is Stage.TAKING and wanted:
            for reading, cut in shots:
                if not reading.refusal and overlap(reading.eye.iris, wanted.eye.iris):
                    eye.offer(reading, cut)
            if eye.complete and self.tries_left:
                self._lean_back(side, seconds)
            elif eye.complete:
                self._pass(side)
        elif stage is Stage.LEANING_BACK and seconds >= self._resting_until:
            self.stages[side], self._attempt = Stage.TRYING, Attempt(eye.recognise)
        elif stage is Stage.TRYING and (attempt := self._attempt):
            good = [reading for reading, _ in shots]
            attempt.add(seconds, good, has_eye=bool(readings if attempt.searched else good))
            if attempt.over:
                self.end_try(seconds, passed=bool(attempt.found))
        if self.stages[side] is Stage.LEANING_BACK:
            return Instruction(Prompt.LEAN_BACK, wanted)
        return Instruction(Prompt.OTHER_EYE if readings and not wanted else Prompt.SHOW_EYE, wanted)

    def end_try(self, seconds: float, *, passed: bool) -> None:
        """A door calls this itself, because its fresh try is a whole visit, with liveness."""
        assert self.side
        self.tries_left -= 1
        if passed:
            self._pass(self.side)
        elif self.tries_left:
            self._lean_back(self.side, seconds)
        else:
            self._drop(self.side, Stage.FAILED)
            self._take_next()

    def _lean_back(self, side: Side, seconds: float) -> None:
        self.stages[side], self._resting_until = Stage.LEANING_BACK, seconds + PAUSE_SECONDS

    def _pass(self, side: Side) -> None:
        self.stages[side] = Stage.PASSED
        self._take_next()

    def _drop(self, side: Side, stage: Stage) -> None:
        self.stages[side], self.eyes[side] = stage, Portraits()

    def _take_next(self) -> None:
        self.side = self._attempt = None
        # After a skip or a failure, the eye still in view would be mistaken for the other one.
        if not {Stage.SKIPPED, Stage.FAILED} & set(self.stages.values()):
            waiting = [side for side, stage in self.stages.items() if stage is Stage.WAITING]
            if waiting:
                self.take(waiting[0])
