import sqlite3
import time

import pytest

from edge_iris.desk.app import create_app
from edge_iris.desk.session import Desk
from edge_iris.site.site import Site
from edge_iris.site.upkeep.passphrase import change_passphrase
from tests.desk.clerk import Clerk
from tests.site.samples import PASSPHRASE

LOCKED = "The desk is locked"


def is_closed(site):
    try:
        site.people()
    except sqlite3.ProgrammingError:
        return True
    return False


def test_every_route_but_the_way_in_needs_the_passphrase(app, clerk):
    stranger, served = app.test_client(), set()
    stranger.set_cookie("edge-iris-80", "guessé")
    for rule in app.url_map.iter_rules():
        values = dict.fromkeys(rule.arguments, 1) | {"change": "revoke", "side": "left"}
        url = rule.build(values, False)[1]
        response = stranger.open(url, method=min(rule.methods - {"HEAD", "OPTIONS"}))
        if response.location != "/unlock":
            served.add(url)
    assert served == {"/static/1", "/unlock", "/create", "/recover", "/pulse"}
    assert stranger.get("/pulse").json["unlocked"] is False


def test_a_wrong_passphrase_opens_nothing(app):
    clerk = Clerk(app)
    assert clerk.refused("/unlock", passphrase="guess") == "Wrong passphrase."
    assert "already exists" in clerk.refused("/create", new="mine", again="mine")
    assert LOCKED in clerk.open("/people")


def test_the_cookie_is_kept_from_scripts_and_other_sites(clerk):
    cookie = clerk.client.get_cookie("edge-iris-80")
    assert (cookie.http_only, cookie.same_site, cookie.expires) == (True, "Strict", None)


def test_use_puts_off_the_idle_lock_and_polling_does_not(clerk, clock):
    clock.now += 599
    clerk.post("/stay")
    clock.now += 599
    assert clerk.client.get("/pulse").json["unlocked"]
    clock.now += 1
    assert LOCKED in clerk.open("/people")


def test_a_clock_set_back_does_not_keep_it_open(clerk, clock):
    clock.now -= 3600
    assert LOCKED in clerk.open("/people")


def test_the_keys_are_dropped_when_idle_with_no_browser_to_notice(desk, clock):
    opened = desk.unlock(Site.open(desk.path, PASSPHRASE)).site
    clock.now += 600
    deadline = time.monotonic() + 60
    while not is_closed(opened):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_work_in_hand_outlasts_the_lock_and_then_the_keys_go(desk, clock):
    session = desk.unlock(Site.open(desk.path, PASSPHRASE))
    desk.enter(session.token)
    clock.now += 6000
    assert desk.find(session.token) is session
    desk.lock()
    assert desk.find(session.token) is None
    assert not is_closed(session.site)
    desk.leave(session)
    assert is_closed(session.site)


def test_locking_voids_the_cookie_itself(clerk):
    token = clerk.client.get_cookie("edge-iris-80").value
    assert LOCKED in clerk.send("/lock")
    clerk.client.set_cookie("edge-iris-80", token)
    assert LOCKED in clerk.open("/people")


def test_a_change_of_passphrase_by_a_command_locks_the_page(clerk, site):
    change_passphrase(site, PASSPHRASE, "a new passphrase")
    assert LOCKED in clerk.open("/people")


@pytest.fixture
def newcomer(tmp_path):
    desk = Desk(tmp_path / "new", 600)
    yield Clerk(create_app(desk))
    desk.lock()


def test_a_site_that_does_not_exist_is_created_in_the_page(newcomer, tmp_path):
    assert "Nobody can recover a lost passphrase" in newcomer.open("/")
    assert "differ" in newcomer.refused("/create", new="one", again="two")
    assert not (tmp_path / "new").exists()
    assert "Set up this site" in newcomer.send(
        "/create", new=" one, two, three ", again=" one, two, three "
    )
    Site.open(tmp_path / "new", " one, two, three ").close()


def test_or_restored_there(newcomer, clerk):
    clerk.send("/people", name="Ada")
    clerk.send("/site/backup")
    page = newcomer.send("/recover", [("a.backup", clerk.saved())], passphrase=PASSPHRASE)
    assert page.startswith("Confirm who may enter")
    assert "Ada" in page


def test_a_locked_desk_does_not_tell_which_files_exist(app, tmp_path):
    message = Clerk(app).refused("/recover", file=str(tmp_path / "missing"), passphrase="x")
    assert "site already exists" in message


def test_a_form_sent_just_after_the_desk_locked_is_said_to_be_undone(clerk, clock):
    clerk.send("/people", name="Ada")
    clock.now += 600
    assert "NOT made" in clerk.send("/people/1/revoke")
    assert "NOT made" in clerk.send("/unlock", passphrase=PASSPHRASE)
    assert "NOT made" not in clerk.open("/people/1")
