"""Puts a door together and runs it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from edge_iris.door.config import Config
from edge_iris.door.controller.supervisor import DoorwayFactory
from edge_iris.door.controller.tick import Controller
from edge_iris.door.events import Event
from edge_iris.door.hardware.files_camera import list_visitors
from edge_iris.door.hardware.gpio import GpioPins
from edge_iris.door.hardware.pins import Pins
from edge_iris.door.ipc.socket import is_running
from edge_iris.door.policy.state import Door
from edge_iris.errors import EdgeIrisError

STOP_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")


def run_door(
    config: Config,
    on_event: Callable[[Event], None],
    *,
    open_doorway: DoorwayFactory | None = None,
    pins: Pins | None = None,
    stop: threading.Event | None = None,
) -> None:
    """Runs until `stop` is set or the files camera has no visitor left, and ends locked.

    `on_event` is called on a helper thread. `open_doorway` stands in for the camera and lights;
    it is pickled and called in the scanner process. In the main thread, signals stop it too.
    """
    if is_running(config):
        raise EdgeIrisError(f"A daemon is already running for the door in {config.door.state_dir}.")
    files = not config.camera.can.watch
    door = Door(config, visitors=list_visitors(config.camera.folder) if files else None)
    with _stopping(stop) as stopping, closing(pins or GpioPins(config)) as wired:
        Controller(door, wired).run(on_event, open_doorway, stopping)


@contextmanager
def _stopping(stop: threading.Event | None) -> Iterator[Callable[[], bool]]:
    stop = stop or threading.Event()
    received: list[int] = []  # Not an Event, whose lock a second signal could find taken.
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)):
            if signal.getsignal(number) is not signal.SIG_IGN:
                previous[number] = signal.signal(number, lambda got, _: received.append(got))
    try:
        yield lambda: bool(received) or stop.is_set()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
