"""One libosdp reader on an open line, and whether the panel has really got what it was sent."""

from collections.abc import Callable
from enum import Enum, auto

import osdp
from osdp import Capability, CompletionStatus, LibFlag

from edge_iris.door.config import PanelConfig
from edge_iris.door.hardware.panel.line import NAK, PanelLine, SentFrame

_REFRESH_SECONDS = 0.005
_CAPABILITIES = [
    (Capability.CardDataFormat, 1, 0),  # As bits.
    (Capability.LEDControl, 4, 1),  # One, timed and in any colour.
    (Capability.AudibleControl, 2, 1),  # One, timed.
]


class Handover(Enum):
    """libosdp calls an event complete once it is written. Only the next command shows receipt."""

    QUEUED = auto()
    SENT = auto()
    TAKEN = auto()
    LOST = auto()


class PanelSession:
    """With no `key` it speaks clear text or, if `keyless_install`, lets the panel set one."""

    def __init__(
        self,
        line: PanelLine,
        config: PanelConfig,
        key: bytes | None,
        on_command: Callable[[osdp.Command], osdp.Command | None],
        keyless_install: bool = False,
    ) -> None:
        self._line, self._secure = line, key is not None or keyless_install
        flags = [LibFlag.EnforceSecure] if key else [LibFlag.InstallMode] * keyless_install
        osdp.set_log_handler(lambda *_: None)  # A noisy line would fill the journal.
        self._device = osdp.PeripheralDevice(
            osdp.PDInfo(config.address, line, key, flags=flags, baud_rate=config.baud),
            osdp.PDCapabilities([*_CAPABILITIES]),
            osdp.LogLevel.Emergency,
            on_command,
            self._on_completion,
        )
        self.handover: Handover | None = None
        self._carrier: SentFrame | None = None

    @property
    def usable(self) -> bool:
        return self._device.is_sc_active() if self._secure else self._device.is_online()

    def wait(self) -> None:
        self._line.wait(_REFRESH_SECONDS)

    def refresh(self) -> list[SentFrame]:
        """Answers at most one command. The library's own thread is too slow for a shared line."""
        self._device.ctx.refresh()
        while self._device.get_command(-1):  # It keeps each until it is fetched.
            pass
        frames, self._line.sent = self._line.sent, []
        for frame in frames:
            if self.handover is Handover.SENT and frame != self._carrier:
                if frame.sequence == 0 or not self.usable:
                    self.handover = Handover.LOST
                elif frame.code != NAK:
                    self.handover = Handover.TAKEN
        return frames

    def whole_frames_heard(self) -> int:
        """Since the last call, for any address."""
        counts = self._device.get_metrics() or osdp.Metrics()
        return counts.packets_received - counts.packet_check_errors

    def offer(self, event: osdp.Event) -> None:
        """One at a time."""
        self.handover = Handover.QUEUED if self._device.submit_event(event) else Handover.LOST

    def withdraw(self) -> bool:
        """Returns whether it had been sent already."""
        if sent := self.handover is Handover.SENT:
            # libosdp repeats its last reply to a panel that missed it, however late that asks.
            self._line.not_to_repeat = self._carrier
        self._device.flush_events()
        self.handover = None
        return sent

    def close(self) -> None:
        self._line.muted = True
        self._device.start()  # Only one that was started can be torn down.
        self._device.teardown()

    def _on_completion(self, _: osdp.Event, status: CompletionStatus) -> None:
        if status == CompletionStatus.Ok and self._line.sent:
            self.handover, self._carrier = Handover.SENT, self._line.sent[-1]
        else:
            self.handover = Handover.LOST
