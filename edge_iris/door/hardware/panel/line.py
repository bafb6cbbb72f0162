"""The serial port, as libosdp's channel. It keeps the replies that go out, for their headers."""

import binascii
import errno
import os
import select
from dataclasses import dataclass
from pathlib import Path

import serial
from osdp import Channel

from edge_iris.errors import EdgeIrisError

ACK, NAK, CCRYPT = 0x40, 0x41, 0x76  # The last answers the secure channel's challenge.

_MARK, _START = b"\xff", b"\x53"
# A frame holds its start, address, two bytes of length, control, any security block, and its code.
_CONTROL = 4
_FIRST_BLOCK_WITH_MAC = 0x15
_HEARD_BYTES = 2048
_HAS_SECURITY_BLOCK = 0b1000
_HAS_CRC, _CRC_START = 0b100, 0x1D0F
_SEQUENCE = 0b11
_NEEDS_SECURE_CHANNEL = 0x06
_WRITE_SECONDS = 0.2


class PortError(EdgeIrisError):
    """A serial port that cannot be had, or has gone."""


@dataclass(frozen=True, slots=True)
class SentFrame:
    data: bytes

    @property
    def sequence(self) -> int:
        """The number of the command that it answers. A panel starts afresh with 0."""
        return self.data[_CONTROL] & _SEQUENCE

    @property
    def code(self) -> int:
        """The reply code, which is not encrypted even on the secure channel."""
        block = self.data[_CONTROL + 1] if self.data[_CONTROL] & _HAS_SECURITY_BLOCK else 0
        return self.data[_CONTROL + 1 + block]

    def emptied(self) -> bytes:
        """A reply to the same command that says nothing, or asks for a new secure session."""
        secure = self.data[_CONTROL] & _HAS_SECURITY_BLOCK
        body = bytes([NAK, _NEEDS_SECURE_CHANNEL] if secure else [ACK])
        return _with_crc(self.data[:_CONTROL] + bytes([self.sequence]) + body)


def _with_crc(frame: bytes) -> bytes:
    """`frame` lacks its check bytes. Its length and control byte are set to suit them."""
    frame = _reheaded(frame, 2, frame[_CONTROL] | _HAS_CRC)
    return _MARK + frame + binascii.crc_hqx(frame, _CRC_START).to_bytes(2, "little")


def _with_checksum(reply: bytes) -> bytes:
    """Swaps a reply's CRC for a checksum, unless it has a MAC, which covers the header."""
    frame = reply.removeprefix(_MARK)
    if frame[_CONTROL] & _HAS_SECURITY_BLOCK and frame[_CONTROL + 2] >= _FIRST_BLOCK_WITH_MAC:
        return reply
    frame = _reheaded(frame[:-2], 1, frame[_CONTROL] & ~_HAS_CRC)
    return _MARK * reply.startswith(_MARK) + frame + bytes([-sum(frame) % 256])


def _reheaded(frame: bytes, check_bytes: int, control: int) -> bytes:
    length = (len(frame) + check_bytes).to_bytes(2, "little")
    return frame[:2] + length + bytes([control]) + frame[_CONTROL + 1 :]


def _asked_with_checksum(heard: bytes, reply: SentFrame) -> bool:
    """Whether the last whole command to the reader ended in a checksum and not a CRC."""
    addresses = reply.data[1] & 0x7F, 0x7F  # The reader's own, and the broadcast address.
    start = len(heard)
    while (start := heard.rfind(_START, 0, start)) >= 0:
        length = int.from_bytes(heard[start + 2 : start + _CONTROL], "little")
        frame = heard[start : start + length]
        if len(frame) != length or length <= _CONTROL + 2 or frame[1] not in addresses:
            continue
        if frame[_CONTROL] & _HAS_CRC:
            if _with_crc(frame[:-2]) == _MARK + frame:
                return False
        elif sum(frame) % 256 == 0:
            return True
    return False


class PanelLine(Channel):
    """libosdp calls `read`, `write` and `flush` from C, so their errors wait for `wait`."""

    def __init__(self, port: Path, baud: int) -> None:
        self.sent: list[SentFrame] = []
        self.bytes_heard = 0
        self.muted = False
        self.not_to_repeat: SentFrame | None = None
        self._name, self._failed, self._heard = port, False, b""
        try:
            self._port = serial.Serial(
                str(port), baud, timeout=0, write_timeout=_WRITE_SECONDS, exclusive=True
            )
        except OSError as error:
            raise PortError(_why_not(port, error.errno)) from None

    def wait(self, seconds: float) -> None:
        """Returns early when bytes come."""
        if self._failed:
            raise PortError(f"The port {self._name} has gone. Check the RS-485 adapter.")
        select.select([self._port], [], [], seconds)

    def read(self, max_bytes: int) -> bytes:
        try:
            data = b"" if self.muted else self._port.read(max_bytes)
        except OSError:
            data, self._failed = b"", True
        self.bytes_heard += len(data)
        self._heard = (self._heard + data)[-_HEARD_BYTES:]
        return data

    def write(self, buf: bytes) -> int:
        frame = SentFrame(bytes(buf).removeprefix(_MARK))
        if frame != self.not_to_repeat:
            self.not_to_repeat = None
            self.sent.append(frame)
        reply = frame.emptied() if self.not_to_repeat else bytes(buf)
        # libosdp always answers with a CRC, but a panel expects the kind of check that it sent.
        if _asked_with_checksum(self._heard, frame):
            reply = _with_checksum(reply)
        try:
            if not self.muted:
                self._port.write(reply)
        except OSError:
            self._failed = True
        return len(buf)

    def flush(self) -> None:
        self.read(4096)

    def close(self) -> None:
        self._port.close()


def _why_not(port: Path, number: int | None) -> str:
    if number == errno.ENOENT:
        return f"There is no port {port}. Plug the RS-485 adapter in, or correct [panel] port."
    if number in (errno.EACCES, errno.EPERM):
        return f"This user may not open the port {port}. Add it to the group dialout."
    if number in (errno.EAGAIN, errno.EBUSY):
        return f"Another program or a running door holds the port {port}."
    return f"Cannot open the port {port}: {os.strerror(number) if number else 'not a serial port'}."
