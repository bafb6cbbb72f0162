"""Copies of one site and a door that goes by stick. The door's bundle is the judge."""

import shutil
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from edge_iris.door import clock
from edge_iris.door.clock import confirm_clock, judge_clock
from edge_iris.door.exchange.installed import bundle_times, signed_header
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.closures import set_lockdown
from edge_iris.site.access.own_rules import set_validity
from edge_iris.site.changes.saving import changing
from edge_iris.site.doors import confirmation, pairing
from edge_iris.site.doors.copies import foreign_rosters, needs_confirmation
from edge_iris.site.doors.status import door_status
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.people.editing import add_person, revoke
from edge_iris.site.site import Site
from edge_iris.site.upkeep.privacy import erase
from tests.site.doors.doorside import standing
from tests.site.samples import PASSPHRASE, enrol

SETTLED = ("up to date", set(), None)
YEAR = 366 * 86_400


@pytest.fixture
def copy(site, front, tmp_path):
    """Made while the door admits ada and bob."""
    front.update(site)
    with Site.open(shutil.copytree(site.path, tmp_path / "copy"), PASSPHRASE) as opened:
        yield opened


def take_over(site):
    confirmation.confirm_restore(site, confirmation.who_may_enter(site).token)


@contextmanager
def clock_ahead(seconds):
    with pytest.MonkeyPatch.context() as patch:
        real = time.time
        patch.setattr(time, "time", lambda: real() + seconds)
        yield


@pytest.mark.parametrize("mishap", ["none", "a damaged bundle", "a new SD card"])
def test_a_door_refuses_an_old_copy_which_then_exports_nothing(site, copy, front, mishap):
    revoke(site, "bob")
    front.update(site)
    if mishap == "a damaged bundle":
        front.config.bundle_file.write_bytes(b"rot")
    elif mishap == "a new SD card":
        front.new_sd_card(pairing.pair(site, "front").key)
    for _ in range(2):
        stick = front.plug(front.stick(copy))
        assert "out-of-date copy" in front.problems[0]
    read_folder(copy, stick)
    with pytest.raises(EdgeIrisError, match="out of date"):
        front.stick(copy)
    read_folder(site, stick)
    front.update(site)
    assert (front.admits(), standing(site)) == ({"ada"}, SETTLED)


def test_a_takeover_shows_what_it_changes(site, copy, front):
    revoke(site, "bob")
    enrol(site, cy=3)
    add_person(copy, "dan")  # Under the id that the original gave to cy.
    front.update(site)
    read_folder(copy, front.plug())
    changes = confirmation.takeover_changes(copy)
    assert ([gain.name for gain in changes.gains], changes.losses) == (["bob"], [])
    assert changes.unknown_people == {"front": ["cy"]}
    set_lockdown(site, [], True)
    front.update(site)
    read_folder(copy, front.plug())
    assert confirmation.takeover_changes(copy).lockdowns_lifted == ["front"]
    erase(copy, ["bob"])
    assert not foreign_rosters(copy)


@pytest.mark.parametrize("heard", [True, False])
def test_a_takeover_works_once_and_shuts_the_other_copy_out(site, copy, front, tmp_path, heard):
    revoke(site, "bob")
    front.update(site)
    if heard:
        read_folder(copy, front.plug())
    take_over(copy)
    with Site.open(shutil.copytree(copy.path, tmp_path / "third"), PASSPHRASE) as third:
        revoke(copy, "ada")
        front.update(copy)
        assert (front.admits(), standing(copy)) == ({"bob"}, SETTLED)
        for other in (site, third):
            front.plug(front.stick(other))
            assert front.admits() == {"bob"}


def test_many_exports_without_a_receipt_all_install(site, front):
    front.update(site)
    for _ in range(3):
        sticks = [front.stick(site) for _ in range(3)]
        front.plug(sticks[1])
        assert front.problems == []
    read_folder(site, front.plug(sticks[2]))
    assert (standing(site), needs_confirmation(site)) == (SETTLED, False)
    front.update(site)
    assert signed_header(front.config).lineage.later == ()  # The list does not grow for ever.


def test_an_export_with_the_clock_a_year_ahead_harms_nothing(site, front, tmp_path):
    confirm_clock(front.config)
    with clock_ahead(YEAR):
        stick = front.stick(site)
    read_folder(site, front.plug(stick))
    assert judge_clock(front.config, bundle_times(front.config)).trusted
    with Site.open(shutil.copytree(site.path, tmp_path / "copy"), PASSPHRASE) as copy:
        revoke(site, "bob")
        front.update(site)
        for _ in range(3):
            front.plug(front.stick(copy))
    assert (front.admits(), standing(site)) == ({"ada"}, SETTLED)


def test_a_door_with_a_battery_clock_gets_a_new_bundle_after_one_from_next_year(
    site, front, tmp_path, monkeypatch
):
    def trusted():
        return judge_clock(front.config, bundle_times(front.config)).trusted

    monkeypatch.setattr(clock, "SYSTEM", tmp_path)
    (battery := tmp_path / "sys/class/rtc/rtc0").mkdir(parents=True)
    (battery / "since_epoch").write_text(str(int(time.time())))
    with clock_ahead(YEAR):
        stick = front.stick(site)
    read_folder(site, front.plug(stick))
    assert (trusted(), door_status(site, "front").needs_export) == (False, True)
    front.update(site)
    assert (trusted(), standing(site)) == (True, SETTLED)


def test_a_visit_that_is_over_only_by_the_pcs_clock_is_still_a_loss(site, front):
    end = datetime.fromtimestamp(time.time() + 2 * 3600, UTC).replace(tzinfo=None)
    set_validity(site, "bob", None, end)
    front.update(site)
    with clock_ahead(3 * 3600), changing(site) as effect:
        revoke(site, "bob")
    assert "bob" in front.admits()
    assert ([loss.name for loss in effect.losses], effect.may_still_admit) == (["bob"], ["front"])


def test_a_lockdown_is_shown_from_its_receipt_until_that_of_its_lifting(site, front):
    def shown():
        return door_status(site, "front").lockdown_words

    for name in ("ada", "bob"):
        revoke(site, name)
    front.update(site)
    set_lockdown(site, [], True)
    stick = front.plug(front.stick(site))
    assert shown() == "Lockdown not confirmed"
    read_folder(site, stick)
    front.stick(site)
    assert shown() == "In lockdown"
    set_lockdown(site, [], False)
    stick = front.plug(front.stick(site))
    assert shown() == "In lockdown until the lifting is confirmed"
    read_folder(site, stick)
    assert shown() == ""
