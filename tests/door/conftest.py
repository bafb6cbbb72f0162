import sys
import time
from contextlib import ExitStack, closing

import pytest

from edge_iris.door import clock
from edge_iris.door.cli import main as cli
from tests.door.fake_gpiod import chip  # noqa: F401
from tests.door.paired import PairedDoor


@pytest.fixture
def door(tmp_path):
    return PairedDoor(tmp_path / "door")


@pytest.fixture
def closed_afterwards(monkeypatch):
    """Asks for monkeypatch so that a daemon is closed before its fakes are taken away."""
    with ExitStack() as stack:
        yield lambda daemon: stack.enter_context(closing(daemon))


@pytest.fixture
def jump_clock(monkeypatch, tmp_path):
    """A computer with no NTP and no battery clock, whose time of day can be moved by seconds."""
    monkeypatch.setattr(clock, "SYSTEM", tmp_path / "system")
    true_time = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: true_time() + seconds)


@pytest.fixture
def no_scanner(monkeypatch):
    """For daemons that need none: each scanner fails to start, which also costs no time."""
    monkeypatch.setattr(sys, "executable", "no-such-python")


@pytest.fixture
def picamera(monkeypatch, tmp_path_factory):
    from tests.door.fake_picamera2 import fit_camera

    return fit_camera(monkeypatch, tmp_path_factory.mktemp("sensors"))


@pytest.fixture
def command(door, monkeypatch, capsys):
    """Runs `edge-iris-door`, and returns what it printed or the error that it ended with."""

    def run(*words, fails=False):
        words = [*map(str, words), "--config", str(door.config_file)]
        monkeypatch.setattr(sys, "argv", ["edge-iris-door", *words])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        assert bool(ended.value.code) == fails, ended.value.code
        return ended.value.code if fails else capsys.readouterr().out

    return run
