"""One attempt at the door: many frames in, one verdict out."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from edge_iris.door.config import Config
from edge_iris.door.scanner.doorway import Doorway, View
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.lingering import Lingerers
from edge_iris.door.scanner.proof import LitStep, Outcome, prove
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Match
from edge_iris.vision.tracking.attempt import Attempt, Recogniser, commonest

NOT_RECOGNISED = "not recognised"
NOT_LIVE = "not live"

_WAIT_SECONDS = 0.8
_GONE_SECONDS = 1.0  # Longer than any blink.
_LEAST_POOR_FRAMES = 10  # Anyone seen for less only passed by, and is neither refused nor logged.
_EARLIER_STEPS = 10
# Someone out of range is guided first. After this many seconds they are searched for all the same,
# since a lens other than the one that the config describes must not shut everyone out.
_GUIDING_SECONDS = 3.0


@dataclass(frozen=True, slots=True)
class Visit:
    """`reason` says why the door must stay locked, and is empty only for a live, known eye."""

    match: Match | None
    reason: str = ""
    liveness: Outcome | None = None  # None if it was not tested.

    @property
    def admitted(self) -> Match | None:
        return None if self.reason else self.match


def attend(
    doorway: Doorway,
    recognise: Recogniser,
    config: Config,
    feedback: Feedback,
    *,
    waived: Callable[[Match], bool] = lambda match: False,
    lingerers: Lingerers | None = None,
    wait_seconds: float = _WAIT_SECONDS,
) -> Visit | None:
    """Waits for a visitor, and sees one through. None means that nobody tried."""
    seconds = config.camera.visit_seconds
    attempt = Attempt(recognise, seconds)
    with closing(doorway.watch(feedback, wait_seconds, lingerers)) as views:
        # The controller gives up a scan that takes much longer than this.
        deadline = doorway.now() + wait_seconds + 2 * seconds + 1
        earlier, troubles = _recognise(doorway, views, attempt, seconds, feedback)
        match, probe = attempt.found or (None, None)
        outcome = None
        if match and probe and config.liveness.enabled:
            reflex = config.liveness.reflex and not waived(match)
            rest = while_present(views, deadline - doorway.now())
            outcome = prove(
                doorway, rest, probe, feedback, reflex=reflex, enrolled=match.code, earlier=earlier
            )
    if match and outcome in (None, Outcome.LIVE):
        return Visit(match, liveness=outcome)
    # Once the gallery was searched, walking away must still count as a failed attempt.
    if attempt.searched:
        if lingerers:
            lingerers.failed(attempt.searched)
        reason = _distance_to_blame(doorway, [probe] if probe else attempt.searched)
        return Visit(match, reason or (NOT_LIVE if match else NOT_RECOGNISED), outcome)
    if troubles.total() < _LEAST_POOR_FRAMES:
        return None
    if lingerers:
        lingerers.failed(each.reading for each in earlier[-1].sightings if each.reading.refusal)
    return Visit(None, commonest(troubles))


def _recognise(
    doorway: Doorway, views: Iterator[View], attempt: Attempt, seconds: float, feedback: Feedback
) -> tuple[deque[LitStep], Counter[Refusal]]:
    """Runs the attempt to its end. Returns its last steps, and what was wrong with its pictures."""
    earlier: deque[LitStep] = deque(maxlen=_EARLIER_STEPS)
    troubles: Counter[Refusal] = Counter()
    guided_until = None
    for view in views:
        now = view.frame.ended
        guided_until = guided_until or now + min(_GUIDING_SECONDS, seconds / 2)
        earlier.append(LitStep.of(view))
        if view.has_eye:
            feedback.guide(doorway.advice(view.readings[0]))
            if trouble := doorway.trouble(view.readings[0]):
                troubles[trouble] += 1
        good = [shot.reading for shot in view.shots]
        if now < guided_until:
            good = [reading for reading in good if not doorway.out_of_range(reading)]
        attempt.add(now, good, has_eye=view.has_eye)
        if attempt.over:
            break
    return earlier, troubles


def _distance_to_blame(doorway: Doorway, searched: list[Reading]) -> Refusal | None:
    """A failure out of focus says nothing of who it was."""
    refusals = [doorway.out_of_range(reading) for reading in searched]
    return refusals[-1] if all(refusals) else None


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
