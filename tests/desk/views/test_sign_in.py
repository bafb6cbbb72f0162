import threading
import time
from types import SimpleNamespace

import pytest
from werkzeug.exceptions import TooManyRequests

from edge_iris.desk import throttle
from edge_iris.desk.views import enrol as enrol_views
from edge_iris.site.doors.pairing import pair
from edge_iris.site.team import operators
from edge_iris.site.team.operators import Role
from edge_iris.site.upkeep.passphrase import change_passphrase
from tests.desk.clerk import Clerk
from tests.desk.team import PASSWORD, signed_in
from tests.site.samples import PASSPHRASE, enrol, shots

WRONG = "Wrong name or password."


def is_signed_in(clerk):
    return not clerk.open("/people").startswith("Sign in")


@pytest.fixture
def waits(monkeypatch):
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=time.monotonic)
    monkeypatch.setattr(throttle, "time", clock)
    return waits


def test_before_sign_in_nothing_tells_a_name(served, site):
    enrol(site, ada=1)
    clerk = Clerk(served)
    for name, password in (("admin", "wrong"), ("nobody", PASSWORD), ("admin", PASSPHRASE)):
        assert clerk.refused("/sign-in", name=name, password=password) == WRONG
    assert clerk.post("/unlock", passphrase=PASSPHRASE).location == "/"
    for url in ("/", "/people/1", "/nowhere"):
        assert clerk.open(url).startswith("Sign in")
        assert not any(name in clerk.html for name in ("ada", "reception", str(site.path.parent)))


def test_the_cookie_goes_only_over_https_to_this_host(served):
    cookie = signed_in(served, "ADMIN ").client.get_cookie("__Host-edge-iris-80")
    assert (cookie.secure, cookie.http_only, cookie.same_site) == (True, True, "Strict")


def test_another_page_may_link_to_it_but_send_nothing(served):
    clerk, foreign = signed_in(served, "admin"), {"Sec-Fetch-Site": "cross-site"}
    assert clerk.client.get("/", headers=foreign).status_code == 200
    assert clerk.client.get("/people", headers=foreign).status_code == 403
    for headers in (foreign, {"Origin": "http://other.example"}):
        assert clerk.client.post("/closures/lockdown", headers=headers).status_code == 403


@pytest.mark.parametrize(
    "change",
    [
        lambda site: operators.remove_operator(site, "reception"),
        lambda site: operators.set_password(site, "reception", PASSWORD),
        lambda site: operators.set_role(site, "reception", Role.AUDITOR),
    ],
)
def test_a_change_to_an_operator_ends_their_sessions_alone(served, site, change):
    first, second, admin = (signed_in(served, name) for name in ("reception", "reception", "admin"))
    change(site)
    first.post("/people", name="Ada")
    assert site.people() == []
    assert [is_signed_in(clerk) for clerk in (first, second, admin)] == [False, False, True]


def test_each_session_goes_idle_by_itself_and_the_site_stays_open(served, clock):
    idle, busy = signed_in(served, "reception"), signed_in(served, "admin")
    clock.now += 599
    busy.post("/stay")
    clock.now += 1
    assert (is_signed_in(idle), is_signed_in(busy)) == (False, True)
    busy.send("/lock")
    assert not is_signed_in(busy)
    assert served.extensions["desk"].site.people() == []


def test_a_form_sent_after_the_session_ended_is_said_to_be_undone(served, site, clock):
    enrol(site, ada=1)
    clerk = signed_in(served, "reception")
    clock.now += 600
    assert "NOT made" in clerk.send("/people/1/revoke")
    assert "NOT made" in clerk.send("/sign-in", name="reception", password=PASSWORD)
    assert "NOT made" not in clerk.send("/lock")


def test_a_new_passphrase_from_a_command_closes_the_site(served, site):
    clerk = signed_in(served, "admin")
    change_passphrase(site, PASSPHRASE, "a new passphrase")
    assert not is_signed_in(clerk)
    assert served.extensions["desk"].site is None


def test_a_restore_names_the_operators_that_it_brings_back(served, site):
    admin = signed_in(served, "admin")
    admin.send("/site/backup", file="backup")
    operators.remove_operator(site, "reception")
    said = admin.send("/site/restore", file="backup", folder="beside", passphrase=PASSPHRASE)
    assert "passwords: admin (admin), auditor (auditor), reception (reception)." in said


def test_operators_change_their_own_password_and_admins_manage_the_others(served, site):
    new = dict.fromkeys(("new", "again"), "another long password")
    auditor, admin = signed_in(served, "auditor"), signed_in(served, "admin")
    assert "current password is wrong" in auditor.refused("/password", old="guess", **new)
    assert auditor.send("/password", old=PASSWORD, **new).startswith("Sign in")
    assert is_signed_in(signed_in(served, "auditor", new["new"]))

    admin.open("/site/operators")
    assert "12 to 200" in admin.refused(
        "/site/operators", name="Rae", role="admin", new="a", again="a"
    )
    admin.send("/site/operators", name="Rae", role="reception", **new)
    assert "already has" in admin.refused("/site/operators", name="rae", role="admin", **new)
    assert "Another admin" in admin.refused("/site/operators/remove", name="admin")
    admin.send("/site/operators/remove", name="auditor")
    assert [each.name for each in operators.operators(site)] == ["admin", "Rae", "reception"]


def test_one_operators_uploads_and_results_are_not_shown_to_another(served):
    one, other = signed_in(served, "admin"), signed_in(served, "admin")
    one.send("/enrol", shots("ann/left", 1))
    result, picture = one.url, one.pictures()[0]
    one.send("/site/backup")
    download = one.html.split('" download')[0].rsplit('"', 1)[1]
    assert "Last result" not in other.open(result)
    assert [other.client.get(url).status_code for url in (picture, download)] == [404, 400]


def test_an_enrolment_does_not_report_a_colleagues_made_meanwhile(served, site, monkeypatch):
    pair(site, "front", everyone=True)
    show = enrol_views._show
    monkeypatch.setattr(enrol_views, "_show", lambda work: enrol(site, bob=2) and show(work))
    page = signed_in(served, "reception").send("/enrol", shots("ann/left", 1))
    assert ('ann gains "front"' in page, "bob" in page) == (True, False)


def test_a_change_against_a_state_that_a_colleague_has_moved_on_is_refused(served, site):
    enrol(site, ada=1)
    one, other = signed_in(served, "reception"), signed_in(served, "admin")
    one.open("/people/1")
    other.send("/people/1/dates", until="2091-01-01")
    assert "Nothing was saved" in one.send(one.action("/people/1/dates"), until="2092-01-01")
    assert site.person(1).last_day.year == 2091


def test_guessing_is_slowed_and_locks_nobody_out(served, waits):
    regular, stranger = signed_in(served, "admin"), Clerk(served)
    for _ in range(9):
        assert stranger.refused("/sign-in", name="admin", password="guess") == WRONG
    assert waits == [0.5, 1, 2, 4, 4, 4]
    regular.send("/lock")
    regular.send("/sign-in", name="admin", password=PASSWORD)
    assert (is_signed_in(regular), len(waits)) == (True, 6)
    # Even a new browser at the stranger's own address only waits.
    assert is_signed_in(signed_in(served, "admin"))
    assert waits[6:] == [4]


def test_guessing_from_many_addresses_is_slowed_too(served, waits):
    for number in range(5):
        source = {"REMOTE_ADDR": f"192.0.2.{number}"}
        guess = {"name": "admin", "password": "guess"}
        served.test_client().post("/sign-in", data=guess, environ_overrides=source)
    assert waits == [0.5, 1]


def test_one_source_cannot_fill_the_server_with_waiting_guesses():
    gate, release, refused = throttle.Throttle(), threading.Event(), threading.Semaphore(0)

    def guess():
        try:
            gate.attempt("stranger", "admin", release.wait)
        except TooManyRequests:
            refused.release()

    for _ in range(15):
        threading.Thread(target=guess, daemon=True).start()
    assert all(refused.acquire(timeout=60) for _ in range(3))
    assert gate.attempt("colleague", "admin", lambda: "in") == "in"
    release.set()
