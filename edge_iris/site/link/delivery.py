"""Sending doors the bundles that they lack, and waiting for their receipts."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from edge_iris.errors import EdgeIrisError, Remedy
from edge_iris.protocol.link.mqtt import BrokerError
from edge_iris.site.changes.saving import Effect, update_after_sending
from edge_iris.site.doors.broker import use_broker
from edge_iris.site.doors.export import export_again, export_bundle
from edge_iris.site.doors.status import DoorState, door_status
from edge_iris.site.link.home_assistant import clear_home_topics
from edge_iris.site.link.line import DoorLine
from edge_iris.site.link.session import SiteLink
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Progress

_BUSY_SECONDS = 60.0  # For one that is there to fetch and install.
_MOST_SENDS = 3  # A door's receipt can call for a second bundle, as after a restore.


@dataclass(slots=True)
class Delivered:
    """Each door is in one of the first three lists. A door finds a `waiting` bundle on the broker.

    Those `cut_off` also went silent with more to send. `problem` is why the broker could not be
    used, or nothing could be exported.
    """

    confirmed: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    unsent: list[str] = field(default_factory=list)
    cut_off: list[str] = field(default_factory=list)
    warnings: list[tuple[str, Remedy | None]] = field(default_factory=list)
    problem: EdgeIrisError | None = None


def send_losses(
    link: SiteLink, effect: Effect, *, wait: float | None = None, progress: Progress | None = None
) -> Delivered:
    """Send a saved change to its `urgent` doors, and bring `effect` up to date."""
    delivered = deliver(link, effect.urgent, wait=wait, progress=progress)
    update_after_sending(effect, link.site)
    return delivered


def end_link(link: SiteLink) -> Delivered:
    """The doors' last bundles over the link tell them to leave it."""
    use_broker(link.site, None)
    delivered = deliver(link)
    link.leave_former_brokers(None)
    return delivered


def deliver(
    link: SiteLink,
    doors: Collection[str] | None = None,
    *,
    wait: float | None = None,
    collect: bool = False,
    progress: Progress | None = None,
) -> Delivered:
    """Send these doors, or all, what they lack. Call it outside any transaction.

    Then wait for their receipts: `wait` seconds or, with None, only for doors that answer. With
    `collect`, also go on until those have sent all that they have.
    """
    every = [door.name for door in link.site.doors()]
    round_ = _Round(link, [name for name in every if doors is None or name in doors], progress)
    while True:
        try:
            link.require_broker()
            round_.send_what_lacks()
            round_.delivered.problem = None
        except EdgeIrisError as error:
            round_.delivered.problem = error
            waited = time.monotonic() - round_.began
            if not isinstance(error, BrokerError) or waited >= (wait or 0):
                break
        if not (round_.delivered.problem or round_.goes_on(wait, collect)):
            break
        time.sleep(0.05)
    with suppress(BrokerError):
        clear_home_topics(link)
    return round_.outcome(collect)


class _Round:
    def __init__(self, link: SiteLink, doors: list[str], progress: Progress | None) -> None:
        self._link, self._site, self._progress = link, link.site, progress
        self._lines = [link.line(name) for name in doors]
        self.began = self._last_sent = time.monotonic()
        self._sends: Counter[str] = Counter()
        self._judged: dict[str, tuple[DoorRecord, bool]] = {}
        self.delivered = Delivered()
        for line in self._lines:
            link.ask(line)

    def send_what_lacks(self) -> None:
        for done, line in enumerate(self._lines, 1):
            self._serve(line)
            if self._progress:
                self._progress(done, len(self._lines))
        self._progress = None
        for shelf in self._link.shelves(None):  # A stolen door is to find nothing there.
            shelf.survey()
            shelf.clear(below=1)

    def goes_on(self, wait: float | None, collect: bool) -> bool:
        now = time.monotonic()
        for line in self._lines:
            heard = line.online and line.heard_at >= self.began
            if collect and heard and line.has_more:
                return True
            settled = self._is_confirmed(line.door) or (heard and self._is_hopeless(line))
            settled &= not (collect and line.has_more)
            if settled and (heard or not collect):
                continue
            in_time = now - self._last_sent < _BUSY_SECONDS
            if wait is not None:
                in_time = now - self.began < wait
            if in_time and (line.may_answer or (wait is not None and not settled)):
                return True
        return False

    def outcome(self, collect: bool) -> Delivered:
        delivered = self.delivered
        if self._link.problem and not delivered.problem:  # Only a former broker was there.
            delivered.warnings.append((self._link.problem, None))
        for line in self._lines:
            name, shelves = line.door, self._link.shelves(line)
            status = door_status(self._site, name)
            if collect and line.has_more and not line.online:
                delivered.cut_off.append(name)
            if status.state == DoorState.UP_TO_DATE:
                delivered.confirmed.append(name)
            elif not status.needs_export and any(s.labels(status.door.serial) for s in shelves):
                delivered.waiting.append(name)
            else:
                delivered.unsent.append(name)
        return delivered

    def _serve(self, line: DoorLine) -> None:
        name, shelves = line.door, list(self._link.shelves(line))
        for shelf in shelves:
            shelf.survey()
        stalled = line.answer.stalled if line.answer else frozenset()
        serial, outdated = self._site.door(name).serial, self._needs_export(name)
        lacking = [s for s in shelves if outdated or not s.labels(serial) - stalled]
        if lacking and not self._is_confirmed(name):
            if self._sends[name] >= _MOST_SENDS:
                return
            export = None if outdated else export_again(self._site, name)
            export = export or export_bundle(self._site, name)
            for shelf in lacking:
                shelf.put(serial := export.serial, export.bundle)
            self._sends[name] += 1
            self._last_sent = time.monotonic()
            warnings = self.delivered.warnings
            warnings += [warning for warning in export.warnings if warning not in warnings]
            self._link.ask(line)
        for shelf in shelves:
            shelf.clear(below=serial, stalled=stalled)

    def _needs_export(self, name: str) -> bool:
        # Each receipt makes the site work everything out anew, which only that door needs.
        door = self._site.door(name)
        if name not in self._judged or self._judged[name][0] != door:
            status = door_status(self._site, name)
            self._judged[name] = status.door, status.needs_export
        return self._judged[name][1]

    def _is_confirmed(self, name: str) -> bool:
        door = self._site.door(name)
        held = {receipt.holds for receipt in door.receipts}
        return held == {door.serial} and not self._needs_export(name)

    def _is_hopeless(self, line: DoorLine) -> bool:
        if line.answer is None:
            return True  # Its answers cannot be opened.
        serial, refused = self._site.door(line.door).serial, line.answer.refused
        if self._sends[line.door] >= _MOST_SENDS:
            refused |= line.answer.stalled
        return any(shelf.labels(serial) & refused for shelf in self._link.shelves(line))
