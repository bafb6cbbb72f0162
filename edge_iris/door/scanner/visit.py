"""One attempt at the door: many frames in, one verdict out."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from edge_iris.door.config import Config
from edge_iris.door.policy.cues import Cue
from edge_iris.door.scanner.doorway import Doorway, View
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.vision.glints import Cornea, read_cornea
from edge_iris.vision.iris_code import distance
from edge_iris.vision.liveness import Challenge, Liveness
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.search import Gallery, Match
from edge_iris.vision.template import Template
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold

NOT_RECOGNISED = "not recognised"
NOT_LIVE = "not live"

_WAIT_SECONDS = 0.8
_GONE_SECONDS = 1.0  # Longer than any blink.
_MORE_FRAMES_PER_PROBE = 2
_LEAST_POOR_FRAMES = 14  # Anyone seen for less only passed by, and is neither refused nor logged.
_BLINKING = 0.7  # Share of the recognised frame's usable iris.

Recogniser = Callable[[Template], Match | None]


@dataclass(frozen=True, slots=True)
class Visit:
    """`match` is set only for an eye that is both recognised and live; else `reason` says why."""

    match: Match | None
    reason: str = ""


def attend(doorway: Doorway, gallery: Gallery, config: Config, feedback: Feedback) -> Visit | None:
    """Waits about a second for a visitor, and sees one through. None means that nobody tried."""
    limit = threshold(max(len(gallery), 1))
    return attempt(doorway, lambda probe: gallery.search(probe, limit), config, feedback)


def attempt(
    doorway: Doorway,
    recognise: Recogniser,
    config: Config,
    feedback: Feedback,
    wait_seconds: float = _WAIT_SECONDS,
) -> Visit | None:
    seconds = config.camera.visit_seconds
    with closing(doorway.watch(feedback, wait_seconds)) as views:
        search = _Search(recognise)
        for view in while_present(views, seconds):
            if view.has_eye:
                feedback.guide(doorway.advice(view.readings[0]))
            if found := search.consider(view):
                match, probe = found
                rest = while_present(chain([view], views), seconds)
                if config.liveness.enabled and not is_live(rest, probe, feedback):
                    return Visit(None, NOT_LIVE)
                return Visit(match)
            if search.probes == PROBES_PER_ATTEMPT:
                break
    # Once the gallery was searched, walking away must still count as a failed attempt.
    if search.probes:
        return Visit(None, NOT_RECOGNISED)
    if search.refusals.total() >= _LEAST_POOR_FRAMES:
        return Visit(None, search.refusals.most_common(1)[0][0])
    return None


def while_present(views: Iterator[View], seconds: float) -> Iterator[View]:
    """The views until the person has gone, or for so many seconds from the first."""
    first = last_seen = None
    for view in views:
        now = view.frame.ended
        if first is None or last_seen is None:
            first = last_seen = now
        if view.has_eye:
            last_seen = now
        if now - first > seconds or now - last_seen > _GONE_SECONDS:
            return
        yield view


def is_live(views: Iterator[View], probe: Reading, feedback: Feedback) -> bool:
    """Whether the glint follows the lamps on the very eye that `probe` shows."""
    challenge = Challenge()
    for view in views:
        feedback.guide(Cue.HOLD_STILL)
        challenge = challenge.after(view.lamp, cornea_of(probe, view))
        if challenge.liveness is not Liveness.UNDECIDED:
            break
    return challenge.liveness is Liveness.LIVE


def cornea_of(probe: Reading, view: View) -> Cornea | None:
    """One particular eye's cornea. Each frame must match it anew, so a swap gains nothing."""
    for reading in view.readings:
        if readings_match(probe, reading) and not _is_blinking(reading, probe):
            return read_cornea(view.frame.image, reading.eye)
    return None


def _is_blinking(reading: Reading, probe: Reading) -> bool:
    """Skin between the lashes of a falling lid would pass for glints."""
    return reading.quality.usable < _BLINKING * probe.quality.usable


def readings_match(one: Reading, other: Reading) -> bool:
    return distance(one.template.code, other.template.code) <= threshold(1)


class _Search:
    """Spends an attempt's few gallery searches: on the first good frame, then on the best since.

    Each wait is longer than the last, so that someone slow to settle still has searches left.
    """

    def __init__(self, recognise: Recogniser) -> None:
        self._recognise = recognise
        self._waiting: list[list[Reading]] = []
        self._frames = 0  # Since the last search.
        self.probes = 0
        self.refusals: Counter[str] = Counter()

    def consider(self, view: View) -> tuple[Match, Reading] | None:
        if view.good:
            self._waiting.append(view.good)
        elif view.has_eye:
            self.refusals[str(view.readings[0].refusal)] += 1
        self._frames += 1
        if not self._waiting or self._frames < _MORE_FRAMES_PER_PROBE * self.probes:
            return None
        best = max(self._waiting, key=lambda readings: readings[0].score)
        self._waiting, self._frames = [], 0
        # Both eyes of the frame are tried, since only one of them may be enrolled.
        for reading in best[: PROBES_PER_ATTEMPT - self.probes]:
            self.probes += 1
            if match := self._recognise(reading.template):
                return match, reading
        return None
