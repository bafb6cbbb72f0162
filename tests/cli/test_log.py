import csv
from datetime import UTC, datetime

import pytest

from edge_iris.protocol.messages import Log, LogEntry
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people.editing import add_person
from tests.cli.commands import run_command
from tests.site.samples import PASSPHRASE, report


@pytest.fixture
def log(site, capsys, monkeypatch):
    def at(day, hour):
        return datetime(2030, 1, day, hour, tzinfo=UTC).timestamp()

    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    monkeypatch.chdir(site.path.parent)
    add_person(site, "=ada")
    pair(site, "front", time_zone="Asia/Tokyo")
    entries = (
        LogEntry(1, at(1, 1), "unlocked", "=ada", person_id=1),
        LogEntry(2, at(1, 16), "denied", reason="blurred", count=7, last_time=at(1, 17)),
        LogEntry(5, at(3, 1), "alarm", reason="forced"),
    )
    report(site, "front", Log(entries))
    return lambda options: run_command(f"log site {options}", capsys)


@pytest.mark.parametrize(
    ("options", "events"),
    [
        ("", "alarm gap denied unlocked"),
        ("--until 2030-01-01", "unlocked"),
        ("--day 2030-01-02", "denied"),
        ("--since '2030-01-01 10:01' --until '2030-01-03 09:59'", "denied"),
        ("--event ALARM --event gap", "alarm gap"),
        ("--event unlocked,denied --since 2030-01-02", "denied"),
    ],
)
def test_filters_go_by_the_doors_clock(log, options, events):
    assert [entry["event"] for entry in log(f"--json {options}").json] == events.split()


def test_repeats_are_counted_and_a_name_is_no_formula(log):
    assert "blurred (7 times, until 2030-01-02 02:00)" in log("").out
    *_, denied, unlocked = csv.DictReader(log("--csv").out.splitlines())
    assert (denied["count"], unlocked["person"], unlocked["person_id"]) == ("7", "'=ada", "1")


def test_a_misspelt_event_is_told_the_real_ones(log):
    assert "alarm, denied, gap, unlocked" in log("--event alarms").err
