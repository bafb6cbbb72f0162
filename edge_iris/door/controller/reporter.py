"""Stamps the controller's events, and keeps the list of what is wrong just now."""

import time
from dataclasses import dataclass

from edge_iris.door.clock import ClockWatch
from edge_iris.door.controller.delivery import Delivery
from edge_iris.door.events import Event, Kind


@dataclass(frozen=True, slots=True)
class Health:
    """A helper thread's word on its part: what is wrong, or None."""

    part: str
    fault: str | None


class Reporter:
    def __init__(self, delivery: Delivery, clock: ClockWatch) -> None:
        self._delivery, self._clock = delivery, clock
        self.faults: dict[str, str] = {}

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
        self._delivery.send(Event(str(event), at, person, reason, image, unix, trusted, person_id))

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
