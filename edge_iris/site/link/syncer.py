"""Sends a site's doors what they lack, by itself, for as long as the desk has the site open."""

import threading
import time
from contextlib import suppress

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.site.changes.saving import Effect, update_after_sending
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.doors.copies import reason_to_confirm
from edge_iris.site.doors.status import DoorStatus, door_status, door_statuses, doors_behind
from edge_iris.site.history import latest_line
from edge_iris.site.link.delivery import (
    BUSY_SECONDS,
    Delivered,
    deliver,
    has_confirmed,
    waits_on_broker,
)
from edge_iris.site.link.session import SiteLink
from edge_iris.site.site import NotFoundError, Site
from edge_iris.site.store.exported import serials_after

_LOOK_SECONDS = 0.5
_QUIET_SECONDS = 1.0  # A run of changes, such as an enrolment's, makes one bundle.
_PATIENT_SECONDS = 30.0  # A longer run is sent at this interval.
_RETRY_SECONDS = 10.0
_FORM_SECONDS = 4.0  # How long whoever took access away waits for the doors. Sending goes on after.


class _GiveWayError(Exception):
    """Interrupts a round of sending between two doors, so that a new loss can go first."""


class Syncer:
    """`news` rises whenever the site or a door may look different. Close this before the site."""

    def __init__(self, site: Site) -> None:
        self.news = 0
        self._site, self._closed, self._woken = site, threading.Event(), threading.Event()
        self._asked = self._served = 0  # How many urgent changes were made, and were sent.
        self._held_back = frozenset[str]()  # The doors that the last round found busy.
        self._failure: EdgeIrisError | None = None
        self._failed_on = 0
        self.link = SiteLink(site, lambda _: self.announce())
        self._thread = threading.Thread(target=self._run, name="syncer", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._woken.set()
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

    def send_now(self, effect: Effect) -> Delivered:
        """Has a change sent at once, waits a few seconds at most, and brings `effect` up to date.

        One thread does all the sending, so the changes of several operators share their bundles.
        """
        site, link, delivered = self._site, self.link, Delivered()
        with site.reading():
            # Any bundle after these has the change, whatever colleagues have changed since.
            serials = {n: site.door(n).serial for n in (*effect.awaited, *doors_behind(site))}
            self._asked = number = self._asked + 1
        self._woken.set()

        def unconfirmed() -> list[str]:
            for removed in serials.keys() - {door.name for door in site.doors()}:
                del serials[removed]
            return [n for n, serial in serials.items() if not has_confirmed(site, n, serial)]

        def is_under_way(name: str) -> bool:
            if waits_on_broker(link, name, serials[name]):
                return link.line(name).may_answer
            return self._served < self._asked or name in self._held_back

        def is_over() -> bool:
            if self._served < number:
                return False
            with site.reading():
                return not any(map(is_under_way, unconfirmed()))

        link.wait_until(is_over, _FORM_SECONDS)
        with site.reading():
            left = unconfirmed()
            for name, serial in serials.items():
                if name not in left:
                    delivered.confirmed.append(name)
                elif is_under_way(name):
                    delivered.under_way.append(name)
                elif waits_on_broker(link, name, serial):
                    delivered.waiting.append(name)
                else:
                    delivered.unsent.append(name)
            update_after_sending(effect, site)
        return delivered

    def _run(self) -> None:
        seen = synced = None
        changed_at = settled_at = tried_at = time.monotonic()
        while not self._closed.is_set():
            self._woken.wait(_LOOK_SECONDS)
            self._woken.clear()
            with suppress(EdgeIrisError, _GiveWayError):  # `problem` reports the link's errors.
                basis, now = self._basis(), time.monotonic()
                if basis != seen:
                    seen, changed_at = basis, now
                    self.announce()
                urgent = self._served < self._asked or not all(map(self._is_busy, self._held_back))
                retry = self._failure and now - tried_at > _RETRY_SECONDS
                quiet = now - changed_at >= _QUIET_SECONDS or now - settled_at >= _PATIENT_SECONDS
                if basis == synced and not (urgent or retry):
                    settled_at = now
                elif urgent or quiet:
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
        asked, failure, made = self._asked, None, self._connections_made()

        def give_way(done: int, total: int) -> None:
            if self._closed.is_set() or (self._asked > asked and done < total):
                raise _GiveWayError

        give_way(0, 0)
        doors = self._doors_in_turn()
        busy = frozenset(filter(self._is_busy, doors))
        if is_linked(self._site):
            doors = [name for name in doors if name not in busy]
            failure = deliver(self.link, doors, wait=0, progress=give_way).problem
        if (str(failure), made) != (str(self._failure), self._failed_on):
            self._failure, self._failed_on = failure, made
            self.announce()
        self._held_back, self._served = busy, asked

    def _is_busy(self, name: str) -> bool:
        """Whether the door should be left to finish fetching a bundle that is already outdated.

        A new bundle makes a door start again. That may happen once, but if it happened at each of
        a long run of changes, none of them would reach the door.
        """
        with suppress(NotFoundError), self._site.reading():
            door, line = self._site.door(name), self.link.line(name)
            age = abs(time.time() - (door.exported_at or 0))
            if line.online and (answer := line.answer) and age < BUSY_SECONDS:
                failed, shelves = answer.stalled | answer.refused, self.link.shelves(line)
                fetching = any(shelf.labels(door.serial) - failed for shelf in shelves)
                sent = serials_after(self._site.database, door.id, door.confirmed_serial or 0, 2)
                return fetching and len(sent) > 1 and door_status(self._site, name).needs_export
        return False

    def _doors_in_turn(self) -> list[str]:
        """Losses come first, at doors that are online, and then whichever has waited longest."""

        def turn(status: DoorStatus) -> tuple[bool, bool, float]:
            online = self.link.line(status.door.name).online
            return not status.loss_pending, not online, status.door.exported_at or 0.0

        with self._site.reading():
            return [status.door.name for status in sorted(door_statuses(self._site), key=turn)]
