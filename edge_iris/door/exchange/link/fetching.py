"""Fetching the newest bundle that a broker holds, a part at a time, and installing it."""

import errno
import io
import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue

from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import install_bundle, lowest_serial, read_key
from edge_iris.door.exchange.missed import NotStored, note_missed
from edge_iris.door.stored import StoredFileError
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.bundle import refuse_older
from edge_iris.protocol.header import Header, check_header
from edge_iris.protocol.keys import DoorKey
from edge_iris.protocol.link.dialogue import Offer
from edge_iris.protocol.link.envelope import PART_BYTES, Envelope, Topics, parts_of
from edge_iris.protocol.link.mqtt import Connection

_OFFERS_KEPT = 8
_PART_SECONDS = 5.0
_REST_SECONDS = {"stalled": 5.0, "refused": 600.0}
_RETRY_STORING_SECONDS = 1.0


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
        self._header: Header | None = None  # That of the bundle in the file.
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
        except (NotStored, StoredFileError, OSError) as error:
            # The fault is the SD card's and not the bundle's, so it is tried again soon.
            self.problem = f"A bundle from the link was refused. {error}"
            self._fail(label, "refused", _RETRY_STORING_SECONDS)
        except EdgeIrisError as error:
            self.problem = f"A bundle from the link was refused. {error}"
            self._fail(label, "refused")
        self.drop_download()

    def drop_download(self) -> None:
        """Deletes what was downloaded. It is of no use once any newer bundle is installed."""
        self._begun = "", 0
        with suppress(OSError):
            self.file.unlink()

    def _download(self, label: str, connection: Connection) -> bool:
        first = self._begun[1] if self._begun[0] == label else 0
        self._begun = label, first
        for number in range(first, parts_of(label)):
            if (part := self._part(label, number, connection)) is None:
                return False
            if number == 0:  # Only what the site has signed may fill the SD card or shut the door.
                self._header = self._checked_header(part)
            assert self._header
            try:
                self._store(part, number, parts_of(label))
            except OSError as error:
                raise note_missed(self._config, self._header, error) from error
            self._begun = label, number + 1
        return True

    def _checked_header(self, first_part: bytes) -> Header:
        header, _ = check_header(io.BytesIO(first_part), read_key(self._config), self.file.name)
        refuse_older(header, lowest_serial(self._config), self.file.name)
        return header

    def _store(self, part: bytes, number: int, parts: int) -> None:
        # Installing needs room for the download and a copy. Asking first spares a full SD card
        # from being filled again at every try.
        needed = 2 * (len(part) + max(0, parts - 2) * PART_BYTES)
        if number == 0 and shutil.disk_usage(self.file.parent).free < needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with self.file.open("ab" if number else "wb") as file:
            file.write(part)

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

    def _fail(self, label: str, how: str, rest_seconds: float | None = None) -> None:
        retry_at = time.monotonic() + (rest_seconds or _REST_SECONDS[how])
        self._failed = self._failed | {label: (how, retry_at)}
