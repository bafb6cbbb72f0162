import sqlite3
from contextlib import closing

import pytest

from edge_iris.door import audit
from edge_iris.door.controller import recorder
from edge_iris.door.controller.recorder import Recorder
from edge_iris.door.events import Event
from tests.door.running import wait_until


def event(reason, kind="denied", person=None):
    return Event(kind, 1.0, person, str(reason), None, 1_767_614_400.0, True)


def reasons(path):
    return [entry.reason for entry in audit.read_log(path)]


def test_the_log_keeps_the_latest_events_and_its_file_stops_growing(tmp_path):
    path, sizes = tmp_path / "audit.sqlite", []
    for start in range(1000, 9000, 400):
        audit.append(path, [event(number) for number in range(start, start + 400)], 500)
        sizes.append(path.stat().st_size)
    assert reasons(path) == [str(number) for number in range(8500, 9000)]
    assert sizes[-1] <= sizes[3] + 4096


def test_text_that_could_steer_a_terminal_or_is_not_unicode_is_stored_as_escapes(tmp_path):
    audit.append(tmp_path / "log", [event("a\x1b[2J\n\udcff", person="李'); --")], 100)
    (entry,) = audit.read_log(tmp_path / "log")
    assert (entry.reason, entry.person) == (r"a\x1b[2J\n\udcff", "李'); --")


def test_a_newer_log_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "log")) as log:
        log.execute("PRAGMA user_version = 2")
    before = (tmp_path / "log").read_bytes()
    with pytest.raises(audit.LogError, match="newer Edge Iris"):
        audit.append(tmp_path / "log", [event(1)], 100)
    assert (tmp_path / "log").read_bytes() == before


@pytest.mark.parametrize("offset", [0, 12_288], ids=["header", "an old page"])
def test_a_damaged_log_is_kept_aside_and_a_new_one_begun(door, offset):
    path, faults = door.config.log_file, []
    audit.append(path, [event(number) for number in range(2000)], 5000)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)
    damaged = path.read_bytes()
    with pytest.raises(audit.DamagedLog):
        audit.read_log(path)
    recording = Recorder(door.config, lambda event: None, faults.append)
    recording.record(event("after"))
    recording.close(None)
    assert reasons(path) == ["after"]
    (kept,) = path.parent.glob("*.damaged-*")
    assert kept.read_bytes() == damaged
    assert kept.name in faults[0]
    assert faults[-1] is None


def test_damaged_logs_cannot_fill_the_disk(tmp_path):
    for number in range(6):
        (tmp_path / "log").write_text(str(number))
        audit.set_aside(tmp_path / "log")
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["3", "4", "5"]


@pytest.fixture
def disk(monkeypatch):
    """A list of PRAGMAs that make SQLite behave as on a failing disk."""
    pragmas, connect = [], sqlite3.connect

    def hampered(*args, **options):
        connection = connect(*args, **options)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    monkeypatch.setattr(sqlite3, "connect", hampered)
    monkeypatch.setattr(recorder, "RETRY_SECONDS", 0.01)
    return pragmas


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "readonly")]
)
def test_events_wait_in_memory_until_the_disk_can_be_written(door, disk, pragma, cause):
    disk.append(pragma)
    faults, heard = [], []
    recording = Recorder(door.config, heard.append, faults.append)
    recording.record(event("first"))
    assert cause in wait_until(lambda: faults)[0]
    recording.record(event("second"))
    wait_until(lambda: len(heard) == 2)
    disk.clear()
    wait_until(lambda: faults[-1] is None)
    recording.close(None)
    assert reasons(door.config.log_file) == ["first", "second"]


def test_the_log_admits_to_events_that_memory_could_not_hold(door, disk, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_WAITING", 3)
    disk.append("query_only = 1")
    faults = []
    recording = Recorder(door.config, lambda event: None, faults.append)
    for number in range(10):
        recording.record(event(number))
    tries = len(faults)
    wait_until(lambda: len(faults) > tries + 1)
    disk.clear()
    wait_until(lambda: faults[-1] is None)
    recording.close(None)
    assert reasons(door.config.log_file) == ["log: 7 events were lost here", "7", "8", "9"]


def test_guidance_is_told_but_not_written_to_the_card(door):
    heard = []
    recording = Recorder(door.config, heard.append, lambda fault: None)
    recording.record(event("closer", "guidance"))
    recording.close(None)
    assert len(heard) == 1
    assert not door.config.log_file.exists()
