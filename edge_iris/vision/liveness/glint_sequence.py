"""Judges whether an eye's glint and shading follow the door's two lamps.

The door lights one of two lamps at random for each frame. Between two frames the glint on a cornea
stays put if the lamp did, and otherwise jumps a short way toward the new lamp, while the
sclera brightens on that side. Comparing neighbouring frames, not places, makes gaze and any
reflection that is always there irrelevant.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, IntEnum

from edge_iris.vision.tracking.glints import Cornea, Glint

# A fake that cannot see the lamps is right on half of the steps at best. With b = 1.839, the root
# of (b + b**-3) / 2 = 1, b**score then never grows on average, so by Ville's inequality the score
# reaches 18 less than once in b**18 = 58,000 attempts, however long each goes on.
PASS_SCORE = 18
MISS_COST = 3
FAIL_SCORE = -12
MOST_UNSEEN = 24  # Steps in a row without a glint: longer than any blink.
LEAST_JUMPS = 4  # So that a still picture never passes, whatever the sequence.

# In iris radii. A cornea is a mirror of 7.8 mm radius in front of an iris of 5.9 mm, so lamps 6 cm
# each side of the lens move the glint by 0.31 at 25 cm and 0.71 at 10 cm. Flat gloss moves its
# reflection by 10.
SHORTEST_JUMP = 0.2
LONGEST_JUMP = 0.8
_STEEPEST_JUMP = 0.5  # Rise over run: the lamps are level with each other.


class Lamp(IntEnum):
    """Named as the visitor sees them. The value is the side of the picture that the glint is on."""

    LEFT = 1
    RIGHT = -1


class Liveness(Enum):
    UNDECIDED = "undecided"
    LIVE = "live"
    NOT_LIVE = "not live"


def glint_jump(before: Cornea, after: Cornea) -> float | None:
    """How far a glint jumped to the right, in iris radii: 0 if none did, None if both ways.

    This is not told the lamps, so one pair of frames can never suit both answers.
    """
    gone, come = _without_slides(before.missing_from(after), after.missing_from(before))
    jumps = [
        new.x - old.x
        for old in gone
        for new in come
        if abs(new.x - old.x) <= LONGEST_JUMP
        and abs(new.y - old.y) <= _STEEPEST_JUMP * abs(new.x - old.x)
    ]
    if not jumps:
        return 0.0
    return sum(jumps) / len(jumps) if min(jumps) * max(jumps) > 0 else None


def _without_slides(gone: list[Glint], come: list[Glint]) -> tuple[list[Glint], list[Glint]]:
    """Pairs off the glints that only slid a little, as all do when the gaze shifts."""
    slides = [(math.hypot(new.x - old.x, new.y - old.y), old, new) for old in gone for new in come]
    paired: set[Glint] = set()
    for length, old, new in sorted(slides, key=lambda slide: slide[0]):
        if length < SHORTEST_JUMP and not paired & {old, new}:
            paired |= {old, new}
    return [old for old in gone if old not in paired], [new for new in come if new not in paired]


@dataclass(frozen=True, slots=True)
class Challenge:
    """The tally of one attempt. Each step is a frame whose lamp was drawn afresh."""

    score: int = 0
    jumps: int = 0
    unseen: int = 0
    misses: int = 0
    flat_misses: int = 0  # Those in which the glint was right, and only the shading wrong.
    lamp: Lamp | None = None
    cornea: Cornea | None = None

    @property
    def liveness(self) -> Liveness:
        if self.score >= PASS_SCORE and self.jumps >= LEAST_JUMPS:
            return Liveness.LIVE
        hopeless = self.score <= FAIL_SCORE or self.unseen > MOST_UNSEEN
        return Liveness.NOT_LIVE if hopeless else Liveness.UNDECIDED

    def after(self, lamp: Lamp, cornea: Cornea | None, shading: int | None = None) -> "Challenge":
        """Adds a step. `cornea` is the recognised eye's, or None if that was not in sight.

        `shading` is the side to which the light on the eyeball has turned since the last step: 1,
        -1, or 0 for neither. None leaves the glint alone to judge.
        """
        seen = cornea if cornea and cornea.glints else None
        moved_on = replace(self, lamp=lamp, cornea=seen, unseen=0 if seen else self.unseen + 1)
        if self.cornea is None:
            return moved_on
        # Losing sight of the eye costs a miss, once for a whole blink. Were it free, a fake could
        # shade one lamp and so go dark exactly when its guess is wrong.
        jump = glint_jump(self.cornea, seen) if seen else None
        expected = 0 if lamp is self.lamp else lamp.value
        missed = replace(moved_on, score=self.score - MISS_COST, misses=self.misses + 1)
        if jump is None or (jump > 0) - (jump < 0) != expected:
            return missed
        if shading not in (None, expected):
            return replace(missed, flat_misses=self.flat_misses + 1)
        return replace(moved_on, score=self.score + 1, jumps=self.jumps + abs(expected))
