import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from edge_iris.errors import EdgeIrisError, WrongPassphraseError
from edge_iris.site.access.groups import add_group, join_group, set_groups
from edge_iris.site.doors.pairing import pair
from edge_iris.site.gallery.eyes import fused_templates
from edge_iris.site.history import history
from edge_iris.site.people.editing import add_person, rename, revoke
from edge_iris.site.site import Site
from edge_iris.site.store import database
from edge_iris.site.store.vault import DamagedError
from edge_iris.site.upkeep.passphrase import change_passphrase
from tests.site.samples import PASSPHRASE, enrol, png, site_bytes, who_is


def edit(site, sql):
    with closing(sqlite3.connect(site.path / "site.db")) as connection, connection:
        connection.execute(sql)


def test_nothing_in_the_folder_can_be_read_without_the_passphrase(site):
    enrol(site, Wilhelmina=1)
    set_groups(site, "Wilhelmina", ["Night cleaners"])
    key = pair(site, "Loading bay").key
    template = fused_templates(site, site.person("Wilhelmina"))[0]
    secrets = [b"Wilhelmina", b"Night cleaners", b"Loading bay", key.secret, site.vault.master]
    secrets += [png(1)[5000:5032], template[100:132], site.settings.keys.signing]
    assert [secret for secret in secrets if secret in site_bytes(site)] == []


def test_the_default_cost_of_a_guess_is_owasps(tmp_path):
    with Site.create(tmp_path / "s", PASSPHRASE) as site:
        assert 2**site.lock.cost >= 131_072


def test_a_wrong_or_short_passphrase_is_refused(site, tmp_path):
    with pytest.raises(WrongPassphraseError):
        Site.open(site.path, PASSPHRASE + " ")
    with pytest.raises(EdgeIrisError, match="at least 12"):
        Site.create(tmp_path / "new", " ")
    assert not (tmp_path / "new").exists()


def test_a_changed_passphrase_shuts_out_the_old_one(site, other_program):
    enrol(site, alice=1)
    old_lock = site.lock.wrapped
    with pytest.raises(WrongPassphraseError):
        change_passphrase(site, "guess", "other")
    change_passphrase(site, PASSPHRASE, "caf\u00e9 au lait")
    with pytest.raises(WrongPassphraseError):
        Site.open(site.path, PASSPHRASE)
    with Site.open(site.path, "cafe\u0301 au lait") as reopened:
        assert who_is(reopened, 1) == "alice"
    assert old_lock not in site_bytes(site)
    assert other_program.passphrase_changed_elsewhere
    assert not site.passphrase_changed_elsewhere


def test_a_site_is_made_only_where_nothing_is(site, tmp_path):
    before = site_bytes(site)
    for path, message in (
        (site.path, "already exists"),
        (tmp_path, "holds files"),
        (site.path / "site.db", "a file"),
    ):
        with pytest.raises(EdgeIrisError, match=message):
            Site.create(path, "other")
    assert site_bytes(site) == before


def test_missing_newer_and_damaged_sites_are_told_apart(site, tmp_path):
    with pytest.raises(EdgeIrisError, match="no site"):
        Site.open(tmp_path, PASSPHRASE)
    edit(site, "PRAGMA user_version = 4")
    with pytest.raises(EdgeIrisError, match="newer"):
        Site.open(site.path, PASSPHRASE)
    (site.path / "site.db").write_bytes(b"x" * 9000)
    with pytest.raises(EdgeIrisError, match="damaged"):
        Site.open(site.path, PASSPHRASE)


def test_one_persons_record_cannot_be_put_in_anothers_place(site):
    add_person(site, "alice")
    revoke(site, add_person(site, "bob").id)
    edit(site, "UPDATE people SET record = (SELECT record FROM people WHERE id = 1) WHERE id = 2")
    with pytest.raises(DamagedError):
        site.people()


def test_a_failed_transaction_changes_nothing_and_an_inner_one_only_its_part(site):
    def add_and_fail(name):
        with site.transaction():
            add_person(site, name)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add_and_fail("alice")
    with site.transaction():
        add_person(site, "bob")
        with pytest.raises(KeyboardInterrupt):
            add_and_fail("carol")
    assert [person.name for person in site.people()] == ["bob"]
    assert [change.person for change in history(site)[0]] == ["bob", None]


def test_two_programs_changing_one_person_at_once_lose_nothing(site, other_program):
    add_person(site, "alice")

    def join_many(each, prefix):
        for n in range(15):
            join_group(each, "alice", add_group(each, f"{prefix}{n}").name)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(join_many, (site, other_program, site), "abc"))
    assert len(site.person("alice").groups) == len(other_program.groups()) == 45


def test_a_site_that_stays_busy_is_explained(site, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    with (
        Site.open(site.path, PASSPHRASE) as other,
        site.transaction(),
        pytest.raises(EdgeIrisError, match="busy"),
    ):
        add_person(other, "alice")


def test_a_full_disk_loses_nothing_that_was_there(site):
    enrol(site, alice=1)
    site.database.run(f"PRAGMA max_page_count = {site.database.value('PRAGMA page_count') + 5}")
    with pytest.raises(EdgeIrisError, match="full"):
        enrol(site, bob=2)
    assert [person.name for person in site.people()] == ["alice"]
    assert who_is(site, 1) == "alice"


def test_what_is_worked_out_of_each_person_follows_every_change(site):
    def name(person):
        return person.name

    for each in ("ada", "bob", "cy"):
        add_person(site, each)
    assert site.of_each_person(name) == ["ada", "bob", "cy"]
    rename(site, "ada", "ann")
    with suppress(KeyboardInterrupt), site.transaction():
        rename(site, "cy", "undone")
        assert site.of_each_person(name) == ["ann", "bob", "undone"]
        raise KeyboardInterrupt
    assert site.of_each_person(name) == ["ann", "bob", "cy"]
    with Site.open(site.path, PASSPHRASE) as other_program:
        rename(other_program, "bob", "bo")
    assert site.of_each_person(name) == ["ann", "bo", "cy"]
