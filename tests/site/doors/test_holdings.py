import errno
import io
import os
import time
from datetime import date, timedelta

import pytest

from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.own_rules import allow, set_validity
from edge_iris.site.doors import confirmation, pairing
from edge_iris.site.doors.export import export_all
from edge_iris.site.doors.status import Doubt, door_status
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.logs.reading import audit_log
from edge_iris.site.people.editing import rename, revoke
from edge_iris.site.upkeep import backup
from tests.site.doors.doorside import standing
from tests.site.samples import PASSPHRASE, enrol

DAY = 86_400
SETTLED = ("up to date", set(), None)


def saved(site):
    backup.write_backup(site, file := io.BytesIO())
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("days", [-2, 3])
def test_access_that_a_date_ends_is_warned_of_until_the_door_knows(site, front, days):
    front.update(site)
    set_validity(site, "bob", None, date.today() + timedelta(days))
    later = time.time() + 5 * DAY
    assert "bob" in front.admits(later)
    assert standing(site)[:2] == ("changed since export", {"bob"})
    front.update(site)
    assert (front.admits(later), standing(site)) == ({"ada"}, SETTLED)


def test_narrower_hours_are_warned_of_but_wider_ones_and_a_new_name_are_not(site, front):
    allow(site, "ada", "front", Schedule(hours=parse_hours("Mon")))
    front.update(site)
    allow(site, "ada", "front", Schedule(hours=parse_hours("Mon-Tue")))
    rename(site, "ada", "Ada King")
    allow(site, "bob", "front", Schedule(hours=parse_hours("Mon-Sat")))
    assert standing(site)[:2] == ("changed since export", {"bob"})


def test_an_export_that_fills_the_disk_was_never_made(site, front, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        list(export_all(site, tmp_path / "usb"))
    assert standing(site)[0] == "never exported"
    assert not list((tmp_path / "usb").iterdir())


def test_a_restored_site_doubts_a_door_until_it_hears_from_it(site, front, tmp_path):
    old = front.update(site)
    with backup.restore(saved(site), tmp_path / "new", PASSPHRASE) as restored:
        read_folder(restored, old)
        assert standing(restored) == ("exported, not confirmed", set(), Doubt.RESTORED)
        read_folder(restored, front.plug())
        assert standing(restored) == SETTLED


def test_a_bundle_that_the_restored_site_never_saw_may_admit_anyone(site, front, tmp_path):
    file = saved(site)
    stick = front.update(site)
    with backup.restore(file, tmp_path / "new", PASSPHRASE) as restored:
        revoke(restored, "bob")
        read_folder(restored, stick)
        assert standing(restored) == ("changed since export", {"bob"}, Doubt.UNKNOWN_BUNDLE)
        confirmation.confirm_restore(restored, confirmation.who_may_enter(restored).token)
        front.update(restored)
        assert (front.admits(), standing(restored)) == ({"ada"}, SETTLED)


def test_a_removed_door_tells_its_warning_and_paired_again_has_its_log_once(site, front):
    front.log("unlocked", "alarm")
    front.update(site)
    revoke(site, "bob")
    assert [left.name for left in pairing.remove_door(site, "front").may_still_admit] == ["bob"]
    assert audit_log(site, door="front")[1] == 2
    key = pairing.pair(site, "front", everyone=True, time_zone="UTC").key
    assert standing(site)[1] == {"bob"}
    front.give(key)
    front.update(site)
    assert (front.admits(), standing(site), audit_log(site)[1]) == ({"ada"}, SETTLED, 2)


def test_a_replaced_key_is_asked_for_and_old_files_complain_once(site, front):
    front.log("unlocked")
    stick = front.plug(front.stick(site))
    (stick / "front.bundle").rename(stick / "old.bundle")
    (stick / "edge-iris/front/receipt.sealed").rename(stick / "edge-iris/front/old.sealed")
    key = pairing.replace_key(site, "front")
    [(_, exported)] = export_all(site, stick)
    assert "new key file" in exported.warnings[0][0]
    front.give(key)
    front.plug(stick)
    assert front.problems == []
    assert [len(read_folder(site, stick).collected.refused) for _ in range(2)] == [1, 0]
    assert (standing(site), door_status(site, "front").cautions) == (SETTLED, [])


@pytest.mark.parametrize("removed", [False, True])
def test_a_new_key_does_not_end_the_warning_of_an_unknown_bundle(site, front, tmp_path, removed):
    file = saved(site)
    enrol(site, cy=3)
    front.update(site)
    with backup.restore(file, tmp_path / "new", PASSPHRASE) as restored:
        read_folder(restored, front.plug())
        (pairing.remove_door if removed else pairing.replace_key)(restored, "front")
        key = pairing.pair(restored, "front", everyone=True).key
        assert "cy" in front.admits()
        assert standing(restored)[2] == Doubt.UNKNOWN_BUNDLE
        confirmation.confirm_restore(restored, confirmation.who_may_enter(restored).token)
        front.give(key)
        front.update(restored)
        assert (front.admits(), standing(restored)) == ({"ada", "bob"}, SETTLED)


def test_an_old_sd_cards_unknown_bundle_asks_for_the_export_that_ends_the_doubt(
    site, front, tmp_path
):
    file = saved(site)
    unread = front.plug(front.stick(site))
    with backup.restore(file, tmp_path / "new", PASSPHRASE) as restored:
        confirmation.confirm_restore(restored, confirmation.who_may_enter(restored).token)
        front.new_sd_card(pairing.pair(restored, "front").key)
        front.update(restored)
        read_folder(restored, unread)
        status = door_status(restored, "front")
        assert (status.doubt, status.needs_export) == (Doubt.UNKNOWN_BUNDLE, True)
        front.update(restored)
        assert standing(restored) == SETTLED
