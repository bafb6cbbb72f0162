"""Carries events from the tick to the log and the listener, either of which may stall or fail."""

import itertools
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from edge_iris.door import audit
from edge_iris.door.config import Config
from edge_iris.door.events import Event, Kind
from edge_iris.door.stored import Flag

MAX_WAITING = 10_000
BUSY_WAITING = 1_000
WRITE_EVERY_SECONDS = 0.25  # Events in a rush share one write, which spares the SD card.
RETRY_SECONDS = 2.0
NOT_CLOSED = "the daemon ended before it could close its log, so its last events may be missing"


class Outbox:
    """A queue that never makes its writer wait. When full it loses events as the log does."""

    def __init__(self) -> None:
        self._minor: deque[tuple[int, Event]] = deque()
        self._vital: deque[tuple[int, Event]] = deque()
        self._places = itertools.count()
        self._changed = threading.Condition()
        self.closed = threading.Event()
        self.lost = 0

    def __len__(self) -> int:
        return len(self._minor) + len(self._vital)

    def put(self, event: Event) -> None:
        with self._changed:
            if len(self) == MAX_WAITING:
                (self._minor or self._vital).popleft()
                self.lost += 1
            queue = self._vital if event.event in audit.DROPPED_LAST else self._minor
            queue.append((next(self._places), event))
            self._changed.notify()

    def peek(self) -> list[tuple[int, Event]]:
        """Waits for events and returns them numbered. It returns none only once it is closed."""
        with self._changed:
            self._changed.wait_for(lambda: len(self) or self.closed.is_set())
            waiting = [*self._minor, *self._vital]
        return sorted(waiting)

    def done(self, delivered: list[tuple[int, Event]], reported: int = 0) -> None:
        """Forgets the events of a `peek`, and the losses that were reported with them."""
        with self._changed:
            before = len(self)
            for queue in (self._minor, self._vital):
                while queue and queue[0][0] <= delivered[-1][0]:
                    queue.popleft()
            # An event that was pushed out while it was being delivered was not lost.
            self.lost -= reported + len(delivered) - (before - len(self))

    def close(self) -> None:
        with self._changed:
            self.closed.set()
            self._changed.notify()


class EventOutput:
    """`on_fault` hears what is wrong with the log or the listener, and None once all is well."""

    def __init__(
        self,
        config: Config,
        on_event: Callable[[Event], None],
        on_fault: Callable[[str, str | None], None],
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

    def send(self, event: Event) -> None:
        self._to_listener.put(event)
        if event.event != Kind.GUIDANCE:
            self._to_log.put(event)

    def close(self, patience: float | None) -> bool:
        """Waits `patience` seconds each for the log and listener. Returns whether both finished."""
        self._to_listener.close()
        self._to_log.close()
        for thread in self._threads:
            thread.join(patience)
        return not any(thread.is_alive() for thread in self._threads)

    def _tell(self) -> None:
        while waiting := self._to_listener.peek():
            for _, event in waiting:
                try:
                    self._on_event(event)
                except OSError:
                    pass  # Whoever read the output has gone; the door carries on.
                except BaseException as error:
                    self._on_fault("listener", f"It raised {type(error).__name__}.")
            self._to_listener.done(waiting)

    def _write_log(self) -> None:
        outbox, sound = self._to_log, False
        # Events that wait in memory die with the daemon. This flag tells the next one so.
        log_open = Flag(self._config, "log-open")
        left_open, flagged = log_open.read() is not None, False
        while waiting := outbox.peek():
            last_try, lost = outbox.closed.is_set(), outbox.lost
            with suppress(OSError):
                flagged = flagged or log_open.set()
            events = [event for _, event in waiting]
            reasons = [NOT_CLOSED] if left_open and not sound else []
            reasons += [f"{lost:,} events could not be written"] if lost else []
            try:
                self._append([*(audit.gap(events[0], why) for why in reasons), *events], not sound)
            except audit.LogError as error:
                self._on_fault("log", str(error))
                if last_try:
                    return
                outbox.closed.wait(RETRY_SECONDS)
            else:
                self._on_fault("log", None)
                outbox.done(waiting, lost)
                sound = True
                outbox.closed.wait(WRITE_EVERY_SECONDS)
        if sound:
            with suppress(OSError):
                log_open.clear()

    def _append(self, events: list[Event], verify: bool) -> None:
        path = self._config.log_file
        try:
            audit.record(self._config, events, verify=verify)
        except audit.DamagedLog:
            kept = audit.set_log_aside(path).name
            self._on_fault(
                "log", f"The log was damaged. It is kept as {kept}, and a new one begun."
            )
            gap = audit.gap(events[0], "the log before this was damaged")
            audit.append(path, [gap, *events], self._config.log.max_events)
