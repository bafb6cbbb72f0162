"""A real Mosquitto on loopback, a network that can be cut, and doors on the link."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from edge_iris.door.audit import read_log
from edge_iris.door.exchange.link.process import DoorLink
from edge_iris.protocol.link.mqtt import Connection
from edge_iris.protocol.terms import Broker
from edge_iris.site.logs.reading import audit_log
from tests.door.running import COMMAND, PATIENCE_SECONDS, wait_until

HOST = "127.0.0.1"
PC_COMMAND = [sys.executable, "-c", "from edge_iris.cli.main import main; main()"]
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


def logged(site):
    return [(entry.event, entry.count) for entry in reversed(audit_log(site)[0])]


def logs_agree(site, door):
    return logged(site) == [(e.event, e.count) for e in read_log(door.config.log_file)]


class Mosquitto:
    def __init__(self, config, port):
        self.config, self.port, self.process = config, port, None
        self.start()

    @classmethod
    def plain(cls, folder, *lines):
        """One that a site already has. Unless `lines` say otherwise, anyone may do anything."""
        port, config = free_port(), folder / f"plain-{len(list(folder.iterdir()))}.conf"
        lines = f"listener {port} {HOST}", "user root", *(lines or ["allow_anonymous true"])
        config.write_text("\n".join([*lines, "set_tcp_nodelay true", ""]))
        return cls(config, port)

    def start(self):
        log = self.config.with_suffix(".log")
        with log.open("w") as output:
            self.process = subprocess.Popen([MOSQUITTO, "-c", self.config], stderr=output, cwd="/")
        wait_until(lambda: " running" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)

    def forget(self):
        """Restarts with nothing."""
        self.close()
        for saved in self.config.parent.glob("data/*"):
            saved.unlink()
        self.start()

    def close(self):
        self.process.kill()
        self.process.wait()


class Network:
    """Passes bytes between its own port and the broker's, until it is cut."""

    def __init__(self, broker_port):
        self._server = socket.create_server((HOST, 0))
        self.port, self._broker = self._server.getsockname()[1], (HOST, broker_port)
        self._lines, self._trap, self._mutex = [], None, threading.Lock()
        self.down = False
        self.carried = {"up": 0, "down": 0}
        threading.Thread(target=self._accept, daemon=True).start()

    def after(self, count, way, action):
        """Do `action` once so many more bytes have gone "up" to the broker, or "down"."""
        limit = self.carried[way] + count
        return self.when(lambda: self.carried[way] >= limit, action)

    def when(self, condition, action):
        """Do `action` before the first bytes that pass once `condition` holds."""
        self._trap = condition, action, threading.Event()
        return self._trap[2]

    def cut(self):
        self.down = True
        for line in self._lines:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._lines.append(self._server)
        self.cut()
        for line in self._lines:
            line.close()

    def _accept(self):
        with suppress(OSError):
            while near := self._server.accept()[0]:
                try:
                    if self.down:
                        raise ConnectionRefusedError
                    far = socket.create_connection(self._broker)
                except OSError:
                    near.close()
                    continue
                self._lines += [near, far]
                for ends in ((near, far, "up"), (far, near, "down")):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, way):
        with suppress(OSError):
            while data := source.recv(2**14):
                self.carried[way] += len(data)
                with self._mutex:
                    if (trap := self._trap) and trap[0]():
                        self._trap = None
                        trap[1]()
                        trap[2].set()
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


class LinkInThread:
    def __init__(self, door):
        self.said, self._stop = [], threading.Event()
        self.link = DoorLink(door.config, door.config_file, self.said.append)
        self._thread = threading.Thread(target=self.link.run, args=[self._stop.is_set], daemon=True)
        self._thread.start()

    def wait_for_broker(self):
        wait_until(lambda: any("Connected" in line for line in self.said), lambda: self.said)
        return self

    def close(self):
        self._stop.set()
        self._thread.join(PATIENCE_SECONDS)


class LinkInProcess:
    """`edge-iris-door link`."""

    def __init__(self, door):
        self._log = door.config_file.with_name("link.log")
        with self._log.open("w") as output:
            self.process = subprocess.Popen(
                [*COMMAND, "link", "--config", door.config_file], stdout=output, stderr=output
            )

    @property
    def said(self):
        return self._log.read_text()

    def wait_for_broker(self):
        wait_until(lambda: "Connected" in self.said, lambda: self.said)
        return self

    def close(self):
        self.process.kill()
        self.process.wait()


class Meddler:
    """All that an open broker could do: it keeps every message, and sends what it likes."""

    def __init__(self, port):
        self.heard = []
        self._connection = Connection(
            Broker(HOST, port, False), lambda _, got: self.heard.append(got), lambda _: None
        )
        wait_until(lambda: self._connection.connected)
        self._connection.subscribe("#")
        self.send("meddler", b"")

    def send(self, topic, payload, retain=False):
        self._connection.publish(topic, payload, retain=retain, confirm=True)

    def retained(self):
        """What the broker holds now, by topic."""
        self.heard, mark = [], os.urandom(8)
        self._connection.subscribe("#")
        self.send("meddler", mark)
        wait_until(lambda: any(got.payload == mark for got in self.heard))
        return {got.topic: got.payload for got in self.heard if got.retained}

    def close(self):
        self._connection.close()
