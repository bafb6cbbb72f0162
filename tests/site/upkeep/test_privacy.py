import io
import json
import random
import zipfile
from datetime import date, timedelta

import pytest

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.messages import Log, LogEntry
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.own_rules import allow
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.history import history
from edge_iris.site.logs.reading import audit_log
from edge_iris.site.people import editing
from edge_iris.site.upkeep import privacy
from tests.site.samples import enrol, opened_for, png, report, shots, site_bytes, who_is

SECRETS = "key FROM people", "template FROM eyes", "template FROM images", "data FROM files"


def test_erasing_leaves_no_piece_of_a_persons_data_in_the_files(site, other_program):
    enrol(site, alice=1)
    stored = [
        value
        for table in ("people", "eyes", "images", "files")
        for row in site.database.rows(f"SELECT * FROM {table}")
        for value in row
        if isinstance(value, bytes)
    ]
    pieces = [value[at : at + 16] for value in stored for at in range(0, len(value) - 16, 2000)]
    enrol(site, bob=2)
    assert sum(piece in site_bytes(site) for piece in pieces) > 0.9 * len(pieces) > 0
    assert who_is(other_program, 1) == "alice"
    privacy.erase(site, ["alice"])
    left = site_bytes(site)
    assert [piece for piece in pieces if piece in left] == []
    assert [who_is(other_program, 1), who_is(other_program, 2)] == [None, "bob"]


def test_no_copy_of_an_erased_persons_key_survives_rows_moving_between_pages(site):
    chance = random.Random(2)
    with site.transaction():
        for n in range(300):
            editing.add_person(site, f"p{n}")
        for n in range(600):
            editing.rename(site, chance.randint(1, 300), f"{n} " + "x" * chance.randint(1, 190))
    before = site_bytes(site)
    rows = site.database.rows("SELECT id, key FROM people")
    copied = {number: key for number, key in rows if before.count(key) > 1}
    if not copied:
        pytest.skip("this SQLite left no stale copy to test with")
    privacy.erase(site, copied)
    assert [number for number, key in copied.items() if key in site_bytes(site)] == []
    assert len(site.people()) == 300 - len(copied)


def test_an_old_folder_brings_nobody_back_unasked_whatever_it_is_called(site):
    enrol(site, alice=1)
    editing.rename(site, "alice", "Alice Smith")
    privacy.erase(site, ["Alice Smith"])
    for files in (shots("alice/left", 1, [1]), shots("someone/left", 1)):
        enrolment = enrol_files(site, files)
        assert enrolment.people[0].erased
        assert not enrolment.any_enrolled
    with pytest.raises(EdgeIrisError, match="erased"):
        editing.add_person(site, "alice smith")
    assert site.people() == []
    enrol_files(site, shots("alice/left", 1), again=True)
    assert who_is(site, 1) == "alice"
    assert not enrol_files(site, shots("alice/left", 1, [0, 2])).people[0].erased


def test_the_name_leaves_the_history_and_the_log_and_a_later_stick_does_not_return_it(site):
    enrol(site, alice=1)
    pair(site, "front", everyone=True)
    export_bundle(site, "front")
    editing.rename(site, "alice", "alice smith")
    old, new = (
        LogEntry(1, 5.0, "unlocked", "alice", "eye of alice"),
        LogEntry(2, 6.0, "denied", "alice"),
    )
    report(site, "front", Log((old,)))
    privacy.erase(site, ["alice smith"])
    report(site, "front", Log((old, new)))
    assert [entry.event for entry in audit_log(site)[0]] == ["denied", "unlocked"]
    assert "alice" not in repr((audit_log(site), history(site)))


def test_keeping_the_name_destroys_the_eyes_and_their_key_and_nothing_else(site, other_program):
    enrol(site, alice=1)
    pair(site, "front", everyone=True)
    export_bundle(site, "front")
    report(site, "front", Log((LogEntry(1, 5.0, "unlocked", "alice", person_id=1),)))
    stored = [site.database.value(f"SELECT {what}") for what in SECRETS]
    assert all(value[:16] in site_bytes(site) for value in stored)
    editing.withdraw_consent(site, "alice")
    erasures = other_program.erasures

    privacy.erase(site, ["alice"], keep_name=True)
    assert not any(value[:16] in site_bytes(site) for value in stored)
    assert other_program.erasures > erasures  # This is what makes an open desk drop its pictures.
    assert [entry.person for entry in audit_log(site, person="alice")[0]] == ["alice"]
    assert history(site, person="alice")[0][-1].text == "added"
    assert privacy.due_for_erasure(site) == []
    for files in (shots("someone/left", 1, [0]), shots("alice/left", 1, [2])):
        assert enrol_files(site, files).people[0].erased
    assert opened_for(site, 1) == [None]

    privacy.erase(site, ["alice"])
    assert "alice" not in repr((audit_log(site), history(site)))


def test_erasing_several_is_all_or_nothing(site):
    enrol(site, alice=1)
    with pytest.raises(EdgeIrisError, match="nobody"):
        privacy.erase(site, ["alice", "nobody"])
    assert who_is(site, 1) == "alice"


def test_retention_lists_those_whose_access_ended_long_enough_ago(site):
    today = date.today()
    pair(site, "front")
    for name in ("staff", "revoked", "expiring", "doorless", "suspended", "withdrew"):
        editing.add_person(site, name)
        if name != "doorless":
            allow(
                site,
                name,
                "front",
                Schedule(last_day=today + timedelta(10) if name == "expiring" else None),
            )
    editing.revoke(site, "revoked")
    editing.suspend(site, "suspended")
    editing.withdraw_consent(site, "withdrew")

    def due(days):
        return {each.person.name for each in privacy.due_for_erasure(site, today + timedelta(days))}

    assert due(9999) == {"withdrew"}
    privacy.set_retention(site, 30)
    assert due(29) == {"withdrew"}
    assert due(30) == {"withdrew", "revoked"}
    assert due(40) == {"withdrew", "revoked", "doorless"}
    assert due(41) == due(9999) == {"withdrew", "revoked", "doorless", "expiring"}
    with pytest.raises(EdgeIrisError, match="from 0"):
        privacy.set_retention(site, -1)


def test_a_persons_export_holds_all_of_theirs_and_nothing_of_anyone_elses(site):
    enrol(site, Zoë=1, bob=2)
    pair(site, "front", everyone=True)
    editing.record_consent(site, "Zoë", date(2020, 5, 6))
    report(
        site,
        "front",
        Log((LogEntry(1, 5.0, "unlocked", "Zoë"), LogEntry(2, 6.0, "unlocked", "bob"))),
    )
    archive = zipfile.ZipFile(io.BytesIO(privacy.export_person(site, "Zoë")))
    held = json.loads(archive.read("person.json"))
    assert (held["name"], held["consent_on"], held["doors"][0]["door"]) == (
        "Zoë",
        "2020-05-06",
        "front",
    )
    assert [archive.read(image["file"]) for image in held["images"]] == [png(1)]
    assert [entry["person"] for entry in held["door_log"]] == ["Zoë"]
    assert held["history"][0]["change"] == "consent given on 2020-05-06"
    assert sum(name.startswith("templates/") for name in archive.namelist()) == 2
    assert b"bob" not in archive.read("person.json")
