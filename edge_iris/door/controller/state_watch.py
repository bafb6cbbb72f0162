"""Notices what other programs change in the state folder, without the scanner or the tick."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from edge_iris.door.calibration import focus_fault
from edge_iris.door.config import Config
from edge_iris.door.controller.reporter import Health
from edge_iris.door.exchange.installed import bundle_stamps, lowest_serial, signed_header
from edge_iris.door.lockdown import read_lockdown
from edge_iris.door.policy.state import Lockdown
from edge_iris.door.policy.vocabulary import BundleChanged
from edge_iris.door.stored import file_stamp
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.header import Header

LOOK_SECONDS = 0.05
THOROUGH_LOOK_SECONDS = 1.0

READ_ONLY = "The SD card is read-only, so the door can store no bundle and no log. Replace it."
MAY_HAVE_MISSED = "The door admits nobody, since it may have missed a revocation."

StateChange = Lockdown | BundleChanged | Health


class StateWatch:
    """Reports the lockdowns, which bundle is in force, and faults of the SD card."""

    def __init__(self, config: Config, on_change: Callable[[StateChange], None]) -> None:
        self._config, self._on_change = config, on_change
        self._looking = threading.Lock()
        self._folder_stamps: object = None
        self._bundle_stamps: object = None
        self._next_thorough_look = 0.0
        self._header: Header | None = None
        self._serial: int | None = None
        self._was_writable = False
        self._told: dict[object, StateChange] = {}
        self.lockdown_at_start = read_lockdown(config, signed_header(config))

    def watch(self, stop: threading.Event) -> None:
        self.look()
        while not stop.wait(LOOK_SECONDS):
            self.look(thoroughly=False)

    def look(self, thoroughly: bool = True) -> None:
        config = self._config
        with self._looking:
            paths = config.door.state_dir, config.run_dir, config.bundle_file, config.door.key_file
            stamps, now = [file_stamp(path) for path in paths], time.monotonic()
            if thoroughly or stamps != self._folder_stamps or now >= self._next_thorough_look:
                self._folder_stamps, self._next_thorough_look = stamps, now + THOROUGH_LOOK_SECONDS
                self._read_bundle()
                self._tell("focus", Health("focus", focus_fault(config)))
            self._tell(Lockdown, read_lockdown(config, self._header))
            storage_fault, trusted = self._judge_storage()
            self._tell("storage", Health("storage", storage_fault))
            self._tell(BundleChanged, BundleChanged(self._serial if trusted else None))

    def _read_bundle(self) -> None:
        stamps = bundle_stamps(self._config)
        if stamps == self._bundle_stamps and self._serial is not None:
            return
        self._bundle_stamps, self._serial = stamps, None
        header = self._header = signed_header(self._config)
        try:
            if header and header.serial >= lowest_serial(self._config):
                self._serial = header.serial
        except EdgeIrisError:
            pass  # The scanner meets the same error, and reports it.

    def _judge_storage(self) -> tuple[str | None, bool]:
        """The SD card's fault, and whether the installed bundle may still be believed.

        A bundle that a read-only SD card refuses is noted in the run folder. That note can be
        missing if the run folder is read-only too, or if the door has restarted since.
        """
        if not _is_read_only(self._config.door.state_dir):
            self._was_writable = True
            return None, True
        if self._was_writable and not _is_read_only(self._config.run_dir):
            return READ_ONLY, True
        return f"{READ_ONLY} {MAY_HAVE_MISSED}", False

    def _tell(self, subject: object, change: StateChange) -> None:
        if self._told.get(subject) != change:
            self._told[subject] = change
            self._on_change(change)


def _is_read_only(folder: Path) -> bool:
    return not os.access(folder, os.W_OK) and os.access(folder, os.F_OK)
