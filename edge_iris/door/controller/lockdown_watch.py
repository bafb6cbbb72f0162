"""Notices a lockdown being set or lifted, with no help from the scanner and none from the tick."""

import threading
from collections.abc import Callable

from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import signed_header
from edge_iris.door.lockdown import read_lockdown
from edge_iris.door.policy.state import Lockdown
from edge_iris.door.stored import file_stamp
from edge_iris.protocol.header import Header

LOOK_SECONDS = 0.05


class LockdownWatch:
    def __init__(self, config: Config, on_change: Callable[[Lockdown], None]) -> None:
        self._config, self._on_change = config, on_change
        self._looking = threading.Lock()
        self._stamps: object = None
        self._header: Header | None = None
        self.at_start = self._last = self._read()

    def watch(self, stop: threading.Event) -> None:
        while not stop.wait(LOOK_SECONDS):
            self.look()

    def look(self) -> None:
        with self._looking:
            if (lockdown := self._read()) != self._last:
                self._last = lockdown
                self._on_change(lockdown)

    def _read(self) -> Lockdown:
        config = self._config
        stamps = file_stamp(config.bundle_file), file_stamp(config.door.key_file)
        if stamps != self._stamps:
            self._stamps, self._header = stamps, signed_header(config)
        return read_lockdown(config, self._header)
