import time

import pytest

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import decode_image
from edge_iris.protocol.bundle import open_bundle
from edge_iris.protocol.messages import Receipt, SavedConfig
from edge_iris.protocol.refusals import BundleError
from edge_iris.protocol.sealing import seal
from edge_iris.site.access import own_rules
from edge_iris.site.doors import pairing
from edge_iris.site.doors.collect import collect
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.status import DoorState, door_status, door_statuses
from edge_iris.site.people import editing
from edge_iris.site.upkeep.privacy import erase
from edge_iris.vision.pipeline_version import PIPELINE_VERSION
from edge_iris.vision.search import Gallery, identify
from tests.site.samples import (
    UNSEEN_SHOT,
    at_the_door,
    confirm,
    enrol,
    png,
    receipt_for,
    report,
    shots,
)


@pytest.fixture(autouse=True)
def two_people_and_a_door(site):
    enrol(site, alice=1, bob=2)
    pairing.pair(site, "front", everyone=True)


def state(site):
    return door_status(site, "front").state


def leftovers(site):
    return [(left.name, left.why) for left in door_status(site, "front").may_still_admit]


def test_pairing_again_gives_the_same_key_and_keeps_the_settings(site):
    key = site.door_key("front")
    assert pairing.pair(site, "Front").key == key
    assert site.door("front").everyone


def test_each_eye_in_a_bundle_leads_to_its_owner(site):
    enrol_files(site, shots("alice/right", 3), other_eye=True)
    bundle = at_the_door(site, "front")
    gallery = Gallery.from_bytes(bundle.gallery)
    matches = [
        identify(decode_image(png(eye, UNSEEN_SHOT), ""), gallery).match for eye in (1, 2, 3)
    ]
    assert [bundle.owners[match.index].name for match in matches] == ["alice", "bob", "alice"]


def test_a_door_is_up_to_date_only_once_the_receipt_for_its_last_bundle_is_back(site):
    assert state(site) == DoorState.NEVER_EXPORTED
    first = export_bundle(site, "front").serial
    export_bundle(site, "front")
    report(site, "front", receipt_for(first, "front.bundle is cut short."))
    assert state(site) == "exported, not confirmed"
    assert "cut short" in site.door("front").problem
    confirm(site, "front")
    assert (state(site), site.door("front").problem) == (DoorState.UP_TO_DATE, "")
    editing.add_person(site, "someone without eyes")
    assert state(site) == DoorState.UP_TO_DATE
    editing.rename(site, "bob", "Robert")
    assert state(site) == DoorState.CHANGED


def test_a_revoked_person_is_shown_first_until_the_door_confirms(site):
    enrol(site, aaron=3, carol=4)
    pairing.pair(site, "attic")
    export_bundle(site, "front")
    confirm(site, "front")
    own_rules.disallow(site, "aaron", "front")
    editing.revoke(site, "bob")
    erase(site, ["carol"])
    export_bundle(site, "front")
    assert [status.door.name for status in door_statuses(site)] == ["front", "attic"]
    assert leftovers(site) == [
        ("bob", "revoked"),
        ("an erased person", "erased"),
        ("aaron", "not allowed"),
    ]
    confirm(site, "front")
    assert leftovers(site) == []


def test_someone_in_a_bundle_that_was_never_confirmed_counts_too(site):
    export_bundle(site, "front")
    confirm(site, "front")
    enrol(site, carol=3, dave=4)
    editing.revoke(site, "dave")
    export_bundle(site, "front")
    editing.revoke(site, "carol")
    export_bundle(site, "front")
    assert leftovers(site) == [("carol", "revoked")]


def test_an_old_stick_read_again_does_not_vouch_for_a_door_that_lost_its_bundle(site):
    old = [
        (
            "receipt.sealed",
            seal(site.door_key("front"), receipt_for(export_bundle(site, "front").serial)),
        )
    ]
    collect(site, old)
    report(site, "front", receipt_for(None))
    assert collect(site, old).receipts == 0
    assert state(site) == DoorState.UNCONFIRMED


def test_the_serial_rises_though_the_clock_is_set_back(site, monkeypatch):
    first = export_bundle(site, "front").serial
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    assert export_bundle(site, "front").serial > first


def test_a_replaced_key_voids_old_bundles_and_receipts_and_restarts_the_serial(
    site, tmp_path, monkeypatch
):
    stolen, path = site.door_key("front"), tmp_path / "b"
    with monkeypatch.context() as wrong_clock:
        wrong_clock.setattr(time, "time", lambda: 9e9)
        old = export_bundle(site, "front")
    confirm(site, "front")
    editing.revoke(site, "bob")
    key = pairing.replace_key(site, "front")
    new = export_bundle(site, "front")
    for bundle, holder in ((old.bundle, key), (new.bundle, stolen)):
        path.write_bytes(bundle)
        with pytest.raises(BundleError, match="replaced"):
            open_bundle(path, holder, PIPELINE_VERSION)
    assert new.serial < old.serial
    assert collect(site, [("r.sealed", seal(stolen, Receipt(new.serial, 0.0)))]).refused
    assert (state(site), leftovers(site)) == (DoorState.UNCONFIRMED, [("bob", "revoked")])
    confirm(site, "front")
    assert (state(site), leftovers(site)) == (DoorState.UP_TO_DATE, [])


def test_export_names_visible_light_pictures_for_an_infrared_door_only(site):
    enrol_files(site, shots("carol/left", 3, [0], colour=True))
    assert export_bundle(site, "front").status.visible_light == ["carol"]
    pairing.set_door(site, "front", infrared=False)
    assert export_bundle(site, "front").status.visible_light == []


def test_the_site_keeps_a_doors_config(site):
    with pytest.raises(EdgeIrisError, match="no config"):
        pairing.saved_config(site, "front")
    report(site, "front", SavedConfig("[lock]\npin = 17\n"))
    assert pairing.saved_config(site, "front") == "[lock]\npin = 17\n"


def test_time_zones_are_found_by_city_and_never_guessed(site):
    assert pairing.set_door(site, "front", time_zone="new york").time_zone == "America/New_York"
    for text in ("GMT+1", "Atlantis", "../../etc/passwd"):
        with pytest.raises(EdgeIrisError, match="time zone"):
            pairing.pair(site, "back", time_zone=text)
    assert len(site.doors()) == 1
