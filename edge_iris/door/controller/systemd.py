"""Telling systemd that the door is ready, and that its tick still turns (see sd_notify(3))."""

import os
import socket
import sys

PINGS_PER_TIMEOUT = 5


class Notifier:
    """Does nothing unless systemd started this process. It never waits."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval = int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6 / PINGS_PER_TIMEOUT
        self._next_ping = 0.0
        self._ready_unsent = False

    def ready(self) -> None:
        self._ready_unsent = not self._send(b"READY=1")

    def stopping(self) -> None:
        self._send(b"STOPPING=1")

    def alive(self, now: float) -> None:
        """Only the tick may call this. A ping from another thread would hide a stuck tick."""
        if self._ready_unsent:  # systemd's queue was full, as it can be during boot.
            self.ready()
        if self._interval and now >= self._next_ping:
            self._next_ping = now + self._interval
            self._send(b"WATCHDOG=1")

    def _send(self, message: bytes) -> bool:
        if self._address and sys.platform == "linux":
            try:
                with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
                    link.sendto(message, socket.MSG_DONTWAIT, self._address)
            except OSError:
                return False
        return True
