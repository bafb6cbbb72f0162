"""An administrator's aim, capture or check, which borrows the scanner: one at a time."""

import time

from edge_iris.door.controller.reporter import Reporter
from edge_iris.door.controller.supervisor import Supervisor
from edge_iris.door.cues import Cue, CuePlayer
from edge_iris.door.events import Kind
from edge_iris.door.ipc.glimpse import Glimpse
from edge_iris.door.ipc.messages import Unwatched
from edge_iris.door.ipc.requests import AimRequest, CaptureRequest, Note, Reply
from edge_iris.door.ipc.socket import Call


class ScannerJobs:
    def __init__(self, reporter: Reporter, cues: CuePlayer) -> None:
        self._reporter, self._cues = reporter, cues
        self.current: Call | None = None

    def refusal(self, scanner_ready: bool) -> str | None:
        if self.current:
            return "The camera is busy with another aim, capture or check."
        if scanner_ready:
            return None
        faults = self._reporter.faults
        starting = "The camera is still starting. Try again."
        return faults.get("camera") or faults.get("scanner") or starting

    def pass_on(self, progress: Note | Glimpse, scanner: Supervisor) -> None:
        if (call := self.current) is None:
            return
        if isinstance(progress, Note):
            call.answers.put(progress)
        elif call.hung_up.is_set():
            scanner.send(Unwatched())
        elif call.answers.empty():  # Otherwise a stalled terminal would fill the memory.
            call.answers.put(progress)

    def end(self, reply: Reply) -> None:
        if self.current is None:
            return
        call, self.current = self.current, None
        outcome = "done" if reply.ok else f"failed: {reply.text}"
        if isinstance(call.request, CaptureRequest):
            by = call.request.by and f" (administrator {call.request.by})"
            self._reporter.report(Kind.CAPTURE, f"{outcome}{by}", call.request.name)
            self._cues.play(Cue.DONE if reply.ok else Cue.FAILED, time.monotonic())
        else:
            aimed = isinstance(call.request, AimRequest)
            self._reporter.report(Kind.AIM if aimed else Kind.CHECK, outcome)
        call.answers.put(reply)
