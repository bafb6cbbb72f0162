"""One eye enrolled in memory and others tried against it, as a door with that one eye would."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import compress

from edge_iris.enrollment.objections import EYES_IN_TURN, SEVERAL_PEOPLE
from edge_iris.enrollment.pictures import Picture
from edge_iris.enrollment.unpacking import unpacked
from edge_iris.enrollment.viewfinder import Glance, Viewfinder
from edge_iris.errors import ImageError
from edge_iris.images.formats import is_video
from edge_iris.images.pictures import decode_image
from edge_iris.images.videos import frames
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.matching.same_eye import matches
from edge_iris.vision.pipeline import Reading, read_eyes
from edge_iris.vision.search import Gallery
from edge_iris.vision.segmentation.locate import overlap
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold
from edge_iris.vision.tracking.attempt import Attempt, recogniser
from edge_iris.vision.tracking.guided_capture import GuidedCapture
from edge_iris.vision.tracking.portraits import Portraits


class Aim(StrEnum):
    """What the camera's frames are for."""

    LOOK = "look"
    ENROL = "enrol"
    TRY = "try"


@dataclass(frozen=True, slots=True)
class Tried:
    """`distance` is the least of the attempt's searches."""

    same_eye: bool
    distance: float
    threshold: float


@dataclass(frozen=True, slots=True)
class Shown:
    """What became of a frame or a file. `reading` is the eye in `glance` that counted."""

    glance: Glance
    reading: Reading | None
    enrolled: int = 0  # Images.
    tried: Tried | None = None


class Tryout:
    """Each try is asked for, and is one attempt: a camera left running gets no more searches."""

    def __init__(self) -> None:
        self.aim = Aim.LOOK
        self._capture = _one_eye()
        self._gallery: Gallery | None = None
        self._attempt: Attempt | None = None
        self._last_good: Shown | None = None

    @property
    def has_eye(self) -> bool:
        return self._gallery is not None

    @property
    def portraits(self) -> Portraits:
        [eye] = self._capture.eyes.values()
        return eye

    def begin(self, aim: Aim) -> None:
        self.aim = aim if self._gallery or aim is Aim.ENROL else Aim.LOOK
        self._capture, self._last_good = _one_eye(), None
        self._attempt = Attempt(recogniser(self._gallery)) if self._gallery else None

    def forget(self) -> None:
        self._gallery = None
        self.begin(Aim.LOOK)

    def see(self, glance: Glance) -> Shown:
        """A try may end after its eye has gone, so its result comes with the last good frame."""
        shown = Shown(glance, self._followed(glance.readings))
        if shown.reading and not shown.reading.refusal:
            self._last_good = shown
        if self.aim is Aim.ENROL and shown.reading:
            self._capture.see(glance.seconds, [shown.reading], glance.shots)
            if self._capture.passed:
                return self._enrol(shown, [each.reading for each in self.portraits.kept])
        if self.aim is Aim.TRY and self._attempt:
            glance.add_to(self._attempt)
            if self._attempt.over:
                return self._end(self._attempt, shown)
        return shown

    def read_file(self, name: str, data: bytes) -> Shown:
        """Enrols the file's eye, or tries it if one is enrolled."""
        self.begin(Aim.TRY)
        try:
            if self._attempt and is_video(name):
                return self._try_video(self._attempt, name, data)
            return self._read_stills(_stills_in(name, data))
        finally:
            self.begin(Aim.LOOK)

    def _read_stills(self, stills: Iterable[Glance]) -> Shown:
        seen = [Shown(still, reading) for still in stills for reading in (*still.readings, None)]
        seen.sort(key=_merit, reverse=True)
        good = [each for each in seen if each.reading and not each.reading.refusal]
        readings = [each.reading for each in good if each.reading]
        if not readings:
            return seen[0]
        if self._gallery is None:
            same = matches(readings[0].code, (each.code for each in readings))
            return self._enrol(good[0], list(compress(readings, same)))
        probes, recognise = readings[:PROBES_PER_ATTEMPT], recogniser(self._gallery)
        found = next((n for n, probe in enumerate(probes) if recognise(probe.template)), None)
        tried = self._tried(probes if found is None else [probes[found]], found is not None)
        return Shown(good[found or 0].glance, probes[found or 0], tried=tried)

    def _try_video(self, attempt: Attempt, name: str, data: bytes) -> Shown:
        viewfinder, best = Viewfinder(), None
        for frame in frames(data, name):
            shown = self.see(viewfinder.see(frame.seconds, frame.pixels))
            if shown.tried:
                return shown
            best = max(best or shown, shown, key=_merit)
            if attempt.over:
                return best
        assert best  # A video with no frame raises.
        attempt.finish()
        return self._end(attempt, best)

    def _followed(self, readings: Sequence[Reading]) -> Reading | None:
        """Where two good eyes are in view, this keeps to the same one."""
        last = self._last_good and self._last_good.reading
        again = (r for r in readings if last and overlap(r.eye.iris, last.eye.iris))
        return next((r for r in again if not r.refusal), readings[0] if readings else None)

    def _enrol(self, shown: Shown, readings: Sequence[Reading]) -> Shown:
        self._gallery = Gallery.of([fuse([each.template for each in readings])])
        self.begin(Aim.LOOK)
        return Shown(shown.glance, shown.reading, enrolled=len(readings))

    def _end(self, attempt: Attempt, last: Shown) -> Shown:
        shown = self._last_good or last
        self.begin(Aim.LOOK)
        if not attempt.searched:
            return last
        if attempt.found is None:
            return Shown(shown.glance, shown.reading, tried=self._tried(attempt.searched, False))
        iris = attempt.found[1].eye.iris
        matched = next((r for r in shown.glance.readings if overlap(r.eye.iris, iris)), None)
        tried = self._tried(attempt.searched, True)
        return Shown(shown.glance, matched or shown.reading, tried=tried)

    def _tried(self, probes: Sequence[Reading], matched: bool) -> Tried:
        assert self._gallery
        nearest = min(self._gallery.distances(each.code)[0] for each in probes)
        return Tried(matched, float(nearest), threshold(len(self._gallery)))


def _one_eye() -> GuidedCapture:
    """It makes no fresh try of its own, because the user asks for each try."""
    return GuidedCapture(["left"], fresh_tries=0)


def _stills_in(name: str, data: bytes) -> Iterable[Glance]:
    """The stills that `enroll` would take from the file, or an eyeless video's first frame."""
    [pictures] = unpacked([Picture(name, partial(bytes, data))])
    for picture in [each for each in pictures if not each.doubt] or pictures[:1]:
        if picture.doubt in (EYES_IN_TURN, SEVERAL_PEOPLE):
            raise ImageError(f"{name} shows different eyes in turn. Film one eye at a time.")
        if is_video(name) and not picture.part:
            image = next(frames(data, name)).pixels
        else:
            image = decode_image(picture.read(), picture.file_name)
        yield Glance(0.0, image, read_eyes(image))


def _merit(shown: Shown) -> tuple[bool, bool, float]:
    reading = shown.reading
    return (True, not reading.refusal, reading.score) if reading else (False, False, 0.0)
