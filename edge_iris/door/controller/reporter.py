"""Stamps the controller's events, and keeps the list of what is wrong just now."""

import time
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.door.clock import ClockWatch
from edge_iris.door.controller.event_output import EventOutput
from edge_iris.door.events import Event, Kind
from edge_iris.door.ipc.requests import Reply, Reported
from edge_iris.door.ipc.socket import Call
from edge_iris.protocol.names import printable

MAX_UNREAD = 1_000


@dataclass(frozen=True, slots=True)
class Health:
    """What a helper thread finds wrong with its part of the door. None means that all is well."""

    part: str
    fault: str | None


class Reporter:
    def __init__(self, output: EventOutput, clock: ClockWatch) -> None:
        self._output, self._clock = output, clock
        self.faults: dict[str, str] = {}
        self.followers: list[Call] = []

    def report(
        self,
        event: str,
        reason: str | None = None,
        person: str | None = None,
        image: str | None = None,
        person_id: int | None = None,
    ) -> None:
        trusted = self._clock.trusted_time() is not None
        at, unix = time.monotonic(), time.time()
        stamped = Event(str(event), at, person, reason, image, unix, trusted, person_id)
        self._output.send(stamped)
        self.followers = [call for call in self.followers if _tell(call, stamped)]

    def health(self, part: str, fault: str | None) -> None:
        """Reports changes only, so that a lasting fault cannot fill the log."""
        if fault == self.faults.get(part):
            return
        if fault is None:
            del self.faults[part]
            self.report(Kind.RECOVERED, str(part))
        else:
            self.faults[str(part)] = fault
            self.report(Kind.FAULT, f"{part}: {fault}")


def _tell(follower: Call, event: Event) -> bool:
    """Passes an event to a command that follows them. Returns whether that is still listening."""
    if follower.hung_up.is_set():
        return False
    if follower.answers.qsize() >= MAX_UNREAD:
        follower.answers.put(Reply("Events came faster than they were read.", ok=False))
        return False
    # A file's name need not be Unicode.
    image, reason = (text and printable(text) for text in (event.image, event.reason))
    follower.answers.put(Reported(replace(event, image=image, reason=reason)))
    if event.event == Kind.STOPPED:
        follower.answers.put(Reply())
    return True
