"""Keeps a site's doors in step with it, unasked, for as long as a program has the site open."""

import threading
import time
from contextlib import suppress

from edge_iris.errors import EdgeIrisError
from edge_iris.site.changes.saving import Effect
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.history import latest_line
from edge_iris.site.link.delivery import Delivered, deliver, send_losses
from edge_iris.site.link.session import SiteLink
from edge_iris.site.site import Progress, Site

_LOOK_SECONDS = 0.5
_QUIET_SECONDS = 1.0  # A run of changes, such as an enrolment's, makes one bundle.
_PATIENT_SECONDS = 30.0  # Unless it goes on for longer than this.
_RETRY_SECONDS = 10.0


class _GiveWayError(Exception):
    """Ends a round between two doors."""


class Syncer:
    """`news` rises whenever the site or a door may look different. Close this before the site."""

    def __init__(self, site: Site) -> None:
        self.news = 0
        self._site, self._closed, self._urgent = site, threading.Event(), threading.Lock()
        self._failure: EdgeIrisError | None = None
        self.link = SiteLink(site, lambda _: self.announce())
        self._thread = threading.Thread(target=self._run, name="syncer", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self.link.close()
        self._thread.join()

    def announce(self) -> None:
        self.news += 1

    @property
    def problem(self) -> EdgeIrisError | None:
        """Why changes do not reach the broker."""
        if not self._thread.is_alive():
            return EdgeIrisError("Syncing has failed, and the terminal has the details.")
        return EdgeIrisError(self.link.problem) if self.link.problem else self._failure

    def send_losses(self, effect: Effect, progress: Progress | None = None) -> Delivered:
        """Ahead of whatever else waits to be sent."""
        with self._urgent:
            return send_losses(self.link, effect, progress=progress)

    def _run(self) -> None:
        seen = synced = None
        changed_at = settled_at = tried_at = time.monotonic()
        while not self._closed.wait(_LOOK_SECONDS):
            with suppress(EdgeIrisError, _GiveWayError):  # The link's `problem` tells of the first.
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
        """Differs whenever a door, or the broker, may have come to lack something."""
        link = self.link
        with self._site.reading():
            lines = [link.line(door.name) for door in self._site.doors()]
            doors = [(line.online, line.answer and line.answer.stalled) for line in lines]
            connection = link.connection
            return latest_line(self._site), doors, link.problem, connection and connection.made

    def _sync(self) -> None:
        self._give_way()
        failure = None
        if is_linked(self._site):
            failure = deliver(self.link, wait=0, progress=lambda *_: self._give_way()).problem
        if str(failure) != str(self._failure):
            self._failure = failure
            self.announce()

    def _give_way(self) -> None:
        if self._closed.is_set() or self._urgent.locked():
            raise _GiveWayError
