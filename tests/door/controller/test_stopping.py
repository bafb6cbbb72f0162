"""The daemon under signals, with a socket in systemd's place."""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

from edge_iris.door.audit import read_log
from edge_iris.door.controller import event_output, supervisor
from edge_iris.door.controller.tick import TICK_SECONDS
from edge_iris.door.daemon import run_door
from edge_iris.errors import EdgeIrisError
from tests.door.running import (
    CAMERA,
    COMMAND,
    PATIENCE_SECONDS,
    DoorInProcess,
    DoorInThread,
    is_gone,
    scanner_pid,
    wait_until,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and sockets")


@pytest.mark.parametrize("how", ["SIGTERM", "SIGINT"])
def test_a_stop_in_the_middle_of_an_unlock_locks_first(door, closed_afterwards, how):
    door.configure(lock={"open_seconds": 300})
    door.install("ada")
    door.queue("ada")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        systemd.settimeout(PATIENCE_SECONDS)
        address = "@" + systemd.getsockname()[1:].decode()
        environment = os.environ | {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "500000"}
        daemon = closed_afterwards(
            DoorInProcess(
                door.config_file,
                env=environment,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        )
        wait_until(lambda: systemd.recv(64) == b"READY=1")
        daemon.events.next("unlocked")
        assert [systemd.recv(64) for _ in range(3)] == [b"WATCHDOG=1"] * 3
        scanner = scanner_pid(door.config)
        daemon.process.send_signal(getattr(signal, how))
        assert daemon.join() == 0
    daemon.events.next("locked", "stopping")
    assert [entry.event for entry in read_log(door.config.log_file)][-2:] == ["locked", "stopped"]
    assert is_gone(scanner)


def test_a_killed_daemon_leaves_no_scanner_and_starts_again_locked(door, closed_afterwards):
    door.install("ada")
    door.configure(lock={"open_seconds": 300})
    (visitor,) = door.queue("ada")
    daemon = closed_afterwards(DoorInProcess(door.config_file))
    daemon.events.next("unlocked")
    with pytest.raises(EdgeIrisError, match="already running"):
        run_door(door.config, print)
    scanner = scanner_pid(door.config)
    daemon.close()
    wait_until(lambda: is_gone(scanner))

    (door.config.camera.folder / visitor).unlink()
    again = closed_afterwards(DoorInThread(door.config))
    again.join()
    assert [e["event"] for e in again.events.of("locked", "unlocked", "fault")] == ["locked"]


def test_a_reader_that_has_stopped_reading_cannot_keep_the_daemon_from_stopping(door):
    for number in range(2000):
        (door.config.camera.folder / f"{number}.png").touch()
    command = [*COMMAND, "run", "--json", "--config", door.config_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, pipesize=4096) as process:
        try:
            select.select([process.stdout], [], [], PATIENCE_SECONDS)
            wait_until(lambda: sum(entry.count for entry in read_log(door.config.log_file)) > 100)
            process.terminate()
            assert process.wait(PATIENCE_SECONDS) == 0
        finally:
            process.kill()


def test_a_tick_that_wakes_after_its_time_does_not_wait_for_ever(door, no_scanner, monkeypatch):
    """A slow handler stands for a busy computer, and nothing else comes to end the wait."""
    door.configure(camera=CAMERA)
    monkeypatch.setattr(supervisor, "FIRST_RESTART_SECONDS", 10 * PATIENCE_SECONDS)
    stop, ended, main = threading.Event(), threading.Event(), threading.get_ident()

    def wake_late(*_):
        assert not stop.is_set(), "the tick is still waiting"
        time.sleep(5 * TICK_SECONDS)
        stop.set()

    def interrupt():
        wait_until(lambda: "ready" in events)
        time.sleep(3 * event_output.WRITE_EVERY_SECONDS)  # A write of the log wakes the tick too.
        signal.pthread_kill(main, signal.SIGUSR1)
        if not ended.wait(PATIENCE_SECONDS):
            signal.pthread_kill(main, signal.SIGUSR1)

    events, previous = [], signal.signal(signal.SIGUSR1, wake_late)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        run_door(door.config, lambda event: events.append(event.event), stop=stop)
    finally:
        ended.set()
        signal.signal(signal.SIGUSR1, previous)
    assert events[-1] == "stopped"
