import io
import time

import pytest

from edge_iris.errors import EdgeIrisError, WrongPassphraseError
from edge_iris.protocol.messages import Receipt
from edge_iris.site.doors import confirmation
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.status import DoorState, door_status
from edge_iris.site.gallery.eyes import image_file, images_of
from edge_iris.site.people.editing import add_person, revoke
from edge_iris.site.people.tombstones import was_erased
from edge_iris.site.upkeep import backup
from edge_iris.site.upkeep.passphrase import change_passphrase
from edge_iris.site.upkeep.privacy import erase
from tests.site.samples import PASSPHRASE, confirm, enrol, png, report, rules_at, who_is


@pytest.fixture
def saved(site, monkeypatch):
    monkeypatch.setattr(backup, "_PART_BYTES", 1000)
    enrol(site, alice=1, bob=2, carol=3)
    erase(site, ["carol"])
    pair(site, "front", everyone=True)
    export_bundle(site, "front")
    confirm(site, "front")
    file = io.BytesIO()
    backup.write_backup(site, file)
    return file.getvalue()


@pytest.fixture
def restored(saved, tmp_path):
    with backup.restore(io.BytesIO(saved), tmp_path / "new", PASSPHRASE) as site:
        yield site


def accept(site):
    confirmation.confirm_restore(site, confirmation.who_may_enter(site).token)


def test_a_restored_site_has_the_same_people_images_keys_and_erasures(site, saved, restored):
    assert restored.people() == site.people()
    assert restored.door_key("front") == site.door_key("front")
    assert image_file(restored, images_of(restored, "bob")[0].record.id) == png(2)
    assert who_is(restored, 1) == "alice"
    assert was_erased(restored, "carol")
    assert add_person(restored, "dave").id == 4
    assert b"alice" not in saved
    assert png(1)[5000:5032] not in saved


def test_the_list_to_confirm_gives_no_door_to_someone_without_an_eye(restored):
    add_person(restored, "dave")
    shown = confirmation.who_may_enter(restored).people
    assert {person.name: len(doors) for person, doors in shown} == {"alice": 1, "bob": 1, "dave": 0}


def test_nothing_is_exported_until_the_very_list_that_was_shown_is_confirmed(restored):
    with pytest.raises(EdgeIrisError, match="confirm"):
        export_bundle(restored, "front")
    shown = confirmation.who_may_enter(restored)
    assert [(p.name, doors[0].door) for p, doors in shown.people] == [
        ("alice", "front"),
        ("bob", "front"),
    ]
    revoke(restored, "bob")
    with pytest.raises(EdgeIrisError, match="just changed"):
        confirmation.confirm_restore(restored, shown.token)
    accept(restored)
    assert list(rules_at(restored, "front")) == ["alice"]


def test_a_restored_site_does_not_believe_old_receipts(restored):
    assert door_status(restored, "front").state == DoorState.UNCONFIRMED


def test_the_serial_rises_past_exports_that_the_backup_never_saw(site, restored):
    latest = max(export_bundle(site, "front").serial for _ in range(5))
    accept(restored)
    assert export_bundle(restored, "front").serial > latest


def test_a_receipt_lifts_the_serial_when_the_new_computers_clock_is_behind(
    site, restored, monkeypatch
):
    export_bundle(site, "front")
    latest = export_bundle(site, "front").serial
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    accept(restored)
    report(restored, "front", Receipt(latest, 0.0))
    assert door_status(restored, "front").state == DoorState.CHANGED
    assert export_bundle(restored, "front").serial > latest


def test_restore_never_overwrites_and_needs_the_passphrase_of_its_day(site, saved, tmp_path):
    with pytest.raises(EdgeIrisError, match="already exists"):
        backup.restore(io.BytesIO(saved), site.path, PASSPHRASE)
    change_passphrase(site, PASSPHRASE, "a much later one")
    with pytest.raises(WrongPassphraseError):
        backup.restore(io.BytesIO(saved), tmp_path / "new", "a much later one")


def test_a_damaged_cut_or_newer_backup_leaves_no_site(saved, tmp_path):
    boundary = 12 + int.from_bytes(saved[10:12])
    boundary += 4 + int.from_bytes(saved[boundary : boundary + 4])
    flipped = [
        saved[:n] + bytes([saved[n] ^ 1]) + saved[n + 1 :] for n in (12, 220, len(saved) // 2)
    ]
    cases = [(data, "damaged") for data in (saved[:20], saved[:boundary], saved[:-1], *flipped)]
    cases += [(b"", "not an Edge Iris backup"), (saved[:9] + b"\4" + saved[10:], "newer")]
    for data, message in cases:
        with pytest.raises(EdgeIrisError, match=message):
            backup.restore(io.BytesIO(data), tmp_path / "new", PASSPHRASE)
        assert not (tmp_path / "new").exists()


def test_a_backup_to_another_disk_works_when_the_sites_own_is_full(site, tmp_path):
    enrol(site, alice=1)
    # SQLite gives this error for a full disk, whether the limit is the disk's or its own.
    site.database.run(
        "CREATE TEMP TRIGGER grow AFTER INSERT ON history BEGIN "
        "INSERT INTO files VALUES (NULL, zeroblob(100000)); END"
    )
    site.database.rows(f"PRAGMA max_page_count = {site.database.value('PRAGMA page_count')}")
    with (tmp_path / "elsewhere").open("wb") as file:
        assert "disk is full" in backup.write_backup(site, file)
    made = io.BytesIO((tmp_path / "elsewhere").read_bytes())
    with backup.restore(made, tmp_path / "restored", PASSPHRASE) as restored:
        assert who_is(restored, 1) == "alice"
