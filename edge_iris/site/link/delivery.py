"""Sending doors the bundles that they lack, and waiting for their receipts.

The site knows which bundle each door should hold, and which it has confirmed. Whenever they differ
it sends, whatever the change was. Only how long the sender waits for an answer varies.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from edge_iris.errors import EdgeIrisError, Remedy
from edge_iris.protocol.link.dialogue import Offer
from edge_iris.protocol.link.mqtt import CONNECT_SECONDS, BrokerError
from edge_iris.site.changes.saving import Effect, update_after_sending
from edge_iris.site.doors.broker import use_broker
from edge_iris.site.doors.copies import needs_confirmation, require_confirmed
from edge_iris.site.doors.export import export_again, export_bundle
from edge_iris.site.doors.status import DoorState, door_status, doors_behind
from edge_iris.site.link.home_assistant import clear_home_topics
from edge_iris.site.link.last_seen import last_seen
from edge_iris.site.link.line import DoorLine
from edge_iris.site.link.mosquitto import make_broker_save
from edge_iris.site.link.session import SiteLink
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Progress, Site

BUSY_SECONDS = 60.0  # How long a door that answers may take to fetch and install a bundle.
_LISTEN_SECONDS = 0.5
_HURRIED_CONNECT_SECONDS = 1.0
_HURRIED_ANSWER_SECONDS = 0.25
_MOST_SENDS = 3  # A door's receipt can call for a second bundle, as after a restore.


@dataclass(slots=True)
class Delivered:
    """Each door is in one of the first four lists. A door finds a `waiting` bundle on the broker.

    A bundle that is `under_way` is still being sent or installed. The `cut_off` doors went silent
    while they had more to send. `unheard` says why the site could not open or store a door's
    answer. `problem` says why the broker could not be used, or why nothing could be exported.
    """

    confirmed: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    unsent: list[str] = field(default_factory=list)
    under_way: list[str] = field(default_factory=list)
    cut_off: list[str] = field(default_factory=list)
    unheard: list[str] = field(default_factory=list)
    warnings: list[tuple[str, Remedy | None]] = field(default_factory=list)
    problem: EdgeIrisError | None = None


def send_change(link: SiteLink, effect: Effect, progress: Progress | None = None) -> Delivered:
    """Sends every door what it lacks after a change, and brings `effect` up to date."""
    doors = list(dict.fromkeys([*effect.awaited, *doors_behind(link.site)]))
    delivered = deliver(link, doors, hurried=not effect.cannot_wait, progress=progress)
    update_after_sending(effect, link.site)
    return delivered


def end_link(link: SiteLink) -> Delivered:
    """Ends the link, and sends each door a last bundle that tells it to leave the broker."""
    use_broker(link.site, None)
    delivered = deliver(link)
    link.leave_former_brokers(None)
    return delivered


def deliver(
    link: SiteLink,
    doors: Sequence[str] | None = None,
    *,
    wait: float | None = None,
    hurried: bool = False,
    collect: bool = False,
    progress: Progress | None = None,
) -> Delivered:
    """Sends these doors, or all, what they lack. Call it outside any transaction.

    Then it waits for their receipts: for `wait` seconds or, with None, only for doors that answer.
    If `hurried`, it gives a silent door or broker only a moment. With `collect`, it also goes on
    until the doors have sent all that they have.
    """
    names = [door.name for door in link.site.doors()] if doors is None else doors
    round_, listened = _Round(link, names, progress, hurried), False
    while True:
        try:
            link.require_broker(_HURRIED_CONNECT_SECONDS if hurried else CONNECT_SECONDS + 1)
            if not listened:
                round_.listen(always=collect)
                listened = True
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
    if not needs_confirmation(link.site):
        with suppress(BrokerError):
            clear_home_topics(link)
            round_.make_lasting()
    return round_.outcome(collect)


def has_confirmed(site: Site, name: str, after: float = math.inf) -> bool:
    """Whether the door holds the bundle that it should, or any with a serial above `after`."""
    status = door_status(site, name)
    later = not status.doubt and (status.door.confirmed_serial or 0) > after
    return later or status.state == DoorState.UP_TO_DATE


def waits_on_broker(link: SiteLink, name: str, after: float = math.inf) -> bool:
    """Whether the broker has such a bundle for the door."""
    status = door_status(link.site, name)
    serial, shelves = status.door.serial, link.shelves(link.line(name))
    return any(
        after < offer.serial <= serial or (offer.serial == serial and not status.needs_export)
        for shelf in shelves
        for offer in shelf.offers
        if offer.whole
    )


class _Round:
    def __init__(
        self, link: SiteLink, doors: Sequence[str], progress: Progress | None, hurried: bool
    ) -> None:
        self._hurried = hurried
        self._link, self._site, self._progress = link, link.site, progress
        self._lines = [link.line(name) for name in doors]
        self.began = self._last_sent = time.monotonic()
        self._sends: Counter[str] = Counter()
        self._judged: dict[str, tuple[DoorRecord, bool]] = {}
        self.delivered = Delivered()
        for line in self._lines:
            link.ask(line)

    def listen(self, *, always: bool) -> None:
        """Gives the doors a moment to answer, since an answer may show that this copy is behind.

        That is needless while the broker holds this copy's last bundle for every door.
        """
        link, seen = self._link, last_seen(self._site)
        link.look_for_other_copies()
        unsure = [
            line
            for door in self._site.doors()
            if (line := link.line(door.name)).answer is None and (always or door.id in seen)
            if always or not any(shelf.labels(door.serial) for shelf in link.shelves(line))
        ]
        link.wait_until(
            lambda: all(line.online or not line.may_answer for line in unsure), _LISTEN_SECONDS
        )

    def send_what_lacks(self) -> None:
        self._link.look_for_other_copies()
        require_confirmed(self._site)
        for done, line in enumerate(self._lines, 1):
            self._serve(line)
            if self._progress:
                self._progress(done, len(self._lines))
        self._progress = None
        for shelf in self._link.shelves(None):
            shelf.retire()

    def make_lasting(self) -> None:
        """Sees to it that a bundle which still waits would survive a crash of the broker."""
        waiting = [line for line in self._lines if not self._is_confirmed(line.door)]
        shelves = [s for line in (*waiting, None) for s in self._link.shelves(line) if s.unsaved]
        for connection in {shelf.connection for shelf in shelves}:
            make_broker_save(connection)
        for shelf in shelves:
            shelf.unsaved = False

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
            in_time = now - self._last_sent < BUSY_SECONDS
            if wait is not None:
                in_time = now - self.began < wait
            given_up = (
                self._hurried and not line.online and line.silent_for > _HURRIED_ANSWER_SECONDS
            )
            if in_time and not given_up and (line.may_answer or (wait is not None and not settled)):
                return True
        return False

    def outcome(self, collect: bool) -> Delivered:
        delivered = self.delivered
        if self._link.problem and not delivered.problem:  # Only a former broker answered.
            delivered.warnings.append((self._link.problem, None))
        for line in self._lines:
            name = line.door
            if collect and line.has_more and not line.online:
                delivered.cut_off.append(name)
            if line.answer is None and line.trouble:
                delivered.unheard.append(
                    f'Nothing could be collected from "{name}". {line.trouble}'
                )
            if has_confirmed(self._site, name):
                delivered.confirmed.append(name)
            elif waits_on_broker(self._link, name):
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
            serial, signer = export.serial, self._site.door_key(name).site_signing
            for shelf in lacking:
                shelf.put(Offer(serial, True, export.lineage, signer), export.bundle)
            self._sends[name] += 1
            self._last_sent = time.monotonic()
            warnings = self.delivered.warnings
            warnings += [warning for warning in export.warnings if warning not in warnings]
            self._link.ask(line)
        for shelf in shelves:
            shelf.clear(below=serial, stalled=stalled)

    def _needs_export(self, name: str) -> bool:
        # The answer is kept until this door's record changes, since a status is slow to work out.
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
        """Whether waiting longer could not bring the door's confirmation."""
        if line.answer is None:
            return True  # Its answers cannot be opened.
        serial, refused = self._site.door(line.door).serial, line.answer.refused
        if self._sends[line.door] >= _MOST_SENDS:
            refused |= line.answer.stalled
        return any(shelf.labels(serial) & refused for shelf in self._link.shelves(line))
