from datetime import UTC, date, datetime

import pytest

from edge_iris.protocol.messages import Log, LogEntry
from edge_iris.site.doors.pairing import pair
from edge_iris.site.logs.reading import audit_log
from edge_iris.site.people.editing import add_person, rename
from tests.site.samples import report

EVENING = datetime(2026, 3, 1, 20, tzinfo=UTC).timestamp()


@pytest.fixture(autouse=True)
def two_doors(site):
    pair(site, "front", everyone=True, time_zone="UTC")
    pair(site, "back", time_zone="Asia/Tokyo")


def log(site, door, *entries):
    return report(site, door, Log(entries)).log_entries


def events(site, **filters):
    return [entry.event for entry in audit_log(site, **filters)[0]]


def test_browsing_by_person_door_and_the_doors_own_day(site):
    add_person(site, "alice")
    log(site, "front", LogEntry(1, EVENING, "a", "alice"), LogEntry(2, EVENING + 1, "b"))
    log(site, "back", LogEntry(1, EVENING + 2, "c", "alice"))
    assert events(site) == ["c", "b", "a"]
    assert events(site, person="alice") == ["c", "a"]
    assert events(site, door="front") == events(site, until=date(2026, 3, 1)) == ["b", "a"]
    [entry], total = audit_log(site, person="alice", door="back", since=date(2026, 3, 2))
    assert (entry.time.hour, total) == (5, 1)
    assert (events(site, limit=1, offset=1), audit_log(site, limit=1)[1]) == (["b"], 3)


def test_overlapping_sticks_add_each_entry_once_even_when_numbers_restart(site):
    first, second = LogEntry(1, EVENING, "a"), LogEntry(2, EVENING, "a")
    assert log(site, "front", first) == 1
    assert log(site, "front", first, second) == 1
    assert log(site, "front", LogEntry(1, EVENING + 9, "after a new card")) == 1
    assert log(site, "front") == 0


def test_an_entry_belongs_to_the_person_with_its_id_whoever_has_the_name_now(site):
    add_person(site, "sam")
    rename(site, "sam", "Samuel")
    add_person(site, "sam")
    log(site, "front", *(LogEntry(n, EVENING + n, "a", "sam", person_id=n) for n in (1, 2)))
    assert [entry.person for entry in audit_log(site)[0]] == ["sam", "Samuel"]


def test_a_capture_logged_before_its_person_existed_is_theirs(site):
    log(site, "front", LogEntry(1, EVENING, "captured", "Alice"))
    add_person(site, "alice")
    assert events(site, person="alice") == ["captured"]


@pytest.mark.parametrize("moment", [-5.0, 1e300, float("nan")])
def test_a_broken_clock_loses_no_entry(site, moment):
    log(site, "front", LogEntry(1, moment, "a", clock_trusted=False))
    [entry], _ = audit_log(site)
    assert (entry.time.year, entry.clock_trusted) == (1970, False)
