"""Judges whether a pupil answers a white light, with the whole iris following it."""

from dataclasses import dataclass, field

from edge_iris.vision.eye import Eye
from edge_iris.vision.liveness.glint_sequence import Lamp, Liveness
from edge_iris.vision.liveness.pupil_edge import with_exact_pupil
from edge_iris.vision.liveness.stretch import TextureStretch, measure_stretch

# Seconds from the light. No pupil moves in the first 0.2, few have moved enough to measure before
# 0.5, and a slow one has most of its answer by 1.5.
LATENCY_SECONDS = 0.2
FIRST_LOOK_SECONDS = 0.5
_MOST_OF_ANSWER_SECONDS = 1.5
LIGHT_SECONDS = 2.5
_SLOWING = 1.12  # Each look comes this many times later, since the pupil moves less and less.

LEAST_NARROWING = 0.04  # Of the pupil's radius. A pupil at rest swings by 2%.
_ENOUGH_PAIRS = 5  # Fewer may be the outline's noise.
_SHARP = 0.014  # Blur, in iris radii. A pupil outlined through more seems to change as it clears.
_MOST_FOCUSING_SECONDS = 0.5


@dataclass(slots=True)
class ReflexTest:
    """One eye's frames, from before a white light until after. Times are on any one clock.

    A frame is compared with one under the same lamp, since a glint on the pupil's edge moves its
    outline by as much as a weak reflex does. If there is no sharp one, `recognised` stands in.
    """

    recognised: Eye
    lit_at: float | None = None
    patient: bool = False  # It waits for most of the answer, which is measured far better.
    narrowing: float = 0.0  # The largest share of its radius that the pupil has lost.
    _next_look: float = FIRST_LOOK_SECONDS
    _resting: dict[Lamp, Eye] = field(default_factory=dict)
    _stretches: list[TextureStretch] = field(default_factory=list)

    def is_ready_for_light(self, waited: float) -> bool:
        """The light waits a little for the lens, which may still be moving."""
        sharp = any(eye.blur <= _SHARP for eye in (self.recognised, *self._resting.values()))
        return self.lit_at is not None or sharp or waited >= _MOST_FOCUSING_SECONDS

    def lacks_resting(self, seconds: float) -> bool:
        """Whether there is no sharp picture of the resting pupil, and still time to take one."""
        return self._is_resting(seconds) and all(e.blur > _SHARP for e in self._resting.values())

    def _is_resting(self, seconds: float) -> bool:
        return self.lit_at is None or seconds <= self.lit_at + LATENCY_SECONDS

    def wants(self, seconds: float, lamp: Lamp) -> bool:
        """Whether a frame of that time and lamp would tell anything."""
        if self.lit_at is None or self._is_resting(seconds):
            return lamp not in self._resting or self._resting[lamp].blur > _SHARP
        comparable = lamp in self._resting or not self._resting
        return comparable and seconds - self.lit_at >= self._next_look

    def add(self, seconds: float, lamp: Lamp, eye: Eye) -> None:
        eye = with_exact_pupil(eye)
        if self.lit_at is None or self._is_resting(seconds):
            self._resting[lamp] = eye
            if eye.blur <= _SHARP:
                self._resting = {at: old for at, old in self._resting.items() if old.blur <= _SHARP}
        elif self.wants(seconds, lamp):
            self._next_look = _SLOWING * (seconds - self.lit_at)
            wide = self._resting.get(lamp)
            if wide is None or wide.blur > max(_SHARP, self.recognised.blur):
                wide = with_exact_pupil(self.recognised)
            narrowing = 1 - _dilation(eye) / _dilation(wide)
            self.narrowing = max(self.narrowing, narrowing)
            if narrowing >= LEAST_NARROWING:
                self._stretches.append(measure_stretch(wide, eye))

    @property
    def stretch(self) -> TextureStretch | None:
        """By all the pairs measured together, so that trying again is no new chance."""
        return TextureStretch.pooled(self._stretches) if self._stretches else None

    @property
    def surely_narrowed(self) -> bool:
        return len(self._stretches) >= _ENOUGH_PAIRS

    def liveness(self, now: float) -> Liveness:
        lit_for = 0.0 if self.lit_at is None else now - self.lit_at
        if self.patient and lit_for < _MOST_OF_ANSWER_SECONDS:
            return Liveness.UNDECIDED
        if (stretch := self.stretch) and stretch.follows:
            return Liveness.LIVE
        return Liveness.NOT_LIVE if lit_for > LIGHT_SECONDS else Liveness.UNDECIDED


def _dilation(eye: Eye) -> float:
    return eye.pupil.radius / eye.iris.radius
