"""Fetching the newest bundle that a broker holds, a part at a time, and installing it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue

from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import install_bundle, lowest_serial, read_key
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.bundle import read_header
from edge_iris.protocol.keys import DoorKey
from edge_iris.protocol.link.dialogue import Offer
from edge_iris.protocol.link.envelope import Envelope, Topics, parts_of
from edge_iris.protocol.link.mqtt import Connection

_OFFERS_KEPT = 8
_PART_SECONDS = 5.0
_REST_SECONDS = {"stalled": 5.0, "refused": 600.0}  # A refusal may pass, as a full card's does.


class Fetcher:
    """`hear` runs on the network's threads, and `fetch` on one thread of the link's."""

    def __init__(self, config: Config, key: DoorKey, on_offer: Callable[[], None]) -> None:
        self._config, self._on_offer = config, on_offer
        self._topics, self._envelope = Topics(key.key_id), Envelope(key)
        self._offers: dict[str, tuple[int, Connection]] = {}
        self._failed: dict[str, tuple[str, float]] = {}
        self._mutex = threading.Lock()
        self._wanted: tuple[str, Queue[bytes]] | None = None
        self._begun = "", 0  # The label in the file, and how many of its parts are there.
        self.problem = ""

    @property
    def file(self) -> Path:
        return self._config.door.state_dir / "incoming.bundle"

    def failed(self, how: str) -> frozenset[str]:
        """The labels that have "stalled", or were "refused"."""
        return frozenset(label for label, (why, _) in self._failed.items() if why == how)

    def is_offered(self, serial: int) -> bool:
        return any(offered >= serial for offered, _ in self._offers.values())

    def forget(self, connection: Connection) -> None:
        """A broker that has restarted may have lost anything. It offers the rest again."""
        with self._mutex:
            offers = self._offers.items()
            self._offers = {label: offer for label, offer in offers if offer[1] is not connection}

    def hear(self, connection: Connection, topic: str, payload: bytes) -> None:
        wanted = self._wanted
        if wanted and topic == wanted[0]:
            if part := self._envelope.unwrap(topic, payload, bytes):
                with suppress(Full):
                    wanted[1].put_nowait(part)
        elif label := self._topics.label_in(topic):
            offer = self._envelope.unwrap(topic, payload, Offer)
            with self._mutex:
                offers = dict(self._offers)
                if offer and offer.whole:
                    offers[label] = offer.serial, connection
                elif not payload and offers.get(label, (0, None))[1] is connection:
                    del offers[label]
                newest = sorted(offers.items(), key=lambda each: -each[1][0])
                self._offers = dict(newest[:_OFFERS_KEPT])
            self._on_offer()

    def fetch(self, holds: int | None) -> bool:
        """Tries the best offer, and returns whether there was one. `holds` is the door's serial."""
        now, offers = time.monotonic(), self._offers
        self._failed = {label: how for label, how in self._failed.items() if label in offers}
        for label, (serial, connection) in offers.items():
            rests = self._failed.get(label, ("", now))[1] > now
            if rests or not connection.connected or serial <= (holds or 0):
                continue
            if serial >= lowest_serial(self._config):
                self._try(label, connection)
                return True
        return False

    def _try(self, label: str, connection: Connection) -> None:
        try:
            if not self._download(label, connection):
                if connection.connected:
                    self._fail(label, "stalled")
                return
            install_bundle(self.file, self._config)
            self.problem = ""
        except (EdgeIrisError, OSError) as error:
            cause = f"Cannot install it: {error.strerror}." if isinstance(error, OSError) else error
            self.problem = f"A bundle from the link was refused. {cause}"
            self._fail(label, "refused")
        self.drop_download()

    def drop_download(self) -> None:
        """Part of a bundle is worth keeping only until another is installed, by either carrier."""
        self._begun = "", 0
        with suppress(OSError):
            self.file.unlink()

    def _download(self, label: str, connection: Connection) -> bool:
        first = self._begun[1] if self._begun[0] == label else 0
        self._begun = label, first
        with self.file.open("ab" if first else "wb") as file:
            for number in range(first, parts_of(label)):
                if (part := self._part(label, number, connection)) is None:
                    return False
                file.write(part)
                file.flush()
                if number == 0:  # Only what the site has signed may fill the card.
                    read_header(self.file, read_key(self._config))
                self._begun = label, number + 1
        return True

    def _part(self, label: str, number: int, connection: Connection) -> bytes | None:
        topic, arrived = self._wanted = self._topics.part(label, number), Queue[bytes](1)
        connection.subscribe(topic)
        deadline = time.monotonic() + _PART_SECONDS
        try:
            while time.monotonic() < deadline and connection.connected and label in self._offers:
                with suppress(Empty):
                    return arrived.get(timeout=0.1)
            return None
        finally:
            connection.unsubscribe(topic)

    def _fail(self, label: str, how: str) -> None:
        self._failed = self._failed | {label: (how, time.monotonic() + _REST_SECONDS[how])}
