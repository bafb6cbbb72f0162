"""libosdp's own control panel, at the far end of a pseudo-terminal that a test can cut or spoil."""

import os
import random
import time
import tty
from contextlib import suppress

import osdp

from tests.door.running import wait_until

KEY = bytes.fromhex("a1b2c3d4e5f60718293a4b5c6d7e8f90")
ADDRESS = 1


class Cable(osdp.Channel):
    """`port` is the reader's end. A reply over `longest_heard` bytes is lost on the way."""

    def __init__(self, port):
        self.port, self.cut, self.longest_heard, self.noise = port, False, 4096, 0.0
        self.from_reader = b""
        self._random = random.Random(1)
        self.plug_in()

    def plug_in(self):
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port.symlink_to(os.ttyname(self._far))

    def close(self):
        if self.port.is_symlink():
            self.port.unlink()
            near, self._near = self._near, -1
            os.close(near)
            os.close(self._far)

    def read(self, max_bytes):
        with suppress(OSError):
            data = os.read(self._near, max_bytes)
            self.from_reader += data
            return b"" if self.cut or len(data) > self.longest_heard else self._spoilt(data)
        return b""

    def write(self, buf):
        with suppress(OSError):
            os.write(self._near, b"" if self.cut else self._spoilt(buf))
        return len(buf)

    def flush(self):
        self.read(4096)

    def _spoilt(self, data):
        return bytes(b ^ 0x10 if self._random.random() < self.noise else b for b in data)


class BenchPanel:
    """`cards` holds each read's bits, as text, and `arrivals` when it came."""

    def __init__(self, cable, key=KEY, address=ADDRESS, flags=(osdp.LibFlag.EnforceSecure,)):
        self.cards, self.arrivals, self.tampers, self._address = [], [], [], address
        osdp.set_log_handler(lambda *_: None)
        info = osdp.PDInfo(address, cable, key, flags=list(flags) if key else [])
        self._panel = osdp.ControlPanel([info], osdp.LogLevel.Emergency, self._hear)
        self._panel.start()

    def wait_for_reader(self):
        wait_until(lambda: self._panel.is_sc_active(self._address))
        return self

    def order(self, command):
        assert self._panel.submit_command(self._address, command)

    def close(self):
        if self._panel.thread:
            self._panel.teardown()

    def _hear(self, _, event):
        if isinstance(event, osdp.events.CardRead):
            assert event.format == osdp.CardFormat.Wiegand
            self.arrivals.append(time.monotonic())
            self.cards.append("".join(f"{byte:08b}" for byte in event.data)[: event.bits])
        elif isinstance(event, osdp.events.Status):
            self.tampers.append(bool(event.report[0]))
        return 0


def as_reader(door, **sections):
    """Configures a PairedDoor as a panel's reader, and returns its port."""
    (door.folder / "panel.key").write_text(KEY.hex() + "\n", encoding="ascii")
    panel = {"port": "port", "address": ADDRESS} | sections.pop("panel", {})
    door.configure(lock={"driver": "panel"}, panel=panel, **sections)
    return door.folder / "port"
