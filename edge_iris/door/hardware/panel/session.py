"""One libosdp reader on an open line, and whether the panel has really got what it was sent."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import osdp
from osdp import Capability, CompletionStatus, LibFlag

from edge_iris import __version__
from edge_iris.door.config import Config
from edge_iris.door.hardware.panel.line import NAK, PanelLine, SentFrame

_REFRESH_SECONDS = 0.005
# The project owns no IEEE vendor code. This is 02-45-49, from the range that IEEE leaves for local
# use. libosdp sends the lowest byte first.
_VENDOR_CODE = 0x494502
_PI_SERIAL_NUMBER = Path("/sys/firmware/devicetree/base/serial-number")
_CAPABILITIES = [
    (Capability.CardDataFormat, 1, 0),  # Card numbers are sent as bits.
    (Capability.LEDControl, 4, 1),  # One LED, with timers and any colour.
    (Capability.AudibleControl, 2, 1),  # One buzzer, with timers.
]


def _identity(config: Config) -> osdp.PdId:
    """Panels list their readers by this, so the serial number differs from door to door."""
    own = f"{config.door.name} {config.panel.address}".encode()
    with suppress(OSError):
        own = _PI_SERIAL_NUMBER.read_bytes()
    firmware = int.from_bytes(bytes(int(part) for part in __version__.split(".")[:3]), "big")
    return osdp.PdId(
        vendor_code=_VENDOR_CODE, serial_number=zlib.crc32(own) >> 1, firmware_version=firmware
    )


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
        config: Config,
        key: bytes | None,
        on_command: Callable[[osdp.Command], osdp.Command | None],
        keyless_install: bool = False,
    ) -> None:
        self._line, self._secure = line, key is not None or keyless_install
        flags = [LibFlag.EnforceSecure] if key else [LibFlag.InstallMode] * keyless_install
        osdp.set_log_handler(lambda *_: None)  # A noisy line would fill the journal.
        address, baud = config.panel.address, config.panel.baud
        self._device = osdp.PeripheralDevice(
            osdp.PDInfo(address, line, key, flags=flags, id=_identity(config), baud_rate=baud),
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
        while self._device.get_command(-1):  # libosdp keeps every command until it is fetched.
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
        """The number of sound frames since the last call, for any address."""
        counts = self._device.get_metrics() or osdp.Metrics()
        return counts.packets_received - counts.packet_check_errors

    def offer(self, event: osdp.Event) -> None:
        """Queues an event. The one before must have been taken, lost or withdrawn."""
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
        self._device.start()  # libosdp can tear down only a device that was started.
        self._device.teardown()

    def _on_completion(self, _: osdp.Event, status: CompletionStatus) -> None:
        if status == CompletionStatus.Ok and self._line.sent:
            self.handover, self._carrier = Handover.SENT, self._line.sent[-1]
        else:
            self.handover = Handover.LOST
