"""The proof that a recognised eye is live: its glint follows the lamps, and its pupil a light."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from edge_iris.door.scanner.doorway import Doorway, View
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.vision.encoding.iris_code import IrisCode, distance, inner_distance
from edge_iris.vision.liveness.glint_sequence import Challenge, Lamp, Liveness
from edge_iris.vision.liveness.reflex import ReflexTest
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.threshold import distance_at, evidence_of
from edge_iris.vision.tracking.attempt import readings_match
from edge_iris.vision.tracking.following import Sighting, can_be_averaged

MOST_STEPS = 70  # Five seconds' worth on a computer that keeps up with the camera.

_LONGEST_DELAY = 0.6  # Seconds before the white light.
_CAREFUL_SECONDS = 0.05
_LIKE_THE_ENROLLED = distance_at(1e-4)
_LEAST_INNER_EVIDENCE = 3.0  # A stranger's inner iris shows this once in 700 times.
_BLINKING = 0.7  # Share of the recognised frame's usable iris.


class Outcome(Enum):
    LIVE = auto()
    NO_GLINTS = auto()
    NO_REFLEX = auto()  # The glints passed.


@dataclass(frozen=True, slots=True)
class LitStep:
    """What liveness needs of a view, without its frame."""

    seconds: float
    lamp: Lamp
    sightings: list[Sighting]

    @classmethod
    def of(cls, view: View) -> "LitStep":
        return cls((view.frame.began + view.frame.ended) / 2, view.lamp, view.sightings)


def prove(
    doorway: Doorway,
    views: Iterator[View],
    probe: Reading,
    feedback: Feedback,
    *,
    reflex: bool,
    enrolled: IrisCode | None = None,
    earlier: Iterable[LitStep] = (),
) -> Outcome:
    """Tests the very eye that `probe` shows. Steps from before it was recognised count too."""
    doorway.keep_to(probe)
    proof = _Proof(probe, enrolled or probe.code, reflex)
    for step in earlier:
        proof.add(step)
    light_at = doorway.now() + doorway.randomness.uniform(0, _LONGEST_DELAY)
    for _, view in zip(range(MOST_STEPS), views, strict=False):
        if reflex and proof.pupil.ready_for_light and doorway.now() >= light_at:
            doorway.light_white()
            proof.pupil.lit_at = doorway.now()
        if view.has_eye:
            feedback.guide(doorway.advice(view.readings[0]))
        proof.add(LitStep.of(view))
        if proof.decided:
            break
        # The pupil matters from just before the light until it has answered.
        resting = proof.pupil.ready_for_light and doorway.now() < light_at - _CAREFUL_SECONDS
        doorway.hurry(resting or proof.reflex is not Liveness.UNDECIDED)
    return proof.outcome


def sighting_of(probe: Reading, sightings: Iterable[Sighting]) -> Sighting | None:
    """One particular eye. Each frame must match it anew, so a swap gains nothing."""
    for each in sightings:
        # Skin between the lashes of a falling lid would pass for glints.
        blinking = each.reading.quality.usable < _BLINKING * probe.quality.usable
        if each.cornea and not blinking and readings_match(probe, each.reading):
            return each
    return None


class _Proof:
    def __init__(self, probe: Reading, enrolled: IrisCode, reflex: bool) -> None:
        self._probe, self._enrolled = probe, enrolled
        self._challenge: Challenge | None = None
        self.pupil = ReflexTest()
        self.reflex = Liveness.UNDECIDED if reflex else Liveness.LIVE

    def add(self, step: LitStep) -> None:
        seen = sighting_of(self._probe, step.sightings)
        # A print of half the owner's iris and half the forger's own would match both.
        if seen and distance(seen.reading.code, self._enrolled) > _LIKE_THE_ENROLLED:
            seen = None
        if self._challenge or seen:
            self._challenge = (self._challenge or Challenge()).after(
                step.lamp, seen.cornea if seen else None
            )
        if self.reflex is Liveness.UNDECIDED:
            if seen and not seen.carried and self._shows_the_owners_pupil(seen.reading):
                self.pupil.add(step.seconds, seen.reading.eye, seen.subtraction)
            self.reflex = self.pupil.liveness(step.seconds)

    def _shows_the_owners_pupil(self, reading: Reading) -> bool:
        """Through a wide enough hole, the iris that moves is the forger's, and the rim matches."""
        inner = evidence_of(inner_distance(reading.code, self._enrolled))
        return can_be_averaged(reading) and inner >= _LEAST_INNER_EVIDENCE

    @property
    def _glints(self) -> Liveness:
        return self._challenge.liveness if self._challenge else Liveness.UNDECIDED

    @property
    def decided(self) -> bool:
        """A failed reflex waits for the glints, which tell a person without one from a print."""
        if self._glints is Liveness.LIVE:
            return self.reflex is not Liveness.UNDECIDED
        return self._glints is Liveness.NOT_LIVE

    @property
    def outcome(self) -> Outcome:
        if self._glints is not Liveness.LIVE:
            return Outcome.NO_GLINTS
        return Outcome.LIVE if self.reflex is Liveness.LIVE else Outcome.NO_REFLEX
