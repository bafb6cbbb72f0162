"""Sends a site's doors what they lack, by itself, for as long as the desk has the site open."""

import threading
import time
from contextlib import suppress

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.site.changes.saving import Effect
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.doors.copies import reason_to_confirm
from edge_iris.site.doors.status import doors_behind
from edge_iris.site.history import latest_line
from edge_iris.site.link.delivery import Delivered, deliver, send_change
from edge_iris.site.link.session import SiteLink
from edge_iris.site.site import Progress, Site

_LOOK_SECONDS = 0.5
_QUIET_SECONDS = 1.0  # A run of changes, such as an enrolment's, makes one bundle.
_PATIENT_SECONDS = 30.0  # A longer run is sent at this interval.
_RETRY_SECONDS = 10.0


class _GiveWayError(Exception):
    """Interrupts a round of sending, between one door and the next."""


class Syncer:
    """`news` rises whenever the site or a door may look different. Close this before the site."""

    def __init__(self, site: Site) -> None:
        self.news = 0
        self._site, self._closed, self._urgent = site, threading.Event(), threading.Lock()
        self._failure: EdgeIrisError | None = None
        self._failed_on = 0
        self.link = SiteLink(site, lambda _: self.announce())
        self._thread = threading.Thread(target=self._run, name="syncer", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        # A change of the last second has not been sent yet.
        connected = self.link.connection and self.link.connection.connected
        with suppress(EdgeIrisError):
            if connected and (behind := doors_behind(self._site)):
                deliver(self.link, behind, wait=0)
        self.link.close()

    def announce(self) -> None:
        self.news += 1

    @property
    def problem(self) -> EdgeIrisError | None:
        """Why changes do not reach the broker."""
        if not self._thread.is_alive():
            return EdgeIrisError("Syncing has failed, and the terminal has the details.")
        if reason := reason_to_confirm(self._site):
            return EdgeIrisError(reason, Remedy(Step.CONFIRM))
        if self.link.problem:
            return EdgeIrisError(self.link.problem)
        # A failure on an earlier connection says nothing of this one.
        return self._failure if self._failed_on == self._connections_made() else None

    def send_now(self, effect: Effect, progress: Progress | None = None) -> Delivered:
        """Sends a change at once. A round that is under way gives way to it."""
        with self._urgent:
            return send_change(self.link, effect, progress)

    def _run(self) -> None:
        seen = synced = None
        changed_at = settled_at = tried_at = time.monotonic()
        while not self._closed.wait(_LOOK_SECONDS):
            with suppress(EdgeIrisError, _GiveWayError):  # `problem` reports the link's errors.
                basis, now = self._basis(), time.monotonic()
                if basis != seen:
                    seen, changed_at = basis, now
                    self.announce()
                if basis == synced and not (self._failure and now - tried_at > _RETRY_SECONDS):
                    settled_at = now
                elif now - changed_at >= _QUIET_SECONDS or now - settled_at >= _PATIENT_SECONDS:
                    self._sync()
                    synced, settled_at, tried_at = basis, time.monotonic(), time.monotonic()

    def _basis(self) -> object:
        """A value that changes whenever a door or the broker may have come to lack a bundle."""
        link = self.link
        with self._site.reading():
            doors = [
                (
                    (line := link.line(door.name)).online,
                    line.may_answer,
                    line.answer and line.answer.stalled,
                    [shelf.labels(door.serial) for shelf in link.shelves(line)],
                )
                for door in self._site.doors()
            ]
            return latest_line(self._site), doors, link.problem, self._connections_made()

    def _connections_made(self) -> int:
        return connection.made if (connection := self.link.connection) else 0

    def _sync(self) -> None:
        self._give_way()
        failure, made = None, self._connections_made()
        if is_linked(self._site):
            failure = deliver(self.link, wait=0, progress=lambda *_: self._give_way()).problem
        if (str(failure), made) != (str(self._failure), self._failed_on):
            self._failure, self._failed_on = failure, made
            self.announce()

    def _give_way(self) -> None:
        if self._closed.is_set() or self._urgent.locked():
            raise _GiveWayError
