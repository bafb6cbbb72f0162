"""Which brokers a door listens to.

A bundle can name a broker that does not work, and then no later bundle could reach the door. So the
door also stays connected to the broker on which it last heard its site, until it hears the site on
the new one. The same broker serves while the door has no usable bundle.
"""

import time
from contextlib import suppress

import msgspec

from edge_iris.door.config import Config
from edge_iris.door.exchange.memory import sole_writer
from edge_iris.door.stored import StoredFileError, load_stored
from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.terms import Broker

_FAREWELL_SECONDS = 10.0  # Time to send the receipt of a bundle that ends the link.


class _Proven(msgspec.Struct):
    key_id: bytes
    broker: Broker | None


class BrokerChoice:
    def __init__(self, config: Config, key_id: bytes) -> None:
        self._config, self._key_id = config, key_id
        self._file = config.door.state_dir / "link.json"
        self._named: Broker | None = None
        self._proven: Broker | None = None
        self._leave_at: float | None = None
        self._known = False  # Whether `_proven` is what the file says, or has replaced it.
        self._load()

    def _load(self) -> None:
        with suppress(StoredFileError):
            saved = load_stored(self._file, _Proven)
            self._proven = saved.broker if saved and saved.key_id == self._key_id else None
            self._known = True

    def follow(self, named: Broker | None) -> None:
        """`named` is in the bundle that the door holds."""
        if named or self._leave_at is None:
            self._leave_at = None if named else time.monotonic() + _FAREWELL_SECONDS
        self._named = named
        if self._known and self._proven is None:
            self._prove(named)

    def heard_site(self, broker: Broker) -> None:
        if broker == self._named:
            self._prove(broker)

    def wanted(self) -> set[Broker]:
        if not self._known:
            self._load()
        if self._leave_at is not None and time.monotonic() > self._leave_at:
            self._prove(None)
        return {broker for broker in (self._named, self._proven) if broker}

    def _prove(self, broker: Broker | None) -> None:
        if broker != self._proven:
            self._proven, self._known = broker, True
            with suppress(OSError), sole_writer(self._config):
                write_atomically(self._file, msgspec.json.encode(_Proven(self._key_id, broker)))
