import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edge_iris.door import audit
from edge_iris.door.controller import event_output
from edge_iris.door.controller.event_output import EventOutput
from edge_iris.door.events import Event
from edge_iris.protocol.messages import with_gaps
from tests.door.failing_sd_card import full
from tests.door.running import wait_until

NOON = 1_767_614_400.0


def event(reason, kind="denied", person=None, at=0, person_id=None):
    return Event(kind, 1.0, person, str(reason), None, NOON + at, True, person_id)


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
    sending = EventOutput(door.config, lambda event: None, lambda part, fault: faults.append(fault))
    sending.send(event("after"))
    sending.close(None)
    assert reasons(path) == ["the log before this was damaged", "after"]
    (kept,) = path.parent.glob("*.damaged-*")
    assert kept.read_bytes() == damaged
    assert kept.name in faults[0]
    assert faults[-1] is None


def test_damaged_logs_cannot_fill_the_disk(tmp_path):
    for number in range(6):
        (tmp_path / "log").write_text(str(number))
        audit.set_log_aside(tmp_path / "log")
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
    monkeypatch.setattr(event_output, "RETRY_SECONDS", 0.01)
    return pragmas


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "readonly")]
)
def test_events_wait_in_memory_until_the_disk_can_be_written(door, disk, pragma, cause):
    disk.append(pragma)
    faults, heard = [], []
    sending = EventOutput(door.config, heard.append, lambda part, fault: faults.append(fault))
    sending.send(event("first"))
    assert cause in wait_until(lambda: faults)[0]
    sending.send(event("second"))
    wait_until(lambda: len(heard) == 2)
    disk.clear()
    wait_until(lambda: faults[-1] is None)
    sending.close(None)
    assert reasons(door.config.log_file) == ["first", "second"]


def test_the_log_admits_to_events_that_memory_could_not_hold(door, disk, monkeypatch):
    monkeypatch.setattr(event_output, "MAX_WAITING", 3)
    disk.append("query_only = 1")
    faults = []
    sending = EventOutput(door.config, lambda event: None, lambda part, fault: faults.append(fault))
    for number in range(10):
        sending.send(event(number, "unlocked" if number == 1 else "denied"))
    tries = len(faults)
    wait_until(lambda: len(faults) > tries + 1)
    disk.clear()
    wait_until(lambda: faults[-1] is None)
    sending.close(None)
    assert reasons(door.config.log_file) == ["7 events could not be written", "1", "8", "9"]


def run_with(door, *reasons):
    sending = EventOutput(door.config, lambda event: None, lambda *fault: None)
    for reason in reasons:
        sending.send(event(reason, "unlocked"))
    sending.close(None)


def test_unlocks_that_a_full_sd_card_and_a_restart_lose_leave_one_gap(door):
    run_with(door, "before")
    for _ in range(2):
        with full():
            run_with(door, "lost")
    run_with(door, "after")
    run_with(door, "later")
    assert reasons(door.config.log_file) == ["before", event_output.NOT_CLOSED, "after", "later"]


def delete_rows(path):
    with closing(sqlite3.connect(path)) as log, log:
        log.execute("DELETE FROM events")


@pytest.mark.parametrize("wipe", [lambda path: path.write_bytes(b""), Path.unlink, delete_rows])
def test_a_wiped_log_begins_again_with_a_gap_and_under_another_id(door, wipe):
    run_with(door, "before")
    first = audit.export_log(door.config.log_file).log_id
    wipe(door.config.log_file)
    run_with(door, "after")
    log = audit.export_log(door.config.log_file)
    assert [entry.event for entry in log.entries] == ["gap", "unlocked"]
    assert log.log_id != first


def test_guidance_is_told_but_not_written_to_the_sd_card(door):
    heard = []
    sending = EventOutput(door.config, heard.append, lambda *fault: None)
    sending.send(event("closer", "guidance"))
    sending.close(None)
    assert len(heard) == 1
    assert not door.config.log_file.exists()


@pytest.mark.parametrize("failure", [ValueError, SystemExit, BrokenPipeError])
def test_a_listener_that_raises_hears_every_later_event(door, failure):
    heard, faults = [], []

    def listener(event):
        heard.append(event.reason)
        raise failure

    sending = EventOutput(door.config, listener, lambda part, fault: faults.append(part))
    for number in range(3):
        sending.send(event(number))
    sending.close(None)
    assert heard == ["0", "1", "2"]
    assert ("listener" in faults) == (failure is not BrokenPipeError)


@pytest.mark.parametrize("batch", [1, 100])
def test_repeats_merge_until_something_else_happens_or_an_hour_has_passed(tmp_path, batch):
    events = [
        *(event(why, at=n) for n, why in enumerate(["blurred", "too dark"] * 3)),
        *(event("holiday", person="Ann", person_id=n, at=9) for n in (1, 2, 1)),
        *(event("x", kind, at=10) for kind in ["unlocked", "unlocked", "alarm", "alarm"]),
        *(event("blurred", at=at) for at in (20, 3619, 3620)),
        *(event("camera", kind, at=3700) for kind in ["fault", "recovered", "fault"]),
    ]
    for start in range(0, len(events), batch):
        audit.append(tmp_path / "log", events[start : start + batch], 100)
    entries = audit.read_log(tmp_path / "log")
    assert [entry.count for entry in entries] == [3, 3, 2, 1, 1, 1, 1, 1, 2, 1, 2, 1]
    assert [entry.number for entry in entries] == list(range(1, 13))
    assert (entries[1].time, entries[1].last_time) == (NOON + 1, NOON + 5)
    assert [entry.person_id for entry in entries[2:4]] == [1, 2]


def test_unlocks_and_alarms_are_dropped_last_and_each_loss_is_a_gap(tmp_path):
    path = tmp_path / "log"
    audit.append(path, [event("a"), event("x", "unlocked"), event("y", "alarm")], 100)
    audit.append(path, [event(number) for number in range(500)], 100)
    shown = [(e.event, e.reason) for e in with_gaps(audit.read_log(path))]
    assert shown[:5] == [
        ("gap", "1 entry was lost before this"),
        ("unlocked", "x"),
        ("alarm", "y"),
        ("gap", "402 entries were lost before this"),
        ("denied", "402"),
    ]
    assert len(shown) == 102


def test_a_full_log_does_not_leave_a_lockdown_looking_unlifted(tmp_path):
    path, kinds = tmp_path / "log", ["lockdown", "lockdown lifted"]
    audit.append(
        path, [*(event("at the door", kind) for kind in kinds), *map(event, range(200))], 100
    )
    assert [entry.event for entry in audit.read_log(path)[:2]] == kinds


def test_a_log_full_of_unlocks_still_shows_what_happened_lately(tmp_path):
    audit.append(tmp_path / "log", [event(number, "unlocked") for number in range(200)], 100)
    audit.append(tmp_path / "log", [event("camera", "fault")], 100)
    assert reasons(tmp_path / "log") == [*map(str, range(101, 200)), "camera"]


def test_each_new_log_has_an_id_of_its_own(tmp_path):
    ids = []
    for name in "aab":
        audit.append(tmp_path / name, [event(1)], 100)
        ids.append(audit.export_log(tmp_path / name).log_id)
    assert "" != ids[0] == ids[1] != ids[2]
