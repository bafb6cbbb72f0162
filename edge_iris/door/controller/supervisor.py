"""Starts the scanner, listens to it, and replaces it when it dies or goes silent.

Everything that can wait happens on threads here, so that the tick only touches queues.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue
from typing import IO, Any
from zoneinfo import ZoneInfo

import msgspec

from edge_iris.door.config import Config
from edge_iris.door.hardware.gpio import GpioError, switch_lights_off
from edge_iris.door.ipc.frames import read_frames, write_frame
from edge_iris.door.ipc.messages import (
    Beat,
    FromScanner,
    Loading,
    Lost,
    Ready,
    ScanResult,
    ToScanner,
)
from edge_iris.door.ipc.requests import BundleInUse
from edge_iris.images.parallel import ONE_THREAD

# Left alone, glibc gives each thread a heap, and keeps what a bundle or a recording once needed.
_SMALL_HEAP = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**21),
    "MALLOC_TRIM_THRESHOLD_": str(2**22),
}
POLL_SECONDS = 0.1
FIRST_RESTART_SECONDS = 0.1
SLOWEST_RESTART_SECONDS = 30.0
EXIT_SECONDS = 2.0

DoorwayFactory = Callable[[Config], Any]


class Supervisor:
    def __init__(
        self,
        config: Config,
        open_doorway: DoorwayFactory | None,
        on_message: Callable[[FromScanner], None],
    ) -> None:
        self.pid: int | None = None
        self._config, self._on_message = config, on_message
        self._real_lights = open_doorway is None and config.camera.can.switch_lights
        self._orders = pickle.dumps((config, open_doorway))
        self._outbox: Queue[bytes | None] = Queue()
        self._restart_seconds = FIRST_RESTART_SECONDS
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_one_running, daemon=True)
        self._thread.start()

    def send(self, message: ToScanner) -> None:
        """Never waits. If the scanner dies before it reads the message, the message is lost."""
        self._outbox.put(msgspec.msgpack.encode(message))

    def close(self) -> None:
        self._closed.set()
        self._thread.join(3 * EXIT_SECONDS)

    def _keep_one_running(self) -> None:
        while not self._closed.is_set():
            try:
                self._run_one()
            except OSError as error:
                self._on_message(Lost("scanner", f"The scanner cannot start: {error.strerror}."))
            if self._real_lights:
                with suppress(GpioError):  # The next scanner meets the same error, and reports it.
                    switch_lights_off(self._config)
            self._closed.wait(self._restart_seconds)
            self._restart_seconds = min(2 * self._restart_seconds, SLOWEST_RESTART_SECONDS)

    def _run_one(self) -> None:
        # multiprocessing is avoided, since it would start a third process to track resources.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "edge_iris.door.scanner.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment(),
            process_group=0,  # Ctrl-C is for the controller, which locks first.
        )
        self.pid = process.pid
        inbox: Queue[FromScanner | None] = Queue()
        self._outbox = Queue()
        self._outbox.put(self._orders)
        threading.Thread(target=_write, args=[process.stdin, self._outbox], daemon=True).start()
        threading.Thread(target=_read, args=[process.stdout, inbox], daemon=True).start()
        lost = self._listen(inbox)
        if lost:
            self._on_message(lost)
        self._outbox.put(None)
        with suppress(subprocess.TimeoutExpired):
            process.wait(0 if lost else EXIT_SECONDS)
        process.kill()
        # A process that is stuck in a driver survives even a kill.
        with suppress(subprocess.TimeoutExpired):
            process.wait(EXIT_SECONDS)
        self.pid = None
        if not lost and not self._closed.is_set():
            self._on_message(Lost("scanner", _exit_report(process.returncode)))

    def _listen(self, inbox: Queue[FromScanner | None]) -> Lost | None:
        """Returns what went wrong, or None if the scanner simply ended or the door is stopping."""
        limits = self._config.scanner
        started, patience, silence = False, limits.start_seconds, 0.0
        while not self._closed.is_set():
            try:
                message = inbox.get(timeout=POLL_SECONDS)
            except Empty:
                # Polls are counted, so that a pause of the whole computer is not blamed on it.
                silence += POLL_SECONDS
                if silence >= patience:
                    return Lost("scanner", f"The scanner or camera was silent for {patience:g} s.")
                continue
            if message is None or isinstance(message, Lost):
                return message
            started = started or isinstance(message, Ready)
            slow = not started or isinstance(message, Loading)
            patience, silence = limits.start_seconds if slow else limits.silent_seconds, 0.0
            if isinstance(message, ScanResult):
                self._restart_seconds = FIRST_RESTART_SECONDS
            if isinstance(message, BundleInUse):
                _load_time_zones((*message.time_zones, message.calendar.time_zone))
            if not isinstance(message, Beat | Loading):
                self._on_message(message)
        return None


def _load_time_zones(names: tuple[str, ...]) -> None:
    """Fills zoneinfo's cache, so that judging someone's hours reads no file in the tick."""
    for name in names:
        with suppress(KeyError, OSError, ValueError):
            ZoneInfo(name)


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"}
    return inherited | ONE_THREAD | _SMALL_HEAP | {"PYTHONPATH": os.pathsep.join(sys.path)}


def _exit_report(status: int | None) -> str:
    if status is not None and status < 0:
        return f"The scanner was killed by signal {-status}."
    return f"The scanner ended with status {status}."


def _write(pipe: IO[bytes], outbox: Queue[bytes | None]) -> None:
    with suppress(OSError), pipe:
        while (data := outbox.get()) is not None:
            write_frame(pipe, data)


def _read(pipe: IO[bytes], inbox: Queue[FromScanner | None]) -> None:
    decoder = msgspec.msgpack.Decoder(FromScanner)
    with suppress(OSError, msgspec.DecodeError), pipe:
        for frame in read_frames(pipe):
            inbox.put(decoder.decode(frame))
    inbox.put(None)
