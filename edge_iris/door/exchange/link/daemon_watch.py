"""What the daemon does, as the link process hears it. The daemon may come and go."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from edge_iris.door.config import Config
from edge_iris.door.events import Event
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.socket import follow_events, read_status
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.dialogue import LiveState

_LOOK_SECONDS = 2.0
_REST_SECONDS = 0.1  # The tick takes one message at a time, so this leaves it room for others.


class DaemonWatch:
    """Listeners run on this watch's threads. `state` is None while no daemon answers."""

    def __init__(self, config: Config, stop: threading.Event) -> None:
        self._config, self._stop = config, stop
        self._stale = threading.Event()
        self.on_event: list[Callable[[Event], None]] = []
        self.on_state: list[Callable[[LiveState | None], None]] = []
        self.state: LiveState | None = None
        self.looked = threading.Event()
        for work in (self._follow, self._look):
            threading.Thread(target=work, daemon=True).start()

    def _follow(self) -> None:
        while not self._stop.is_set():
            with suppress(EdgeIrisError, OSError):
                for event in follow_events(self._config):
                    if self._stop.is_set():
                        return
                    self._stale.set()
                    for listener in self.on_event:
                        listener(event)
            self._stale.set()
            self._stop.wait(_LOOK_SECONDS / 4)

    def _look(self) -> None:
        while not self._stop.is_set():
            self._stale.clear()
            if (state := self._read()) != self.state:
                self.state = state
                for listener in self.on_state:
                    listener(state)
            self.looked.set()
            time.sleep(_REST_SECONDS)
            self._stale.wait(_LOOK_SECONDS)

    def _read(self) -> LiveState | None:
        try:
            status = read_status(self._config)
        except (EdgeIrisError, OSError):
            return None
        return LiveState(
            locked=status.locked,
            door_open=status.inputs.get(Input.DOOR_CONTACT),
            alarms=status.alarms,
            faults=status.faults,
            lockdown=status.lockdown,
            is_reader=status.panel is not None,
            clock_trusted=status.clock_trusted,
        )
