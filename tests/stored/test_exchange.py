import pytest

from edge_iris.door.config_file import load_config
from edge_iris.door.exchange.installed import open_installed
from edge_iris.door.exchange.stick import StickOutcome, serve_stick
from edge_iris.enrollment.enrol import enrol_files
from edge_iris.protocol.keys import read_door_key
from edge_iris.site.doors import pairing
from edge_iris.site.doors.export import export_all
from edge_iris.site.doors.status import door_status, door_statuses
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.logs.reading import audit_log
from edge_iris.site.site import Site
from edge_iris.site.upkeep.passphrase import change_passphrase
from tests.site.samples import PASSPHRASE
from tests.stored.released import copy, record


@pytest.fixture
def old_site(tmp_path, release):
    with Site.open(copy("site", tmp_path, release), PASSPHRASE) as site:
        yield site


def test_the_key_file_is_still_the_doors(old_site, release):
    assert read_door_key(release / "door/front.key") == old_site.door_key("front")


def test_an_unread_stick_opens_whole_even_after_a_new_passphrase(old_site, release):
    change_passphrase(old_site, PASSPHRASE, "a new passphrase")
    read = read_folder(old_site, release / "stick")
    assert (read.collected.refused, read.collected.receipts) == ([], 1)
    assert audit_log(old_site)[1] == len(record(release)["log"]) + read.collected.log_entries
    unlocked = audit_log(old_site, events=["unlocked"])[0]
    assert [entry.person for entry in unlocked] == ["kit", "an erased person", "eve", "ada"]
    assert pairing.saved_config(old_site, "front") == (release / "door/door.toml").read_text()
    [name] = read.captures
    enrol_files(old_site, [(name, (release / "stick" / name).read_bytes())])
    assert old_site.person("max").usable_eyes


def test_new_templates_change_no_warning_and_the_old_door_takes_its_bundle(
    old_site, tmp_path, release
):
    stick, config = (
        copy("stick", tmp_path, release),
        load_config(copy("door", tmp_path, release) / "door.toml"),
    )
    list(export_all(old_site, stick))
    for status in door_statuses(old_site):
        warning = [[left.name, left.why] for left in status.may_still_admit]
        assert sorted(warning) == sorted(record(release)["doors"][status.door.name][1])
    serve_stick(stick, config, "", outcome := StickOutcome())
    assert outcome.problems == []
    assert {p.name for p in open_installed(config).owners} == set(
        record(release)["admitted"]["front"]
    )
    for each in (stick, release / "stick"):
        read_folder(old_site, each)
    status = door_status(old_site, "front")
    assert (status.state, status.may_still_admit) == ("up to date", [])
    assert audit_log(old_site, events=["unlocked", "gap"])[1] == 4
