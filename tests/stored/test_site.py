import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec
import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.rules import Rules
from edge_iris.site.access.own_rules import clear_rule
from edge_iris.site.access.rules import access_of
from edge_iris.site.doors import confirmation
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.doors.why import admitted_at
from edge_iris.site.history import history
from edge_iris.site.logs.reading import audit_log
from edge_iris.site.site import Site
from edge_iris.site.upkeep import backup
from edge_iris.site.upkeep.privacy import summary
from tests.site.roster.importing import take
from tests.site.samples import PASSPHRASE, at_the_door, site_bytes
from tests.stored.released import SECOND, copy, record


@pytest.fixture(params=["site", "backup"])
def old_site(request, tmp_path, release):
    if request.param == "site":
        site = Site.open(copy("site", tmp_path, release), PASSPHRASE)
    else:
        with (release / "site.backup").open("rb") as file:
            site = backup.restore(file, tmp_path / "site", PASSPHRASE)
        confirmation.confirm_restore(site, confirmation.who_may_enter(site).token)
    with site:
        yield site


def holds(found, recorded):
    """Whether `found` has all that was recorded. It may have more fields."""
    if isinstance(recorded, dict):
        return all(holds(found[key], value) for key, value in recorded.items())
    if isinstance(recorded, list):
        return len(found) == len(recorded) and all(map(holds, found, recorded))
    return found == recorded


def test_people_history_and_log_are_whole(old_site, release):
    people = {person.name: summary(old_site, person) for person in old_site.people()}
    assert list(people) == list(record(release)["people"])
    for name, recorded in record(release)["people"].items():
        if name == "oli":  # Their limit on "everyone" has become a rule on their page.
            recorded["doors"][0]["through"] = "own rule"
        assert holds(json.loads(msgspec.json.encode(people[name])), recorded), name
    log = [[e.door, e.event, e.person, e.reason] for e in audit_log(old_site)[0]]
    assert log == record(release)["log"]
    before_the_backup = record(release)["history"][1:]
    assert [c.text for c in history(old_site)[0]][-len(before_the_backup) :] == before_the_backup
    assert old_site.settings.retention_days == 90


def answers(rules, recorded, holidays):
    moments = (*recorded["moments"], None)
    return "".join("0" if rules.denial(moment, holidays) else "1" for moment in moments)


def test_each_door_admits_whom_it_did_and_when(old_site, release):
    for door, recorded in record(release)["admitted"].items():
        bundle = at_the_door(old_site, door)
        admitted = {
            person.name: answers(person.rules, record(release), bundle.terms.calendar.holidays)
            for person in bundle.owners
        }
        assert admitted == recorded, door


def test_after_any_commands_the_same_people_pass_at_the_same_times(tmp_path):
    folder = SECOND / "rules"
    recorded = record(folder)
    with Site.open(copy("site", tmp_path, folder), PASSPHRASE) as site:
        assert recorded["passes"] == {
            f"{person.name} {access.door}": answers(
                Rules("UTC", access.schedules), recorded, site.settings.holidays
            )
            for person in site.people()
            for access in access_of(site, person.id)
        }


def test_whoever_had_lost_a_limited_rule_does_not_become_one_of_everyone(tmp_path):
    """In 0.2.0, each of these had lost one, and had been given a rule without limits since."""
    with Site.open(copy("site", tmp_path, SECOND / "rules"), PASSPHRASE) as site:
        for name, door in ("p1", "c"), ("p32", "b"), ("p39", "d"):
            assert site.door(door).everyone
            assert clear_rule(site, name, door).own_rules[door].through_groups


def test_holidays_a_lockdown_the_link_and_an_exported_roster_carry_over(tmp_path):
    with Site.open(copy("site", tmp_path, SECOND), PASSPHRASE) as site:
        days = [(str(each.first), str(each.last)) for each in site.settings.holiday_list]
        assert days == [("2031-06-27", "2031-06-28"), ("2031-07-01", "2031-07-01")]
        front, store = (at_the_door(site, door).terms for door in ("front", "store"))
        assert (front.lockdown, store.lockdown) == (False, True)
        assert (front.broker.host, front.broker.password) == ("127.0.0.1", "a broker's password")
        assert front.home_assistant.names
        assert take(site, (SECOND / "roster.csv").read_bytes()).changes == []


def test_each_door_keeps_its_warning(old_site, release):
    for status in door_statuses(old_site):
        warning = [[left.name, left.why] for left in status.may_still_admit]
        assert sorted(warning) == sorted(record(release)["doors"][status.door.name][1])


def dump(path):
    with closing(sqlite3.connect(path / "site.db")) as database:
        return database.execute("PRAGMA user_version").fetchone(), list(database.iterdump())


def schema(path):
    version, lines = dump(path)
    return version, {re.sub(r'[\s"]', "", line) for line in lines if line.startswith("CREATE")}


def test_a_migrated_site_has_the_tables_of_a_new_one(site, tmp_path, release):
    Site.open(old := copy("site", tmp_path / "old", release), PASSPHRASE).close()
    assert schema(old) == schema(site.path)


def test_a_kill_during_the_migration_leaves_the_old_site_and_no_copy(tmp_path, release):
    path = copy("site", tmp_path, release)
    before = dump(path)
    killed = f"""
import os, pathlib
from edge_iris.site.site import Site
from edge_iris.site.store.migrations.steps import STEPS_FROM
STEPS_FROM[2].insert(0, "PRAGMA cache_size = 1")  # So that changes reach the file before the end.
STEPS_FROM[2].extend(["UPDATE files SET data = randomblob(99999)", lambda old: os._exit(9)])
Site.open(pathlib.Path({str(path)!r}), {PASSPHRASE!r})
"""
    assert subprocess.run([sys.executable, "-c", killed], check=False).returncode == 9
    assert dump(path) == before
    with Site.open(path, PASSPHRASE) as site:
        assert len(site.people()) == len(record(release)["people"])
    assert [file.name for file in path.iterdir()] == ["site.db"]


def test_a_wrong_passphrase_migrates_nothing(tmp_path, release):
    path = copy("site", tmp_path, release)
    with pytest.raises(EdgeIrisError, match="passphrase"):
        Site.open(path, "not the passphrase")
    assert (path / "site.db").read_bytes() == (release / "site" / "site.db").read_bytes()


def test_a_newer_site_is_refused_by_name_and_left_untouched(site):
    site.database.run("PRAGMA user_version = 4")
    before = site_bytes(site)
    with pytest.raises(EdgeIrisError, match=r"site\.db was written by a newer"):
        Site.open(site.path, PASSPHRASE)
    assert site_bytes(site) == before


def test_someone_revoked_before_the_upgrade_is_still_found_in_the_past(tmp_path, release):
    with Site.open(copy("site", tmp_path, release), PASSPHRASE) as site:
        door = site.door("front")
        then = datetime.fromtimestamp(door.exported_at + 1, ZoneInfo(door.time_zone))
        admitted = admitted_at(site, "front", f"{then:%Y-%m-%d %H:%M:%S}")
        assert admitted.past
        assert site.person("eve").id in admitted.certain
        assert site.person("dan").id not in admitted.certain
