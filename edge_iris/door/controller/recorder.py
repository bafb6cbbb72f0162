"""Carries events from the tick to the log and the listener, either of which may stall or fail."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from edge_iris.door import audit
from edge_iris.door.config import Config
from edge_iris.door.events import Event, Kind

MAX_WAITING = 10_000
BUSY_WAITING = 1_000
WRITE_EVERY_SECONDS = 0.25  # Events in a rush share one write, which spares the SD card.
RETRY_SECONDS = 2.0


class Outbox:
    """A queue that never makes its writer wait. When it is full, the oldest event is lost."""

    def __init__(self) -> None:
        self._events: deque[Event] = deque()
        self._changed = threading.Condition()
        self.closed = threading.Event()
        self.lost = 0

    def __len__(self) -> int:
        return len(self._events)

    def put(self, event: Event) -> None:
        with self._changed:
            if len(self._events) == MAX_WAITING:
                self._events.popleft()
                self.lost += 1
            self._events.append(event)
            self._changed.notify()

    def take(self, wait: bool = True) -> list[Event]:
        """Everything that waits. With `wait`, that is nothing only once the outbox is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._events or self.closed.is_set() or not wait)
            events, self._events = self._events, deque()
        return list(events)

    def close(self) -> None:
        with self._changed:
            self.closed.set()
            self._changed.notify()


class Recorder:
    """`on_fault` hears why the log cannot be written, and None once it can."""

    def __init__(
        self,
        config: Config,
        on_event: Callable[[Event], None],
        on_fault: Callable[[str | None], None],
    ) -> None:
        self._config, self._on_event, self._on_fault = config, on_event, on_fault
        self._to_listener, self._to_log = Outbox(), Outbox()
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._write_log, self._tell)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def behind(self) -> bool:
        return len(self._to_listener) >= BUSY_WAITING

    def record(self, event: Event) -> None:
        self._to_listener.put(event)
        if event.event != Kind.GUIDANCE:
            self._to_log.put(event)

    def close(self, patience: float | None) -> bool:
        """Gives the log and the listener so many seconds each, and says if both have everything."""
        self._to_listener.close()
        self._to_log.close()
        for thread in self._threads:
            thread.join(patience)
        return not any(thread.is_alive() for thread in self._threads)

    def _tell(self) -> None:
        while events := self._to_listener.take():
            for event in events:
                with suppress(OSError):  # Whoever read the output has gone; the door carries on.
                    self._on_event(event)

    def _write_log(self) -> None:
        outbox = self._to_log
        unwritten: list[Event] = []
        sound, dropped, admitted = False, 0, 0
        while unwritten := unwritten + outbox.take(wait=not unwritten):
            last_try = outbox.closed.is_set()
            dropped += max(len(unwritten) - MAX_WAITING, 0)
            unwritten = unwritten[-MAX_WAITING:]
            lost = dropped + outbox.lost - admitted
            gap = [_fault(unwritten[0], f"{lost} events were lost here")] if lost else []
            try:
                self._append(gap + unwritten, verify=not sound)
            except audit.LogError as error:
                self._on_fault(str(error))
                if last_try:
                    return
                outbox.closed.wait(RETRY_SECONDS)
            else:
                self._on_fault(None)
                unwritten, sound, admitted = [], True, admitted + lost
                outbox.closed.wait(WRITE_EVERY_SECONDS)

    def _append(self, events: list[Event], verify: bool) -> None:
        path, limit = self._config.log_file, self._config.log.max_events
        try:
            audit.append(path, events, limit, verify=verify)
        except audit.DamagedLog:
            kept = audit.set_aside(path)
            self._on_fault(f"The log was damaged. It is kept as {kept.name}, and a new one begun.")
            audit.append(path, events, limit)


def _fault(near: Event, reason: str) -> Event:
    return replace(near, event=Kind.FAULT, person=None, reason=f"log: {reason}", image=None)
