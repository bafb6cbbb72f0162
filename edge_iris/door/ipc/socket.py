"""The line between an administrator's commands and the running daemon.

It is a socket in a folder that only the daemon's user and root can enter (on Windows, a named
pipe that only its owner can write to). Nothing listens on the network.
"""

import hashlib
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Client, Listener
from pathlib import Path
from queue import Queue
from typing import Any

import msgspec

from edge_iris.door.config import Config
from edge_iris.door.events import Event
from edge_iris.door.ipc.glimpse import Glimpse
from edge_iris.door.ipc.requests import (
    DaemonStatus,
    EventsRequest,
    Note,
    Reply,
    Reported,
    Request,
    ScannerJob,
    StatusRequest,
)
from edge_iris.errors import EdgeIrisError

ANSWER_SECONDS = 10.0
JOB_SECONDS = 600.0
RETRY_SECONDS = 2.0
MAX_REQUEST_BYTES = 65_536
MAX_SOCKET_PATH_BYTES = 100

Answer = Note | Glimpse | Reported | Reply


class NotRunning(EdgeIrisError):
    """No daemon answers for this config."""


class _ExpiringRequest(msgspec.Struct):
    request: Request
    # On the monotonic clock. A daemon that was frozen must not obey a stale request.
    expires: float


@dataclass(frozen=True, slots=True)
class Call:
    """A request, with the way back to whoever made it."""

    request: Request
    expires: float
    answers: Queue[Answer] = field(default_factory=Queue)
    hung_up: threading.Event = field(default_factory=threading.Event)


def ask_daemon(
    config: Config,
    request: Request,
    on_note: Callable[[str], None] | None = None,
    on_glimpse: Callable[[Glimpse], None] | None = None,
) -> Reply:
    patience = JOB_SECONDS if isinstance(request, ScannerJob) else ANSWER_SECONDS
    expiring = msgspec.msgpack.encode(_ExpiringRequest(request, time.monotonic() + ANSWER_SECONDS))
    with _connect(config) as line:
        try:
            line.send_bytes(expiring)
            while line.poll(patience):
                answer: Answer = msgspec.msgpack.decode(line.recv_bytes(), type=Answer)
                if isinstance(answer, Reply):
                    if not answer.ok:
                        raise EdgeIrisError(answer.text)
                    return answer
                if isinstance(answer, Note) and on_note:
                    on_note(answer.text)
                # Only the latest glimpse is shown, or a slow terminal would fall further behind.
                elif isinstance(answer, Glimpse) and on_glimpse and not line.poll():
                    on_glimpse(answer)
        except (EOFError, ConnectionError):
            raise EdgeIrisError("The door's daemon stopped before it answered.") from None
    raise EdgeIrisError(f"The door's daemon did not answer within {patience:g} s.")


def read_status(config: Config) -> DaemonStatus:
    return msgspec.convert(ask_daemon(config, StatusRequest()).result, DaemonStatus)


def follow_events(config: Config) -> Iterator[Event]:
    """The running door's events, from the first `next` until the daemon stops."""
    request = _ExpiringRequest(EventsRequest(), math.inf)
    with _connect(config) as line, suppress(EOFError, ConnectionError):
        line.send_bytes(msgspec.msgpack.encode(request))
        decoder = msgspec.msgpack.Decoder(Reported | Reply)
        while isinstance(answer := decoder.decode(line.recv_bytes()), Reported):
            yield answer.event
        if not answer.ok:
            raise EdgeIrisError(answer.text)


def is_running(config: Config) -> bool:
    try:
        _connect(config).close()
    except NotRunning:
        return False
    return True


class RequestServer:
    """`on_fault` hears why commands cannot reach the daemon, and None once they can."""

    def __init__(
        self,
        config: Config,
        on_call: Callable[[Call], None],
        on_fault: Callable[[str | None], None],
    ) -> None:
        self._config, self._on_call, self._on_fault = config, on_call, on_fault
        self._closed, self._tried = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_listening, daemon=True)
        self._thread.start()
        self._tried.wait(RETRY_SECONDS)

    def close(self) -> None:
        self._closed.set()
        with suppress(EdgeIrisError, OSError):
            is_running(self._config)  # Only a connection wakes the thread from accept().
        self._thread.join(RETRY_SECONDS)

    def _keep_listening(self) -> None:
        while not self._closed.is_set():
            try:
                self._listen()
            except OSError as error:
                self._on_fault(
                    f"Commands cannot reach the daemon through {self._config.run_dir}: "
                    f"{error.strerror or error}. Set [door] run_dir to another folder."
                )
                self._tried.set()
                self._closed.wait(RETRY_SECONDS)

    def _listen(self) -> None:
        folder = _folder(self._config)
        if self._config.door.run_dir is None:
            self._config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        (folder / "socket").unlink(missing_ok=True)
        with _address(folder) as address, Listener(address, backlog=64) as listener:
            self._on_fault(None)
            self._tried.set()
            while not self._closed.is_set():
                threading.Thread(target=self._serve, args=[listener.accept()], daemon=True).start()

    def _serve(self, line: Any) -> None:
        with suppress(EOFError, OSError), line:
            if not line.poll(ANSWER_SECONDS):
                return
            try:
                expiring = msgspec.msgpack.decode(
                    line.recv_bytes(MAX_REQUEST_BYTES), type=_ExpiringRequest
                )
            except msgspec.DecodeError as error:
                refusal = Reply(f"The daemon does not understand the request: {error}", ok=False)
                line.send_bytes(msgspec.msgpack.encode(refusal))
                return
            call = Call(expiring.request, expiring.expires)
            self._on_call(call)
            answer = None
            try:
                while not isinstance(answer, Reply):
                    answer = call.answers.get()
                    line.send_bytes(msgspec.msgpack.encode(answer))
            finally:
                call.hung_up.set()


def _folder(config: Config) -> Path:
    return config.run_dir / "control"


def _connect(config: Config) -> Any:
    try:
        with _address(_folder(config)) as address:
            return Client(address)
    except PermissionError:
        raise EdgeIrisError(
            "Only the door's administrator may do this. Run the command with sudo."
        ) from None
    except OSError:
        raise NotRunning(
            "The door's daemon is not running. Start it with systemctl, or with: edge-iris-door run"
        ) from None


@contextmanager
def _address(folder: Path) -> Iterator[str]:
    if sys.platform == "win32":
        yield rf"\\.\pipe\edge-iris-{hashlib.sha256(bytes(folder.resolve())).hexdigest()}"
        return
    with ExitStack() as cleanup:
        if len(bytes(folder / "socket")) > MAX_SOCKET_PATH_BYTES and sys.platform == "linux":
            # A socket's path is limited to about 100 bytes; an open folder has a short one.
            descriptor = os.open(folder, os.O_RDONLY)
            cleanup.callback(os.close, descriptor)
            folder = Path(f"/proc/self/fd/{descriptor}")
        yield str(folder / "socket")
