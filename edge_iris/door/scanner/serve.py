"""The scanner's work: keeping the gallery current, and answering each scan and job."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from queue import Empty, Queue

from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import bundle_stamps, open_installed
from edge_iris.door.ipc.messages import (
    NO_BUNDLE,
    Beat,
    BundleUnusable,
    FromScanner,
    Guidance,
    LivenessHealth,
    Loading,
    Nobody,
    Ready,
    Recognised,
    Rejected,
    Scan,
    ScanResult,
    ToScanner,
    Unwatched,
)
from edge_iris.door.ipc.requests import (
    AimRequest,
    BundleInUse,
    CaptureRequest,
    Note,
    Reply,
    ScannerJob,
)
from edge_iris.door.record_order import recording_is_wanted
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.file_visit import identify_file
from edge_iris.door.scanner.lingering import Lingerers
from edge_iris.door.scanner.proof import FAILURES_FOR_A_FAULT, Outcome, lasting_fault
from edge_iris.door.scanner.recorder import Recorder
from edge_iris.door.scanner.setup.aim import glimpses
from edge_iris.door.scanner.setup.focusing import open_in_focus
from edge_iris.door.scanner.visit import (
    NOT_RECOGNISED,
    Lookup,
    Visit,
    VisitResult,
    VisitSettings,
    attend,
)
from edge_iris.errors import EdgeIrisError, ImageError
from edge_iris.images.formats import is_video
from edge_iris.protocol.names import printable
from edge_iris.protocol.rules import Person
from edge_iris.vision.networks import warm_up
from edge_iris.vision.search import Gallery

BEAT_SECONDS = 0.2
RETRY_BUNDLE_SECONDS = 30.0

STILL_IMAGE = "liveness is enabled, and a still image cannot show that an eye is live"
VIDEO = "liveness is enabled, and a video cannot answer the door's lights"

Send = Callable[[FromScanner], None]


class Enrolled:
    """The people whom the installed bundle admits, read again whenever its file changes."""

    def __init__(self, config: Config, send: Send) -> None:
        self._config, self._send = config, send
        self._seen: object = None
        self._retry_at = 0.0
        self.usable = False
        self.gallery = Gallery.of([])
        self.owners: tuple[Person, ...] = ()
        self.lookup = Lookup.of(self.gallery, self.owners)

    def _stamps(self) -> object:
        return bundle_stamps(self._config)

    def answer(self, scan: int, eye: int) -> Recognised | Nobody:
        """A bundle that came during the scan may revoke them, so then they are scanned again."""
        return Recognised(scan, self.owners[eye]) if self._stamps() == self._seen else Nobody(scan)

    def refresh(self) -> None:
        stamps = self._stamps()
        if stamps == self._seen and (self.usable or time.monotonic() < self._retry_at):
            return
        self._seen, self._retry_at = stamps, time.monotonic() + RETRY_BUNDLE_SECONDS
        self._send(Loading())
        # The old gallery goes first: two might not fit in memory, and a newer bundle that
        # cannot be read may be the one that revokes somebody.
        self.usable, self.gallery, self.owners = False, Gallery.of([]), ()
        self.lookup = Lookup.of(self.gallery, self.owners)
        try:
            bundle = open_installed(self._config)
        except (EdgeIrisError, OSError) as error:
            self._send(BundleUnusable(printable(str(error))))
            return
        self.gallery = Gallery.from_bytes(bundle.gallery)
        self.usable, self.owners = True, bundle.owners
        self.lookup = Lookup.of(self.gallery, self.owners)
        zones = {owner.rules.time_zone for owner in self.owners if owner.rules.time_limited}
        header = bundle.header
        self._send(
            BundleInUse(
                header.serial,
                header.people,
                header.eyes,
                header.exported_at,
                tuple(sorted(zones)),
                bundle.terms.calendar,
                header.tightened_eyes,
            )
        )


def serve(
    config: Config,
    factory: Callable[[Config], Doorway] | None,
    requests: Queue[ToScanner | None],
    send: Send,
) -> None:
    """Returns when the controller has gone."""
    enrolled = Enrolled(config, send)
    enrolled.refresh()
    warm_up()  # The first visitor should not wait for loading.
    feedback = Feedback(
        beat=lambda: send(Beat()),
        guide=lambda cue: send(Guidance(cue)),
        say=lambda text: send(Note(text)),
    )
    lingerers, outcomes = Lingerers(), deque[Outcome](maxlen=FAILURES_FOR_A_FAULT)
    with _opened(config, factory) as doorway:
        send(Ready())
        while True:
            try:
                request = requests.get(timeout=BEAT_SECONDS)
            except Empty:
                enrolled.refresh()
                send(Beat())
                continue
            if request is None:
                return
            if isinstance(request, Unwatched):
                continue  # It has ended the glimpses just by coming.
            enrolled.refresh()
            if isinstance(request, AimRequest) and doorway:
                with closing(glimpses(doorway, feedback, request.seconds)) as seen:
                    for glimpse in seen:
                        send(glimpse)
                        if not requests.empty():
                            break
                send(Reply())
            elif not isinstance(request, Scan):
                send(_do_job(request, doorway, config, feedback))
            elif not requests.empty():
                continue  # The controller has given this scan up, and asked for something else.
            elif doorway is None:
                send(_judge_file(request, enrolled, config, feedback))
            else:
                settings = VisitSettings.of(config, doorway.optics)
                if recording_is_wanted(config):
                    # A replay knows of no lingering eyes, so a recorded visit ignores none.
                    recorder = Recorder(visit := Visit(settings, enrolled.lookup), doorway.now)
                    send(_answer(request, attend(doorway, visit, feedback, recorder.see), enrolled))
                    _keep(recorder, visit, enrolled, config, feedback)
                    del recorder
                else:
                    visit = Visit(settings, enrolled.lookup, lingerers)
                    send(_answer(request, attend(doorway, visit, feedback), enrolled))
                if visit.verdict and visit.verdict.liveness:
                    outcomes.append(visit.verdict.liveness)
                    if (fault := lasting_fault(outcomes)) or outcomes[-1] is Outcome.LIVE:
                        send(LivenessHealth(fault))
                del visit  # It holds some frames, and a gallery that the next bundle replaces.


def _opened(
    config: Config, factory: Callable[[Config], Doorway] | None
) -> AbstractContextManager[Doorway | None]:
    if not config.camera.can.watch:
        return nullcontext()
    return closing(open_in_focus(config, factory))


def _judge_file(
    request: Scan, enrolled: Enrolled, config: Config, feedback: Feedback
) -> ScanResult:
    if not enrolled.usable:
        return Rejected(request.scan, NO_BUNDLE)
    path = Path(os.fsdecode(request.file or b""))
    if config.liveness.enabled:
        return Rejected(request.scan, VIDEO if is_video(path) else STILL_IMAGE)
    try:
        seconds = config.camera.visit_seconds
        decision = identify_file(path, enrolled.gallery, seconds, feedback.beat).decision
    except (ImageError, OSError) as error:
        return Rejected(request.scan, printable(f"unreadable: {error}"))
    if decision.match is None:
        return Rejected(request.scan, str(decision.refusal or NOT_RECOGNISED))
    return enrolled.answer(request.scan, decision.match.index)


def _keep(
    recorder: Recorder, visit: Visit, enrolled: Enrolled, config: Config, feedback: Feedback
) -> None:
    """A recording that cannot be saved must not stop the door."""
    if visit.verdict and recording_is_wanted(config):
        try:
            recorder.save(config, enrolled.owners, feedback.beat)
        except (EdgeIrisError, OSError) as error:
            print(printable(f"The recording was not saved: {error}"), file=sys.stderr)


def _answer(request: Scan, verdict: VisitResult | None, enrolled: Enrolled) -> ScanResult:
    if verdict is None:
        return Nobody(request.scan)
    if verdict.admitted:
        return enrolled.answer(request.scan, verdict.admitted.index)
    faked = enrolled.owners[verdict.match.index] if verdict.match else None
    return Rejected(request.scan, str(verdict.reason) if enrolled.usable else NO_BUNDLE, faked)


def _do_job(job: ScannerJob, doorway: Doorway | None, config: Config, feedback: Feedback) -> Reply:
    if doorway is None:
        return Reply('This door has no camera: its [camera] source is "files".', ok=False)
    from edge_iris.door.scanner.capture import run_capture
    from edge_iris.door.scanner.setup.check import check_doorway

    try:
        if isinstance(job, CaptureRequest):
            return Reply(result=run_capture(doorway, config, job.name, feedback))
        return Reply(result=check_doorway(doorway, config, feedback))
    except (EdgeIrisError, OSError) as error:
        return Reply(printable(str(error)), ok=False)
