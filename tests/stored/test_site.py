import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.site.doors import confirmation
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.history import history
from edge_iris.site.logs.reading import audit_log
from edge_iris.site.site import Site
from edge_iris.site.upkeep import backup
from edge_iris.site.upkeep.privacy import summary
from tests.site.samples import PASSPHRASE, rules_at, site_bytes
from tests.stored.released import HERE, RECORD, copy


@pytest.fixture(params=["site", "backup"])
def old_site(request, tmp_path):
    if request.param == "site":
        site = Site.open(copy("site", tmp_path), PASSPHRASE)
    else:
        with (HERE / "site.backup").open("rb") as file:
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


def test_people_history_and_log_are_whole(old_site):
    people = {person.name: summary(old_site, person) for person in old_site.people()}
    assert list(people) == list(RECORD["people"])
    for name, recorded in RECORD["people"].items():
        assert holds(json.loads(msgspec.json.encode(people[name])), recorded), name
    log = [[e.door, e.event, e.person, e.reason] for e in audit_log(old_site)[0]]
    assert log == RECORD["log"]
    before_the_backup = RECORD["history"][1:]
    assert [c.text for c in history(old_site)[0]][-len(before_the_backup) :] == before_the_backup
    assert old_site.settings.retention_days == 90


def test_each_door_admits_whom_it_did_and_when(old_site):
    for door, recorded in RECORD["admitted"].items():
        admitted = {
            name: "".join("0" if rules.denial(t) else "1" for t in (*RECORD["moments"], None))
            for name, rules in rules_at(old_site, door).items()
        }
        assert admitted == recorded, door


def test_each_door_keeps_its_warning(old_site):
    for status in door_statuses(old_site):
        warning = [[left.name, left.why] for left in status.may_still_admit]
        assert sorted(warning) == sorted(RECORD["doors"][status.door.name][1])


def dump(path):
    with closing(sqlite3.connect(path / "site.db")) as database:
        return database.execute("PRAGMA user_version").fetchone(), list(database.iterdump())


def schema(path):
    version, lines = dump(path)
    return version, {re.sub(r'[\s"]', "", line) for line in lines if line.startswith("CREATE")}


def test_a_migrated_site_has_the_tables_of_a_new_one(site, tmp_path):
    Site.open(old := copy("site", tmp_path / "old"), PASSPHRASE).close()
    assert schema(old) == schema(site.path)


def test_a_kill_during_the_migration_leaves_the_old_site_and_no_copy(tmp_path):
    path = copy("site", tmp_path)
    before = dump(path)
    killed = f"""
import os, pathlib
from edge_iris.site.site import Site
from edge_iris.site.store.migrations.steps import STEPS_FROM
STEPS_FROM[1].insert(0, "PRAGMA cache_size = 1")  # So that changes reach the file before the end.
STEPS_FROM[2].extend(["UPDATE files SET data = randomblob(99999)", lambda old: os._exit(9)])
Site.open(pathlib.Path({str(path)!r}), {PASSPHRASE!r})
"""
    assert subprocess.run([sys.executable, "-c", killed], check=False).returncode == 9
    assert dump(path) == before
    with Site.open(path, PASSPHRASE) as site:
        assert len(site.people()) == len(RECORD["people"])
    assert [file.name for file in path.iterdir()] == ["site.db"]


def test_a_wrong_passphrase_migrates_nothing(tmp_path):
    path = copy("site", tmp_path)
    with pytest.raises(EdgeIrisError, match="passphrase"):
        Site.open(path, "not the passphrase")
    assert (path / "site.db").read_bytes() == (HERE / "site" / "site.db").read_bytes()


def test_a_newer_site_is_refused_by_name_and_left_untouched(site):
    site.database.run("PRAGMA user_version = 4")
    before = site_bytes(site)
    with pytest.raises(EdgeIrisError, match=r"site\.db was written by a newer"):
        Site.open(site.path, PASSPHRASE)
    assert site_bytes(site) == before
