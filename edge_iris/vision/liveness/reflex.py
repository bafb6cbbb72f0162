"""Judges whether a pupil answers a white light: on time, and with the iris following."""

from dataclasses import dataclass, field
from statistics import median

from edge_iris.vision.eye import Eye
from edge_iris.vision.liveness.glint_sequence import Liveness
from edge_iris.vision.liveness.stretch import TextureStretch, measure_stretch
from edge_iris.vision.tracking.unlit import Subtraction

# Seconds from the light. No pupil moves in the first 0.2, and a slow one has most of its answer
# by 1.5.
LATENCY_SECONDS = 0.2
LATEST_ONSET_SECONDS = 0.75
LIGHT_SECONDS = 2.0

FRAMES_AVERAGED = 3
_FIRST_PAIRS, _ENOUGH_PAIRS = 2, 5
_FAR_BEHIND = 1.2  # A cell that lags this many times too much fails the test at once.
LEAST_NARROWING = 0.05  # Of the pupil's radius. A reflex takes 10-40%, and a pupil at rest 2%.
_ONSET = 0.25  # The reflex has begun once this share of its narrowing shows.


@dataclass(frozen=True, slots=True)
class _TimedEye:
    seconds: float
    eye: Eye
    subtraction: Subtraction | None

    @property
    def dilation(self) -> float:
        return self.eye.pupil.radius / self.eye.iris.radius


@dataclass(slots=True)
class ReflexTest:
    """One eye's frames, from before a white light until after. Times are on any one clock."""

    lit_at: float | None = None
    _samples: list[_TimedEye] = field(default_factory=list)
    _stretches: dict[float, TextureStretch] = field(default_factory=dict)

    def add(self, seconds: float, eye: Eye, subtraction: Subtraction | None = None) -> None:
        self._samples.append(_TimedEye(seconds, eye, subtraction))

    @property
    def ready_for_light(self) -> bool:
        return self.lit_at is None and len(self._samples) >= FRAMES_AVERAGED

    @property
    def narrowing(self) -> float:
        """The share of its radius that the pupil has lost since the light."""
        before, after = self._before_and_after()
        if min(len(before), len(after)) < FRAMES_AVERAGED:
            return 0.0
        return 1 - _dilation(after) / _dilation(before)

    @property
    def narrowed(self) -> bool:
        return self.narrowing >= LEAST_NARROWING

    def liveness(self, now: float) -> Liveness:
        if self.lit_at is None:
            return Liveness.UNDECIDED
        if self.narrowed and self._on_time(self.lit_at):
            stretch = self._stretch()
            if stretch.follows:
                return Liveness.LIVE
            if len(self._stretches) >= _ENOUGH_PAIRS and stretch.lags(_FAR_BEHIND):
                return Liveness.NOT_LIVE
        return Liveness.NOT_LIVE if now > self.lit_at + LIGHT_SECONDS else Liveness.UNDECIDED

    def _before_and_after(self) -> tuple[list[_TimedEye], list[_TimedEye]]:
        if self.lit_at is None:
            return self._samples, []
        count = sum(sample.seconds <= self.lit_at + LATENCY_SECONDS for sample in self._samples)
        return self._samples[:count], self._samples[count:]

    def _on_time(self, lit_at: float) -> bool:
        """A recording's pupil narrows too, but does not know when."""
        before, after = self._before_and_after()
        resting = _dilation(before)
        onset = _ONSET * (resting - _dilation(after))
        widest = max(_dilation(before[:end]) for end in range(FRAMES_AVERAGED, len(before) + 1))
        late = [sample for sample in after if sample.seconds >= lit_at + LATEST_ONSET_SECONDS]
        began = not late or resting - _dilation(late[:FRAMES_AVERAGED]) >= onset
        return began and widest - resting <= 2 * onset

    def _stretch(self) -> TextureStretch:
        """By all the pairs measured together, so that trying again is no new chance."""
        before, after = self._before_and_after()
        for narrow in after[-_FIRST_PAIRS:]:
            if narrow.seconds not in self._stretches:
                wide = before[-1 - len(self._stretches) % FRAMES_AVERAGED]
                trust = narrow.subtraction.trust(narrow.eye.visible) if narrow.subtraction else None
                self._stretches[narrow.seconds] = measure_stretch(wide.eye, narrow.eye, trust)
        return TextureStretch.pooled(self._stretches.values())


def _dilation(samples: list[_TimedEye]) -> float:
    return median(sample.dilation for sample in samples[-FRAMES_AVERAGED:])
