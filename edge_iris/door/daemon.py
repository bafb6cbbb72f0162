"""Puts a door together and runs it."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge_iris.door.config import Config, ConfigError
from edge_iris.door.config_file import parse_config, read_config_text
from edge_iris.door.controller.supervisor import DoorwayFactory
from edge_iris.door.controller.tick import Controller
from edge_iris.door.events import Event
from edge_iris.door.hardware.files_camera import VisitorQueue
from edge_iris.door.hardware.gpio import GpioError, GpioPins
from edge_iris.door.hardware.panel.key import read_panel_key
from edge_iris.door.hardware.pins import Pins, SimulatedPins
from edge_iris.door.ipc.socket import is_running
from edge_iris.door.last_good import LastGood, keep_as_last_good, read_last_good
from edge_iris.door.policy.state import Door
from edge_iris.errors import EdgeIrisError

STOP_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")


def run_from_file(path: Path, on_event: Callable[[Event], None]) -> None:
    """Runs the door. If its config is broken, the safe parts run on the last good config."""
    text = None
    try:
        text = read_config_text(path)
        config = parse_config(text, path)
        _refuse_second_daemon(config)
        pins = GpioPins(config)
    except (ConfigError, GpioError) as error:
        last_good = read_last_good(path, error)
        if last_good.text == text:
            raise
        _run_last_good(last_good, error, on_event)
        return
    with closing(pins):
        faults = {}
        try:
            keep_as_last_good(path, text)
        except OSError as error:
            faults["config"] = (
                f"Cannot keep a copy as {error.filename}: {error.strerror}. "
                "A slip in the config would stop the door, exit button and all."
            )
        with stopped_by_signals(None) as stopping:
            _controller(config, pins, faults).run(on_event, None, stopping)


def _run_last_good(
    last_good: LastGood, error: EdgeIrisError, on_event: Callable[[Event], None]
) -> None:
    config = last_good.config
    _refuse_second_daemon(config)
    if last_good.rewired:
        meanwhile = f"No pin is driven, so the exit button is dead, since {last_good.rewired}."
    elif config.is_reader:
        meanwhile = "The panel is sent no read, only tamper."
    else:
        meanwhile = "Only the exit button, fire input and alarms run, on the last good wiring."
    faults = {"config": f"{error} {meanwhile} Mend the file and restart the daemon."}
    pins = SimulatedPins() if last_good.rewired else GpioPins(config)
    with stopped_by_signals(None) as stopping, closing(pins):
        door = Door(config, config_broken=True)
        Controller(door, pins, None, faults).run(on_event, None, stopping)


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
    _refuse_second_daemon(config)
    with stopped_by_signals(stop) as stopping, closing(pins or GpioPins(config)) as wired:
        _controller(config, wired, {}).run(on_event, open_doorway, stopping)


def _controller(config: Config, pins: Pins, faults: dict[str, str]) -> Controller:
    files = None if config.camera.can.watch else VisitorQueue(config.camera.folder)
    if config.is_reader and sys.platform != "linux":
        raise EdgeIrisError('[lock] driver = "panel" needs Linux.')
    if config.is_reader and files is not None and config.panel.secure:
        read_panel_key(config.panel.key_file)  # The files would wait for the panel for ever.
    return Controller(Door(config, paced=files is None), pins, files, faults)


def _refuse_second_daemon(config: Config) -> None:
    if is_running(config):
        raise EdgeIrisError(f"A daemon is already running for the door in {config.door.state_dir}.")


@contextmanager
def stopped_by_signals(stop: threading.Event | None) -> Iterator[Callable[[], bool]]:
    stop = stop or threading.Event()
    # A list is used because a second signal could deadlock on the lock inside an Event.
    received: list[int] = []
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
