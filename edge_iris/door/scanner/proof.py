"""The proof that a recognised eye is live: it follows the lamps, and its pupil answers a light."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto

from edge_iris.door.hardware.camera import Frame
from edge_iris.door.scanner.controls import Lamps
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.eye import Eye
from edge_iris.vision.liveness.glint_sequence import Challenge, Lamp, Liveness, glint_jump
from edge_iris.vision.liveness.known_iris import LEAST_LIKENESS, KnownIris, is_wholly
from edge_iris.vision.liveness.reflex import ReflexTest
from edge_iris.vision.liveness.shading import light_turned, read_shading, relief
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.tracking.glints import read_cornea
from edge_iris.vision.tracking.picture import Grey, Region, moved
from edge_iris.vision.tracking.shots import EyeShot, take_shot
from edge_iris.vision.tracking.tones import Light

_BLINKING = 0.7  # Share of the recognised frame's usable iris.
_SECONDS_BETWEEN_SHOTS = 0.06
_MOST_BACKLOG = 1  # A shot costs as much as several steps, so it waits for a recent frame.
_STEP_REACH = 1.9, 1.4  # Iris radii across and down.


class Outcome(Enum):
    LIVE = auto()
    NO_GLINTS = auto()
    FLAT = auto()  # The glint followed the lamps, and the shading did not.
    NO_REFLEX = auto()  # The eye followed the lamps, and the pupil did not answer.
    COVERED = auto()  # The pupil answered, and the iris was not seen to move with it.


FAILURES_FOR_A_FAULT = 3
_FAILED_TESTS = {
    Outcome.NO_GLINTS: "showed no glint that follows the lamps, as when a lamp is dead",
    Outcome.FLAT: "failed the shading test, whose pass mark may not suit this door",
    Outcome.NO_REFLEX: "showed no reflex, as when the white light is dead or the day too bright",
    Outcome.COVERED: "showed no iris that moves with its pupil, as in a poor or bright light",
}


def lasting_fault(latest: Collection[Outcome]) -> str | None:
    """A test that stops one known eye after another must not do so in silence."""
    first, *others = set(latest)
    if others or first is Outcome.LIVE or len(latest) < FAILURES_FOR_A_FAULT:
        return None
    return (
        f"The last {len(latest)} eyes that were recognised {_FAILED_TESTS[first]}. Either someone "
        "is showing fakes, or owners are being shut out. Run: edge-iris-door check"
    )


@dataclass(frozen=True, slots=True)
class LitStep:
    """What one lit frame showed, for `check` and for a replay's timeline."""

    seconds: float
    lamp: Lamp
    glints: int | None  # None if the recognised iris was not in sight.
    jump: float | None  # Since the step before, if both showed the eye.
    relief: float | None
    score: int


class Proof:
    """Tests the very eye that `probe` shows. `unlit` is the latest unlit frame.

    Outlining and encoding an eye is dear, so only a few frames are shot and compared with the
    enrolled code. Every other frame must show the same texture as the last of those.
    """

    def __init__(
        self,
        probe: Reading,
        enrolled: IrisCode,
        unlit: Frame,
        *,
        reflex: bool,
        shading: bool,
        patient: bool = False,
    ) -> None:
        self._probe, self._enrolled, self._unlit = probe, enrolled, unlit
        self._iris, self._tests_shading = probe.eye.iris, shading
        self._known: KnownIris | None = None
        self._shot_at = unlit.began - _SECONDS_BETWEEN_SHOTS
        self._shading: Light | None = None
        self._challenge = Challenge()
        self._reflex = Liveness.UNDECIDED if reflex else Liveness.LIVE
        self._in_daylight = False
        self._began: float | None = None
        self._waited = 0.0
        self.pupil = ReflexTest(probe.eye, patient=patient)
        self.shot: EyeShot | None = None  # Any that was taken of the last frame, whoever's it is.
        self.steps: list[LitStep] = []

    @property
    def lamps(self) -> Lamps:
        return Lamps.CHALLENGE_IN_DAYLIGHT if self._in_daylight else Lamps.CHALLENGE

    @property
    def white(self) -> bool:
        return self._reflex is Liveness.UNDECIDED and self.pupil.is_ready_for_light(self._waited)

    @property
    def decided(self) -> bool:
        """A failed reflex waits for the lamps, which tell a person without one from a print."""
        if self._challenge.liveness is Liveness.LIVE:
            return self._reflex is not Liveness.UNDECIDED
        return self._challenge.liveness is Liveness.NOT_LIVE

    @property
    def outcome(self) -> Outcome:
        """What the evidence so far shows. Whatever is still undecided counts against the eye."""
        challenge = self._challenge
        if challenge.liveness is not Liveness.LIVE:
            return (
                Outcome.FLAT if 2 * challenge.flat_misses > challenge.misses else Outcome.NO_GLINTS
            )
        if self._reflex is Liveness.LIVE:
            return Outcome.LIVE
        return Outcome.COVERED if self.pupil.surely_narrowed else Outcome.NO_REFLEX

    def see(self, frame: Frame, *, overexposed: bool = False) -> EyeShot | None:
        """Takes the next frame, and returns the shot of the owner's eye if it took one.

        An `overexposed` frame is left out. Only earlier frames may decide that: if its own look
        did, a fake could hide its wrong guesses.
        """
        self.shot = None
        self._began = frame.began if self._began is None else self._began
        self._waited = frame.began - self._began
        if frame.white and self.pupil.lit_at is None:
            self.pupil.lit_at = frame.began
        if frame.lamp is None:
            self._unlit = frame
            return None
        if overexposed:
            return None
        stepping = self._challenge.liveness is Liveness.UNDECIDED
        for_pupil = self._reflex is Liveness.UNDECIDED and self.pupil.wants(frame.began, frame.lamp)
        urgent = self._known is None or (for_pupil and self.pupil.lacks_resting(frame.began))
        may_shoot = frame.backlog <= _MOST_BACKLOG or urgent
        may_shoot &= frame.began - self._shot_at >= _SECONDS_BETWEEN_SHOTS
        seen = self._follow(frame) if stepping and not (may_shoot and for_pupil) else None
        shot = None
        if may_shoot and (for_pupil or (stepping and not seen)):
            if shot := self._shoot(frame):
                seen = shot.image, moved(shot.reading.eye, -shot.region.left, -shot.region.top)
            elif stepping and for_pupil:
                seen = self._follow(frame)
        if stepping:
            self._step(frame.began, frame.lamp, seen)
        if self._reflex is Liveness.UNDECIDED:
            if shot:
                self.pupil.add(frame.began, frame.lamp, shot.reading.eye)
            self._reflex = self.pupil.liveness(frame.began)
        return shot

    def _shoot(self, frame: Frame) -> EyeShot | None:
        self._shot_at = frame.began
        self.shot = shot = take_shot(frame, self._iris, [self._unlit])
        # Even a shot that fails asks for unlit frames, since a blink in the last may be the cause.
        self._in_daylight |= shot is not None and shot.subtraction is not None
        if shot is None or not shot.is_usable or not self._is_the_owners(shot.reading):
            return None
        self._known, self._iris = KnownIris(shot, frame.gain), shot.reading.eye.iris
        return shot

    def _is_the_owners(self, reading: Reading) -> bool:
        # Skin between the lashes of a falling lid would pass for glints.
        is_open = reading.quality.usable >= _BLINKING * self._probe.quality.usable
        return is_open and is_wholly(reading.code, self._enrolled, self._probe.code)

    def _follow(self, frame: Frame) -> tuple[Grey, Eye] | None:
        """Part of the frame and the owner's eye in it, if that still shows the known texture."""
        if self._known is None:
            return None
        region = Region.around(self._iris, *_STEP_REACH, frame.picture.shape)
        image = frame.picture.read(region)
        iris, likeness = self._known.find(image, frame.gain, region.local(self._iris))
        if likeness < LEAST_LIKENESS:
            return None
        self._iris = replace(iris, x=iris.x + region.left, y=iris.y + region.top)
        eye = self._known.shot.reading.eye
        return image, moved(eye, iris.x - eye.iris.x, iris.y - eye.iris.y)

    def _step(self, seconds: float, lamp: Lamp, seen: tuple[Grey, Eye] | None) -> None:
        cornea = shading = turn = jump = None
        if seen:
            image, eye = seen
            cornea, shading = read_cornea(image, eye), read_shading(image, eye.iris)
        if cornea and shading is not None and self._shading is not None:
            turn = relief(self._shading, shading)
            jump = glint_jump(self._challenge.cornea, cornea) if self._challenge.cornea else None
        lamp_share = self._known.shot.lamp_share if self._known else 1.0
        side = light_turned(turn or 0.0, lamp_share) if self._tests_shading else None
        self._challenge, self._shading = self._challenge.after(lamp, cornea, side), shading
        glints = len(cornea.glints) if cornea else None
        self.steps.append(LitStep(seconds, lamp, glints, jump, turn, self._challenge.score))
