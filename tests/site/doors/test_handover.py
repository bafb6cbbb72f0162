import io
import shutil

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.site.doors import confirmation
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.status import door_status
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.history import history
from edge_iris.site.logs.reading import audit_log
from edge_iris.site.people.editing import add_person, revoke
from edge_iris.site.people.tombstones import was_erased
from edge_iris.site.site import Site
from edge_iris.site.store import tables
from edge_iris.site.upkeep import backup
from edge_iris.site.upkeep.passphrase import change_passphrase
from edge_iris.site.upkeep.privacy import erase, export_person
from tests.site.doors.doorside import standing
from tests.site.samples import PASSPHRASE, who_is

SECOND, THIRD = "the second passphrase", "the third passphrase"


def test_an_old_backup_signs_nothing_once_the_door_is_handed_over(site, front, tmp_path):
    front.update(site)
    backup.write_backup(site, file := io.BytesIO())
    revoke(site, "bob")
    front.log("unlocked")
    unread = front.plug()
    assert change_passphrase(site, PASSPHRASE, SECOND) == ["front"]
    change_passphrase(site, SECOND, THIRD)
    assert read_folder(site, unread).collected.log_entries == 1
    assert "old key" in door_status(site, "front").cautions[0][0]
    front.update(site)
    assert (standing(site)[0], door_status(site, "front").cautions) == ("up to date", [])

    with backup.restore(io.BytesIO(file.getvalue()), tmp_path / "old", PASSPHRASE) as old:
        confirmation.confirm_restore(old, confirmation.who_may_enter(old).token)
        stick = front.plug(front.stick(old))
        assert "no longer trusts" in front.problems[0]
        assert front.admits() == {"ada"}
        assert "new key file" in str(read_folder(old, stick).collected.refused[0])
        front.give(pair(old, "front").key)
        front.update(old)
        assert (front.admits(), standing(old)[0]) == ({"ada", "bob"}, "up to date")


def test_all_is_encrypted_anew_and_still_opens(site, front):
    def long_values(site):
        with site.reading():
            rows = [row for _, part in tables.rows_in_parts(site.database, 2**30) for row in part]
        return {value for row in rows for value in row if isinstance(value, bytes) and value[16:]}

    front.log("alarm")
    front.update(site)
    erase(site, ["bob"])
    before, changes = long_values(site), history(site)[1]
    change_passphrase(site, PASSPHRASE, SECOND)
    assert not before & long_values(site)
    with Site.open(site.path, SECOND) as again:
        assert (who_is(again, 1), was_erased(again, "bob")) == ("ada", True)
        assert (audit_log(again)[0][0].event, len(history(again)[0])) == ("alarm", changes + 1)
        assert standing(again)[1] == {"an erased person"}
        assert export_person(again, "ada")


def test_a_program_that_has_the_old_keys_writes_nothing(site, other_program):
    change_passphrase(site, PASSPHRASE, SECOND)
    with pytest.raises(EdgeIrisError, match="just been changed"):
        add_person(other_program, "cy")
    assert site.people() == []


def test_a_change_that_is_cut_off_changes_nothing(site, front, tmp_path):
    def cut_off(done, total):
        raise KeyboardInterrupt

    key = site.door_key("front")
    with pytest.raises(KeyboardInterrupt):
        change_passphrase(site, PASSPHRASE, SECOND, cut_off)
    with Site.open(shutil.copytree(site.path, tmp_path / "copy"), PASSPHRASE) as copy:
        for each in (site, copy):
            assert (who_is(each, 2), each.door_key("front")) == ("bob", key)
