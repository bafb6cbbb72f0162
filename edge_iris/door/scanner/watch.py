"""Finds the eyes in the doorway, follows them, and keeps them in focus and well exposed.

A visit, `capture`, `check` and `aim` all see through a `Watch`. It is given frames, and has no
camera or clock of its own.
"""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from edge_iris.door.hardware.camera import MOST_GAIN, Frame
from edge_iris.door.scanner.controls import Controls, DoorOptics, Lamps
from edge_iris.door.scanner.doorway import FRAMES_PER_GLANCE, Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.lingering import Lingerers
from edge_iris.vision.eye import Boundary
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.locate import locate_in_view, overlap
from edge_iris.vision.segmentation.segment import MOST_EYES
from edge_iris.vision.tracking.following import Track, best_first
from edge_iris.vision.tracking.picture import Grey, Region
from edge_iris.vision.tracking.shots import REACH, EyeShot, take_shot
from edge_iris.vision.tracking.tones import GAMMA
from edge_iris.vision.tracking.unlit import window_around

_FOUND_RADIUS = 6.0  # The search shrinks a frame, but leaves an iris at least this radius.
_SEARCH_EVERY = 4  # Glances, while one eye is followed and another is wanted.
_CLOSER_LOOK_EVERY = 4  # Searches of a lit face that find no eye. It may be too far to show one.
_LIT_GREY = 35
_MOST_BLURRED = 8  # Glances in a row.
_MOST_TRIED = 3  # Places that a search may outline in vain.
# The brightest of the skin and sclera beside the iris.
_GOOD_GREY, _DARKEST_GREY, _BRIGHTEST_GREY = 180, 125, 225
_MOST_BRIGHTENING = 8  # At one go.
_MUCH_MORE_GAIN, _MOST_GAIN_DELAY_SECONDS = 1.3, 0.5


@dataclass(frozen=True, slots=True)
class View:
    """A lit frame, the unlit one after it, and a shot of each eye that was read, best first."""

    lit: Frame
    unlit: Frame
    shots: list[EyeShot]

    @property
    def readings(self) -> list[Reading]:
        return [shot.reading for shot in self.shots]


class Watch:
    """Reads `eyes_wanted` eyes, each within `reach` iris radii. Set `white` to light the LED."""

    def __init__(
        self,
        optics: DoorOptics,
        eyes_wanted: int = 1,
        ignored: Lingerers | None = None,
        reach: tuple[float, float] = REACH,
    ) -> None:
        self.eyes_wanted, self.white = eyes_wanted, False
        self.gain: float | None = None
        self.lens: float | None = None
        self._optics, self._ignored, self._reach = optics, ignored, reach
        self._lights: dict[Lamp | None, float] = {}  # On the eye, under each lamp.
        self._gain_asked_at = -math.inf
        self._tracks: list[Track] = []
        self._before: Frame | None = None
        self._lit: Frame | None = None
        self._glances = self._blurred = self._searches_in_vain = 0
        self._follows_size = True

    def controls(self) -> Controls:
        return Controls(Lamps.GLANCES, self.white, self.gain, self.lens)

    def see(self, frame: Frame) -> View | None:
        """Gives a view of each lit frame between two unlit ones, unless a newer one waits."""
        if frame.lamp:
            self._lit = frame
            return None
        before, lit, self._before, self._lit = self._before, self._lit, frame, None
        if not (before and lit) or frame.backlog >= FRAMES_PER_GLANCE:
            return None
        self._glances += 1
        seen, shots = self._read_eyes(lit, (frame, before) if self._optics.has_lamps else ())
        if self._ignored:
            self._ignored.look([shot.reading for shot in seen])
        shots.sort(key=lambda shot: best_first(shot.reading))
        if shots or seen:
            self.adjust_to((shots or seen)[0], lit)
        return View(lit, frame, shots)

    def skip(self) -> None:
        """Call this for a frame that is not shown, so that those around it make no view."""
        self._before = self._lit = None

    def is_overexposed(self, frame: Frame) -> bool:
        """Whether a much lower gain has been asked for, and is still on its way."""
        on_its_way = frame.began < self._gain_asked_at + _MOST_GAIN_DELAY_SECONDS
        return on_its_way and frame.gain > _MUCH_MORE_GAIN * (self.gain or frame.gain)

    def adjust_to(self, shot: EyeShot, lit: Frame) -> None:
        """Exposes and focuses for this eye.

        A lamp is three times brighter at 12 cm than at 22, and off the axis one lamp far outshines
        the other. The gain suits the brighter one, since a white sclera hides shading and glints.
        """
        self._lights[lit.lamp] = _light_in(shot.image[window_around(shot.iris, 1.6, 0.8)], lit.gain)
        if gain := _gain_for(max(self._lights.values()), self.gain or lit.gain):
            self.gain, self._gain_asked_at = gain, lit.ended
        # If following the iris's size leaves it blurred, the config may have the wrong size.
        self._blurred = self._blurred + 1 if shot.reading.refusal is Refusal.BLURRED else 0
        if self._blurred == _MOST_BLURRED:
            self._blurred, self._follows_size = 0, not self._follows_size
            self.lens = self.lens and self._optics.lens_position
        if self._follows_size:
            self.lens = self._optics.lens_for(shot.reading) or self.lens

    def _read_eyes(
        self, lit: Frame, unlit: tuple[Frame, ...]
    ) -> tuple[list[EyeShot], list[EyeShot]]:
        """Every eye that was read, and those of them that are not to be ignored."""
        seen: list[EyeShot] = []
        heeded: list[EyeShot] = []

        def follow(track: Track) -> bool:
            shot = take_shot(lit, track.iris, unlit, self._reach)
            if shot and shot.reading.refusal is Refusal.NO_EYE:
                shot = None
            if not track.follow(shot.reading if shot else None, self._tracks) or shot is None:
                return False
            seen.append(shot)
            if not (self._ignored and self._ignored.holds(shot.reading)):
                heeded.append(shot)
            return True

        # An eye that was never read well is cheaper to find again than to wait for.
        self._tracks = [t for t in self._tracks if not t.is_lost and (t.was_usable or not t.unseen)]
        for track in self._tracks:
            if len(heeded) < self.eyes_wanted:
                follow(track)
        due = not heeded or self._glances % _SEARCH_EVERY == 0 or self._glances <= _SEARCH_EVERY
        if len(heeded) < self.eyes_wanted and due:
            misses = 0
            for place in self._search(lit):
                if len(heeded) == self.eyes_wanted or misses == _MOST_TRIED:
                    break
                if any(overlap(place, track.iris) for track in self._tracks if not track.unseen):
                    continue
                self._tracks = [t for t in self._tracks if not overlap(place, t.iris)]
                if follow(track := Track(place)):
                    self._tracks = [track, *self._tracks][: 2 * MOST_EYES]
                else:
                    misses += 1
        if not self._tracks:
            self._lights.clear()
            self.lens = self.lens and self._optics.lens_position
        return seen, heeded

    def _search(self, lit: Frame) -> list[Boundary]:
        step = 1
        while self._optics.iris_pixels / 2 / (2 * step) >= _FOUND_RADIUS:
            step *= 2
        overview = lit.picture.read(Region.whole(lit.picture.shape, step))
        if not self._tracks:
            # An empty doorway is dark, and turning it up would dazzle the next face.
            gain = _gain_for(_light_in(overview, lit.gain), lit.gain)
            self.gain = min(gain, self._optics.usual_gain) if gain else self.gain
        in_vain = not self._tracks and overview[::4, ::4].max() >= _LIT_GREY
        self._searches_in_vain = self._searches_in_vain + 1 if in_vain else 0
        if step > 1 and (self._searches_in_vain + 1) % (_CLOSER_LOOK_EVERY + 1) == 0:
            closer = lit.picture.read(Region.whole(lit.picture.shape, step // 2))
            places = locate_in_view(closer, step // 2)
        else:
            places = locate_in_view(overview, step)
        # Of two eyes, the one nearer the axis is better lit, and less likely to leave the picture.
        middle = lit.picture.shape[1] / 2
        likeliest = sorted(places[:MOST_EYES], key=lambda place: abs(place.x - middle))
        return likeliest + places[MOST_EYES:]


def _light_in(region: Grey, gain: float) -> float:
    """That of its brightest parts, as a gain of 1 would show it."""
    greys = np.sort(region[::4, ::4], axis=None, kind="stable")
    bright = max(int(greys[int(0.95 * len(greys))]), 1) if len(greys) else _GOOD_GREY
    return float(bright**GAMMA / gain)


def _gain_for(light: float, gain: float) -> float | None:
    """None if this gain will do."""
    if _DARKEST_GREY**GAMMA <= light * gain <= _BRIGHTEST_GREY**GAMMA:
        return None
    return float(min(_GOOD_GREY**GAMMA / light, _MOST_BRIGHTENING * gain, MOST_GAIN))


def views(doorway: Doorway, watch: Watch, feedback: Feedback, seconds: float) -> Generator[View]:
    """What the watch sees through the doorway, for so long. Close it to put the lights out."""
    until = doorway.now() + seconds
    with closing(doorway.frames(watch.controls, feedback)) as frames:
        for frame in frames:
            if view := watch.see(frame):
                yield view
            if frame.ended >= until:
                return
