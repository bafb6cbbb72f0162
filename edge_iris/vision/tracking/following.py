"""Follows the eyes of a visit from frame to frame, and clears them of what the cornea mirrors."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.channel import to_grey
from edge_iris.vision.eye import Boundary, Eye
from edge_iris.vision.pipeline import Reading, read_found_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.locate import overlap
from edge_iris.vision.segmentation.segment import MOST_EYES, find_eyes, follow_eye
from edge_iris.vision.tracking.alignment import Grey
from edge_iris.vision.tracking.carrying import Carrier, moved
from edge_iris.vision.tracking.glints import Cornea, read_cornea
from edge_iris.vision.tracking.unlit import LEAST_LAMP_SHARE, Subtraction, Unlit, window_around

_SEARCH_EVERY = 14  # Frames. Only a search of the whole frame finds an eye that has just come.
_LONGEST_BLINK = 5  # Frames.
_MOST_WAITING = 6  # Frames of one eye that wait for an unlit frame.
_MOST_RESIZED = 0.3  # Between two frames, once an eye has been read well.
_STILL_OPEN = 0.9  # Share of the usable iris. The outlines of a falling lid are not carried on.
_NEARBY = 3.5  # Iris radii.
_CLEARED_REACH = 1.7  # Iris radii: all that the outliner sees of an eye that has moved a little.
# Daylight's share over which an unlit frame is mostly the iris itself. Taking it from later frames
# would hide the pupil's reflex, so a recognised eye is then read as it comes.
_BRIGHT_DAY = 0.37
_MOST_MOVE, _MOST_GROWTH = 0.3, 0.06  # Iris radii. Further off, the unlit frame is lined up again.


@dataclass(frozen=True, slots=True)
class Sighting:
    """One eye in one frame. `cornea` is None where its glints mean nothing."""

    reading: Reading
    cornea: Cornea | None
    subtraction: Subtraction | None = None
    carried: bool = False  # Its outlines are an earlier frame's.


@dataclass(frozen=True, slots=True)
class ClearShot:
    """A usable reading that is known to hold no mirrored scene, and the frame that it came from."""

    reading: Reading
    image: Grey
    subtraction: Subtraction | None

    def is_borne_out_by(self, later: Unlit) -> bool:
        done = self.subtraction
        return done is None or done.agrees_with(
            Subtraction.of(self.image, done.gain, done.iris, later)
        )

    def picture(self, across: float, down: float) -> Grey:
        """The eye as it was read, with so many iris radii each side."""
        window = window_around(self.reading.eye.iris, across, down)
        if self.subtraction is None:
            return self.image[window].copy()
        return self.subtraction.applied(self.image, window)


@dataclass(slots=True)
class _Track:
    iris: Boundary
    unseen: int = 0
    unlit: Unlit | None = None
    placed: bool = False
    daylight_share: float = 0.0
    carrier: Carrier | None = None
    waiting: list[ClearShot] = field(default_factory=list)


class Follower:
    """With `subtracting`, a reading is given out as a shot only between unlit frames that agree."""

    def __init__(self, *, subtracting: bool) -> None:
        self._subtracting = subtracting
        self._tracks: list[_Track] = []
        self._shots: list[ClearShot] = []
        self._frame = np.zeros((0, 0), np.uint8)  # The latest, with any colour, for the gate.
        self._since_search = 0
        self._kept = False
        self.hurried = False  # Outlines are carried on from frame to frame while they fit.

    @property
    def wants_unlit(self) -> bool:
        lacking = any(track.unlit is None for track in self._tracks)
        return self._subtracting and (lacking or not self._kept)

    def keep_to(self, iris: Boundary) -> None:
        """Gives up the other eye, and taking shots, so that each frame costs the least."""
        self._kept = True
        self._tracks = sorted(self._tracks, key=lambda track: _gap(track.iris, iris))[:1]

    def forget(self) -> None:
        self._tracks, self._shots = [], []

    def take_shots(self) -> list[ClearShot]:
        shots, self._shots = self._shots, []
        return shots

    def see_unlit(self, image: Grey, gain: float) -> None:
        for track in self._tracks:
            if not self._subtracting or (self._kept and track.unlit):
                continue
            track.unlit, track.placed = Unlit(image, gain, track.iris), False
            self._shots += [shot for shot in track.waiting if shot.is_borne_out_by(track.unlit)]
            track.waiting = []

    def see(self, frame: NDArray[np.uint8], gain: float = 1.0) -> list[Sighting]:
        """The eyes of a lit frame, grey or RGB, best first."""
        self._frame, image = frame, to_grey(frame)
        self._tracks = [track for track in self._tracks if track.unseen <= _LONGEST_BLINK]
        self._since_search += 1
        due = not self._tracks or (self._since_search >= _SEARCH_EVERY and not self._kept)
        seen = [found for track in self._tracks if (found := self._follow(track, image, gain))]
        if due:
            self._since_search = 0
            seen += self._newcomers(image)
        seen.sort(key=lambda each: (each.reading.refusal is not None, -each.reading.score))
        return seen

    def _newcomers(self, image: Grey) -> list[Sighting]:
        eyes = find_eyes(image)
        # What the search no longer finds gives way to what it does.
        known = [t for t in self._tracks if any(overlap(t.iris, eye.iris) for eye in eyes)]
        new = [eye for eye in eyes if not any(overlap(eye.iris, t.iris) for t in known)]
        others = [track for track in self._tracks if not any(track is t for t in known)]
        tracks = [_Track(eye.iris) for eye in new]
        self._tracks = (known + tracks + others)[:MOST_EYES]
        # Someone who has only just come is still moving, which smears a glint.
        return [
            replace(self._sighted(track, eye, image), cornea=None)
            for track, eye in zip(tracks, new, strict=True)
        ]

    def _follow(self, track: _Track, image: Grey, gain: float) -> Sighting | None:
        track.unseen += 1
        if self.hurried and track.carrier and (carried := track.carrier.to(image, track.iris)):
            track.iris, track.unseen = carried.eye.iris, 0
            return Sighting(carried, read_cornea(image, carried.eye), carried=True)
        if track.unlit is None or (self._kept and track.daylight_share > _BRIGHT_DAY):
            eye = follow_eye(image, track.iris)
            return self._sighted(track, eye, image) if eye and self._is_own(track, eye) else None
        place = track.iris
        for last in (False, True):
            subtraction = Subtraction.of(image, gain, place, track.unlit)
            if subtraction.lamp_share < LEAST_LAMP_SHARE:
                return self._outshone(track, image)
            track.daylight_share = subtraction.daylight_share
            eye = _followed_without_scene(image, subtraction)
            if eye is None or not self._is_own(track, eye):
                break
            if not track.placed:
                # The lit frame after an unlit one is nearer in time than the last before it may be.
                track.unlit, track.placed = replace(track.unlit, iris=eye.iris), True
            grown = abs(eye.iris.radius / place.radius - 1)
            if _gap(place, eye.iris) <= _MOST_MOVE and (grown <= _MOST_GROWTH or last):
                return self._sighted(track, eye, image, subtraction)
            place = track.iris = eye.iris
        return None

    def _is_own(self, track: _Track, eye: Eye) -> bool:
        """While an eye is shut, a curl of its lashes may be outlined in its place."""
        resized = abs(math.log(eye.iris.radius / track.iris.radius))
        if track.carrier and resized > _MOST_RESIZED:
            return False
        return not any(overlap(t.iris, eye.iris) for t in self._tracks if t is not track)

    def _outshone(self, track: _Track, image: Grey) -> Sighting | None:
        eye = follow_eye(image, track.iris)
        if eye is None:
            return None
        reading, track.carrier = self._sighted(track, eye, image).reading, None
        return Sighting(replace(reading, refusal=reading.refusal or Refusal.OUTSHONE), None)

    def _sighted(
        self, track: _Track, eye: Eye, image: Grey, subtraction: Subtraction | None = None
    ) -> Sighting:
        track.iris, track.unseen = eye.iris, 0
        reading = read_found_eye(eye, self._frame)
        if can_be_averaged(reading):
            shot = ClearShot(reading, image, subtraction)
            usable = track.carrier.reading.quality.usable if track.carrier else 0
            if reading.quality.usable >= _STILL_OPEN * usable:
                track.carrier = Carrier(image, reading)
            if subtraction and not self._kept:
                track.waiting = [*track.waiting, shot][-_MOST_WAITING:]
            elif not (self._subtracting or self._kept):
                self._shots.append(shot)
        # The lamps' glints outshine any scene, so they are read from the frame as it came.
        return Sighting(reading, read_cornea(image, eye), subtraction)


def can_be_averaged(reading: Reading) -> bool:
    """Texture that one frame's noise hides may show in the mean of several."""
    return reading.refusal in (None, Refusal.NO_TEXTURE)


def _followed_without_scene(image: Grey, subtraction: Subtraction) -> Eye | None:
    place = subtraction.iris
    rows, columns = window_around(place, _NEARBY, _NEARBY)
    nearby, here = (
        image[rows, columns].copy(),
        replace(place, x=place.x - columns.start, y=place.y - rows.start),
    )
    middle = window_around(place, _CLEARED_REACH, _CLEARED_REACH)
    cleared = subtraction.applied(image, middle)
    top, left = middle[0].start - rows.start, middle[1].start - columns.start
    nearby[top : top + cleared.shape[0], left : left + cleared.shape[1]] = cleared
    eye = follow_eye(nearby, here)
    return eye and moved(eye, columns.start, rows.start)


def _gap(one: Boundary, other: Boundary) -> float:
    """In iris radii."""
    return math.hypot(one.x - other.x, one.y - other.y, one.radius - other.radius) / other.radius
