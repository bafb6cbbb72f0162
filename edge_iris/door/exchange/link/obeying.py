"""Carrying out the site's orders: each once, and only straight after the door's challenge."""

import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from edge_iris.door.config import Config
from edge_iris.door.ipc.findings import CaptureReport
from edge_iris.door.ipc.requests import CaptureRequest, UnlockRequest
from edge_iris.door.ipc.socket import ask_daemon
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.keys import DoorKey
from edge_iris.protocol.link.dialogue import CHALLENGE_SECONDS, Order, OrderProgress
from edge_iris.protocol.sealing import capture_id, read_sealed

_CHALLENGES_KEPT = 256
_ORDERS_KEPT = 8
_TOO_LATE = "The command came too late, or the door's link has restarted. See the log."
_UNSIGNED = "The door does not know the key that signed the command. Send it a new bundle first."

T = TypeVar("T")


class Orders:
    """Carries out the site's orders. `progress` has the latest few, keyed by their challenge."""

    def __init__(self, config: Config, on_news: Callable[[], None]) -> None:
        self._config, self._on_news = config, on_news
        self._challenges: dict[bytes, float] = {}
        self._mutex = threading.Lock()
        self.progress: dict[bytes, OrderProgress] = {}

    def challenge(self) -> bytes:
        challenge = secrets.token_bytes(16)
        self._challenges = _latest(self._challenges, challenge, time.monotonic(), _CHALLENGES_KEPT)
        return challenge

    def take(self, order: Order, key: DoorKey) -> None:
        if order.challenge in self.progress:
            return  # The site repeats an order until it hears how that went.
        issued = self._challenges.pop(order.challenge, None)
        if not order.is_from_site(key):
            self._tell(order, OrderProgress(done=True, failure=_UNSIGNED))
        elif issued is None or time.monotonic() - issued > CHALLENGE_SECONDS:
            self._tell(order, OrderProgress(done=True, failure=_TOO_LATE))
        else:
            self._tell(order, OrderProgress())
            threading.Thread(target=self._carry_out, args=[order], daemon=True).start()

    def _carry_out(self, order: Order) -> None:
        progress, by = OrderProgress(), f"{order.by}, over the link"

        def note(text: str) -> None:
            nonlocal progress
            progress = replace(progress, notes=(*progress.notes, text))
            self._tell(order, progress)

        try:
            if order.capture is None:
                ask_daemon(self._config, UnlockRequest(None, by))
            else:
                reply = ask_daemon(self._config, CaptureRequest(order.capture, by), note)
                file = Path(msgspec.convert(reply.result, CaptureReport).file)
                progress = replace(progress, capture=capture_id(read_sealed(file)))
        except (EdgeIrisError, OSError) as error:
            progress = replace(progress, failure=str(error))
        self._tell(order, replace(progress, done=True))

    def _tell(self, order: Order, progress: OrderProgress) -> None:
        with self._mutex:
            self.progress = _latest(self.progress, order.challenge, progress, _ORDERS_KEPT)
        self._on_news()


def _latest(known: dict[bytes, T], key: bytes, value: T, most: int) -> dict[bytes, T]:
    return dict([*(known | {key: value}).items()][-most:])
