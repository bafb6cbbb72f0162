import time

import pytest

from edge_iris.protocol.messages import Log, LogEntry
from edge_iris.site.doors.pairing import pair
from edge_iris.site.logs.age_limit import set_age_limit
from edge_iris.site.logs.intake import Added, add_log
from edge_iris.site.logs.reading import audit_log
from tests.cli.commands import run_command
from tests.site.samples import PASSPHRASE

NOW, DAY = time.time(), 24 * 3600


@pytest.fixture
def send(site):
    door = pair(site, "front").door

    def send(days_ago, untrusted=()):
        """`days_ago` gives each entry's age by its number, which is also its reason."""
        entries = (
            LogEntry(n, NOW - age * DAY, "unlocked", None, str(n), n not in untrusted)
            for n, age in days_ago.items()
        )
        return add_log(site, door, Log(tuple(entries), "a"))

    return send


def kept(site):
    return [entry.reason for entry in reversed(audit_log(site)[0])]


def test_old_entries_go_and_neither_come_back_nor_count_as_lost(site, send):
    whole = {1: 400, 2: 32, 3: 29, 4: 1}
    send(whole)
    assert set_age_limit(site, 30) == 2
    assert send(whole) == Added()
    assert send({6: 0}).lost == 1
    assert kept(site) == ["3", "4", "1 entry was lost before this", "6"]


def test_a_log_that_was_deleted_whole_goes_on_without_a_gap(site, send):
    send({1: 400, 2: 300})
    set_age_limit(site, 30)
    assert kept(site) == []
    assert send({1: 400, 2: 300, 3: 0}) == Added(entries=1)
    assert kept(site) == ["3"]


def test_entries_go_as_new_ones_arrive_but_not_for_one_wrong_clock(site, send, monkeypatch):
    set_age_limit(site, 30)
    send({1: 100, 2: 90})
    send({3: 20})
    assert kept(site) == ["3"]
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: NOW + 365 * DAY)
        send({4: 0})
    send({5: -365})
    assert kept(site) == ["3", "4", "5"]


def test_an_entry_that_only_seems_old_stays_as_long_as_the_one_before_it(site, send):
    send({1: 5, 2: 9000}, untrusted=[2])
    assert set_age_limit(site, 30) == 0
    assert set_age_limit(site, 2) == 2


def test_the_command_asks_before_it_deletes(site, send, monkeypatch, capsys):
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    send({1: 400, 2: 1})
    line = f"retention {site.path} --log-days"
    assert "1 to 36,500" in run_command(f"{line} 0", capsys, fails=True).err
    assert "Delete 1 log entry now?" in run_command(f"{line} 30", capsys, fails=True).err
    assert kept(site) == ["1", "2"]
    assert "deleted after 30 days" in run_command(f"{line} 30 --yes", capsys).out
    assert kept(site) == ["2"]
