"""One person before the desk's camera: each eye's images, then a fresh try against them."""

from enum import StrEnum

from edge_iris.enrollment.viewfinder import Glance
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.messages import Side
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.tracking.attempt import Attempt
from edge_iris.vision.tracking.portraits import FRESH_TRIES, PAUSE_SECONDS, Portraits

SIDES: tuple[Side, ...] = ("left", "right")


class Stage(StrEnum):
    WAITING = "waiting"
    TAKING = "taking"
    LEANING_BACK = "leaning back"
    TRYING = "trying"
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Sitting:
    """Keeps each eye that passes a fresh try, since a person may have only one that can."""

    def __init__(self) -> None:
        self.stages = dict.fromkeys(SIDES, Stage.WAITING)
        self.eyes = {side: Portraits() for side in SIDES}
        self.side: Side | None = None
        self.shows_taken_eye = False
        self._attempt: Attempt | None = None
        self._tries = 0
        self._resting_until = 0.0
        self._go_on()

    def take(self, side: Side) -> None:
        """Begin that eye, or begin it again. One that was under way waits for its turn."""
        if self.side:
            self._give_up(self.side, Stage.WAITING)
        self.side, self.stages[side], self._tries = side, Stage.TAKING, 0
        self.eyes[side] = Portraits(self.eyes[other] for other in self.passed)

    def skip(self, side: Side) -> None:
        self._give_up(side, Stage.SKIPPED)
        if side == self.side:
            self._go_on()

    def see(self, glance: Glance) -> Reading | None:
        """Returns the reading of the eye that is wanted."""
        if (side := self.side) is None:
            return None
        eye, stage = self.eyes[side], self.stages[side]
        wanted = eye.wanted(glance.readings, side)
        self.shows_taken_eye = bool(glance.readings) and wanted is None
        if stage is Stage.TAKING and wanted:
            glance.offer_to(eye, wanted)
            if eye.complete:
                self._rest(side, glance)
        elif stage is Stage.LEANING_BACK and glance.seconds >= self._resting_until:
            self.stages[side], self._attempt = Stage.TRYING, Attempt(eye.recognise)
        elif stage is Stage.TRYING and self._attempt:
            self._try(side, self._attempt, glance)
        return wanted

    @property
    def passed(self) -> list[Side]:
        return [side for side in SIDES if self.stages[side] is Stage.PASSED]

    def files(self) -> list[tuple[str, bytes]]:
        """Named as a person's folder would have them."""
        return [
            (f"{side}/camera-{n}.png", encode_png(portrait.image))
            for side in self.passed
            for n, portrait in enumerate(self.eyes[side].kept, 1)
        ]

    def _try(self, side: Side, attempt: Attempt, glance: Glance) -> None:
        glance.add_to(attempt)
        if not attempt.over:
            return
        self._tries += 1
        if attempt.found:
            self.stages[side] = Stage.PASSED
            self._go_on()
        elif self._tries < FRESH_TRIES:
            self._rest(side, glance)
        else:
            self._give_up(side, Stage.FAILED)
            self._go_on()

    def _rest(self, side: Side, glance: Glance) -> None:
        self.stages[side], self._resting_until = Stage.LEANING_BACK, glance.seconds + PAUSE_SECONDS

    def _give_up(self, side: Side, stage: Stage) -> None:
        self.stages[side], self.eyes[side] = stage, Portraits()

    def _go_on(self) -> None:
        self.side = self._attempt = None
        # After a skip or a failure, the eye still in view would be taken for the other one.
        if not {Stage.SKIPPED, Stage.FAILED} & set(self.stages.values()):
            waiting = [side for side in SIDES if self.stages[side] is Stage.WAITING]
            if waiting:
                self.take(waiting[0])
