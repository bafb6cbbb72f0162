import signal

import pytest

from edge_iris.door.cli import record
from edge_iris.door.record_order import recording_is_wanted, recordings, recordings_dir


@pytest.fixture(autouse=True)
def hang_ups_are_heard():
    """Tests that are run under nohup would otherwise ignore them, as the command then does."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_recording_and_leaves_none_at_the_door(door, tmp_path, monkeypatch, name):
    def one_visit_then_the_signal(seconds):
        assert recording_is_wanted(door.config)
        recordings_dir(door.config).mkdir()
        (recordings_dir(door.config) / "1.recording").write_bytes(b"sealed")
        signal.raise_signal(getattr(signal, name))

    door.configure(camera={"source": "picamera2"})
    door.config.run_dir.mkdir(parents=True)
    monkeypatch.setattr(record, "ask_daemon", lambda *_: None)
    monkeypatch.setattr(record.time, "sleep", one_visit_then_the_signal)
    record.record(door.config_file, visits=3, minutes=1, out=tmp_path / "out")
    assert (recordings(door.config), recording_is_wanted(door.config)) == ([], False)
    assert (tmp_path / "out/1.recording").read_bytes() == b"sealed"
