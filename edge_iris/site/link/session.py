"""The site's connection to its broker, for as long as a command runs or the desk is open.

It collects what the doors send, and knows each door's state. delivery.py sends bundles through it,
and orders.py sends commands. Several programs may each have a connection at the same time.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.dialogue import LiveState, Offer
from edge_iris.protocol.link.envelope import Envelope, Topics
from edge_iris.protocol.link.mqtt import CONNECT_SECONDS, BrokerError, Connection, Incoming
from edge_iris.protocol.terms import Broker
from edge_iris.site.doors.broker import forget_former_brokers
from edge_iris.site.doors.collect import Collected
from edge_iris.site.doors.copies import is_foreign, needs_confirmation, note_foreign
from edge_iris.site.link.last_seen import Troubles, last_seen, last_troubles, record_seen
from edge_iris.site.link.line import HEARTBEAT_SECONDS, DoorLine
from edge_iris.site.link.shelf import Shelf
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site

_TURN_SECONDS = 0.2
_RECORD_SECONDS = 600.0


@dataclass(frozen=True, slots=True)
class Presence:
    """`state` is None unless the door is online and its daemon runs. `last_seen` is Unix time.

    A door is `silent` once it has had its time to answer. `alarms` are the last that it reported.
    """

    online: bool
    silent: bool
    alarms: tuple[str, ...]
    last_seen: float | None
    state: LiveState | None
    trouble: str


@dataclass(frozen=True, slots=True)
class News:
    """A door has sent something, or its presence has changed. The site has stored it already."""

    door: str
    collected: Collected
    captures: int


class SiteLink:
    """Follows the site's doors and broker as they change. With no broker, it does nothing.

    `on_news` runs on the session's thread. Close this before the site.
    """

    def __init__(self, site: Site, on_news: Callable[[News], None] = lambda _: None) -> None:
        self.site, self._on_news = site, on_news
        self._connections: dict[Broker, Connection] = {}
        self._current: Broker | None = None
        self._lines: dict[str, DoorLine] = {}  # By the root of their topics.
        self._shelves: dict[tuple[Connection, str], Shelf] = {}
        self._settings: object = None
        self._told: dict[str, object] = {}
        self._seen: dict[int, float] = {}
        self._recorded_at = time.monotonic()
        self._failure = ""
        self._woken, self._closed = threading.Event(), threading.Event()
        self._turned, self._following = threading.Condition(), threading.Lock()
        self.follow_site()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._woken.set()
        self._thread.join()
        for connection in self._connections.values():
            connection.close()
        with suppress(EdgeIrisError):
            self._record_seen()

    @property
    def connection(self) -> Connection | None:
        """The connection to the site's present broker."""
        return self._connections.get(self._current) if self._current else None

    @property
    def problem(self) -> str:
        """Why the site's broker cannot be used. Empty if it can, or has yet to answer."""
        return self._failure or (self.connection.problem if self.connection else "")

    def presence(self, door: str) -> Presence:
        line, number = self.line(door), self.site.door(door).id
        seen = self._seen.get(number) or last_seen(self.site).get(number)
        state = line.answer.state if line.online and line.answer else None
        silent = not line.online and (bool(self.problem) or not line.may_answer)
        alarms = tuple(last_troubles(self.site).get(number, Troubles()).alarms)
        return Presence(line.online, silent, alarms, seen, state, line.trouble)

    def answering(self) -> list[str]:
        """The doors that are online, and whose answers the site can open."""
        return [line.door for line in self._lines.values() if line.online and line.answer]

    def line(self, door: str) -> DoorLine:
        name = self.site.door(door).name
        self.follow_site()
        return next(line for line in self._lines.values() if line.door == name)

    def shelves(self, line: DoorLine | None) -> Iterator[Shelf]:
        """The door's shelf on each broker that it may use. None gives those of replaced keys."""
        moved = line and line.online and line.via is self.connection
        for (connection, root), shelf in self._shelves.items():
            wanted = self._lines.get(root) is line
            if wanted and connection.connected and (connection is self.connection or not moved):
                yield shelf

    def leave_former_brokers(self, current: Broker | None) -> None:
        """Forgets former brokers, and deletes from them the bundles that doors have confirmed.

        No later erasure would reach those. An unconfirmed bundle stays, since a former broker may
        be the present one under another login.
        """
        if needs_confirmation(self.site):
            return
        for (connection, root), shelf in self._shelves.items():
            if connection.broker != current and connection.connected:
                line = self._lines.get(root)
                had = self.site.door(line.door).confirmed_serial if line else 0
                with suppress(BrokerError):
                    shelf.survey()
                    shelf.clear(below=(had or 0) + 1)
        forget_former_brokers(self.site, current)

    def require_broker(self, seconds: float = CONNECT_SECONDS + 1) -> None:
        """Waits for connections that are being made, and raises if none is up."""

        def settled() -> bool:
            every = self._connections.values()
            return any(c.connected for c in every) or all(c.problem for c in every)

        self.follow_site()
        self.wait_until(settled, seconds)
        if self._failure:
            raise EdgeIrisError(self._failure)
        if not any(each.connected for each in self._connections.values()):
            raise BrokerError(self.problem or "The broker does not answer.")

    def call_the_roll(self) -> None:
        """Returns when every door has answered, or has had enough time to answer."""
        with suppress(BrokerError):
            self.require_broker()
            self.look_for_other_copies()
            self.wait_until(
                lambda: all(map(_has_had_its_say, self._lines.values())), HEARTBEAT_SECONDS
            )

    def look_for_other_copies(self) -> None:
        """Notes any bundle of another copy that a door holds, or would take from the broker."""
        for line in self._lines.values():
            door = self.site.door(line.door)
            serials = {receipt.stamp.lowest_serial for receipt in door.receipts}
            for shelf in self.shelves(line):
                shelf.survey()
                serials |= {offer.serial for offer in shelf.offers if self._would_take(door, offer)}
            serials -= {door.serial} if door.exported_content else set()
            for serial in serials:
                if serial > door.foreign_serial and is_foreign(self.site, door, serial):
                    with self.site.transaction():
                        note_foreign(self.site, self.site.door(line.door), serial)

    def _would_take(self, door: DoorRecord, offer: Offer) -> bool:
        former = () if door.trusts_former_key else self.site.settings.former_keys
        if any(keys.door_key(door.name).site_signing == offer.signer for keys in former):
            return False
        if offer.lineage is None:
            return not door.software  # Only a door too old to name its version takes such a bundle.
        return offer.lineage.knows(door.confirmed_serial or 0)

    def ask(self, line: DoorLine) -> None:
        line.nudged = True
        self._woken.set()

    def wait_until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() >= deadline or self._closed.is_set():
                return False
            with self._turned:
                self._turned.wait(_TURN_SECONDS / 4)
        return True

    def follow_site(self) -> None:
        """Catches up with the site's new doors, keys and brokers."""
        with self.site.reading(), self._following:
            settings = self.site.settings
            doors = (*settings.doors.values(), *settings.removed_doors.values())
            basis = settings.link, [(door.name, door.secret) for door in doors], len(settings.doors)
            if basis == self._settings or self._closed.is_set():
                return
            roots = {Topics(self.site.door_key(d.name).key_id).root: d for d in self.site.doors()}
            lines = {r: self._lines.get(r) or DoorLine(self.site, d.name) for r, d in roots.items()}
            self._lines, self._settings, self._current = lines, basis, settings.link.broker
            self._connect([each for each in (self._current, *settings.link.former) if each])
            replaced = [Topics(key_id) for door in doors for key_id in door.former_key_ids]
            farewells = {
                settings.keys.door_key(door.name, door.farewell.secret): door.farewell
                for door in doors
                if door.farewell
            }
            shelves = {}
            for connection in self._connections.values():
                for topics in replaced:
                    shelves[connection, topics.root] = Shelf(connection, topics, None)
                for key, farewell in farewells.items():
                    topics = Topics(key.key_id)
                    shelves[connection, topics.root] = Shelf(
                        connection, topics, Envelope(key), farewell
                    )
                for root, line in lines.items():
                    shelves[connection, root] = Shelf(connection, line.topics, line.envelope)
                    connection.subscribe(line.topics.to_site)
            self._shelves = shelves

    def _connect(self, brokers: list[Broker]) -> None:
        before = self._connections
        self._connections = {
            broker: before.get(broker) or Connection(broker, self._hear, self._changed)
            for broker in brokers
        }
        for broker in before.keys() - brokers:
            before[broker].close()

    def _hear(self, connection: Connection, message: Incoming) -> None:
        topic = message.topic
        root = "/".join(topic.split("/")[:2])
        if (line := self._lines.get(root)) and topic == line.topics.to_site:
            line.hear(connection, message.payload)
            self._woken.set()
        elif shelf := self._shelves.get((connection, root)):
            shelf.hear(topic, message.payload)

    def _changed(self, connection: Connection) -> None:
        for shelf in self._shelves.values():
            if shelf.connection is connection:
                shelf.forget()
        if connection.connected:
            for line in self._lines.values():
                line.reconnected(connection)
        self._woken.set()

    def _run(self) -> None:
        while not self._closed.is_set():
            self._woken.clear()
            try:
                self._turn()
                self._failure = ""
            except EdgeIrisError as error:
                self._failure = str(error)
            with self._turned:
                self._turned.notify_all()
            self._woken.wait(_TURN_SECONDS)

    def _turn(self) -> None:
        self.follow_site()
        lines = self._lines.values()
        for line in lines:
            if self._closed.is_set():
                return
            self._converse(line)
        moved = self._current and all(each.online and each.via is self.connection for each in lines)
        if moved and len(self._connections) > 1:
            self.leave_former_brokers(self._current)
        if time.monotonic() - self._recorded_at > _RECORD_SECONDS:
            self._record_seen()

    def _converse(self, line: DoorLine) -> None:
        if taken := line.take_answer():
            seen = time.time() - (time.monotonic() - line.heard_at)
            self._seen[self.site.door(line.door).id] = seen
        connections = [each for each in self._connections.values() if each.connected]
        if connections and (question := line.question()):
            for connection in connections:
                with suppress(BrokerError):
                    connection.publish(line.topics.questions, question)
        collected, captures = taken or (Collected(), 0)
        standing = line.online, line.answer and line.answer.state, line.trouble
        if standing != self._told.get(line.door, (False, None, "")) or collected.doors or captures:
            self._told[line.door] = standing
            self._on_news(News(line.door, collected, captures))

    def _record_seen(self) -> None:
        self._recorded_at = time.monotonic()
        if self._seen:
            record_seen(self.site, dict(self._seen))


def _has_had_its_say(line: DoorLine) -> bool:
    if line.online:
        return line.answer is None or not line.awaits_roster
    return not line.may_answer
