import html
import re
from urllib.parse import urlsplit

import pytest

from edge_iris.desk import roles
from edge_iris.protocol.sealing import seal
from edge_iris.site.access import closures, groups, own_rules
from edge_iris.site.doors.export import export_bundle
from edge_iris.site.doors.pairing import pair
from edge_iris.site.history import history, latest_line
from edge_iris.site.people import editing
from edge_iris.site.upkeep import privacy
from tests.desk.clerk import Clerk
from tests.desk.team import signed_in
from tests.site.samples import capture, enrol, opened_for, shots

# What each role may send, written out from the manual. Reading is checked by what the pages hold.
OWN_SESSION = {"/lock", "/password", "/stay"}
RECEPTION_SENDS = OWN_SESSION | {
    "/people",
    "/people/1/suspend",
    "/people/1/revoke",
    "/people/1/join",
    "/people/1/leave",
    "/people/1/dates",
    "/people/1/images",
    "/group/join",
    "/closures/lockdown",
    "/doors/1/unlock",
    "/captures",
    "/captures/1/enrol",
    "/captures/1/discard",
}
NOT_FOR_RECEPTION = ("/site", "/images", "/download", "/roster")
NOT_FOR_AN_AUDITOR = ("/enrol", "/images", "/download", "/roster", "/site/operators")
WAYS_IN = {"gate.door", "gate.unlock", "gate.create", "gate.recover"}  # Those of the desk alone.
OPEN = {"static", "gate.pulse", "sign_in.submit"}
CHANGES = ("suspend", "resume", "revoke", "reinstate", "withdraw")


def routes(app):
    for rule in app.url_map.iter_rules():
        for change in CHANGES if "change" in rule.arguments else [None]:
            values = dict.fromkeys(rule.arguments, 1) | {"change": change, "side": "left"}
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield rule.endpoint, method, rule.build(values, False)[1]


def reached(app, name):
    """Each method and address that is not refused outright."""
    found = set()
    for endpoint, method, url in routes(app):
        clerk = signed_in(app, name) if name else Clerk(app)
        response = clerk.client.open(url, method=method)
        refused = response.status_code == 403 if name else response.location == "/"
        if not refused and endpoint not in OPEN:
            found.add((method, url))
    return found


def sent(found):
    return {url for method, url in found if method != "GET"}


def test_every_route_is_in_the_table(served):
    """If this fails, grant the new route in edge_iris/desk/roles.py."""
    assert set(served.view_functions) - OPEN - WAYS_IN == set(roles.GRANTS)


def test_the_whole_route_map_with_each_role_and_with_nobody(served, monkeypatch):
    for endpoint in set(served.view_functions) - {"sign_in.submit"}:
        monkeypatch.setitem(served.view_functions, endpoint, lambda **_: "reached")
    served.add_url_rule("/forgotten", "forgotten", lambda: "reached")
    monkeypatch.setattr(Clerk, "open", lambda *_: "")

    assert reached(served, None) == {("GET", "/")}
    assert "Sign in" in served.test_client().get("/").text

    everything = {(m, url) for end, m, url in routes(served) if end not in OPEN | WAYS_IN}
    assert reached(served, "admin") == everything - {("GET", "/forgotten")}

    reception = reached(served, "reception")
    assert {url for url in sent(reception) if not url.startswith("/enrol")} == RECEPTION_SENDS
    assert [url for _, url in reception if url.startswith(NOT_FOR_RECEPTION)] == []
    assert {("GET", "/log"), ("POST", "/enrol")} <= reception

    auditor = reached(served, "auditor")
    assert sent(auditor) == OWN_SESSION
    assert [url for _, url in auditor if url.startswith(NOT_FOR_AN_AUDITOR)] == []
    assert {("GET", url) for url in ("/people/1", "/log.csv", "/site/history.csv")} <= auditor


@pytest.fixture
def busy_site(site):
    """Something in every state that puts a button on a page."""
    pair(site, "front", everyone=True)
    pair(site, "lab")
    enrol(site, ann=1, bob=2, cat=3)
    export_bundle(site, "front")
    groups.set_groups(site, "ann", ["Staff"])
    groups.allow_group(site, "Staff", "lab")
    own_rules.disallow(site, "bob", "lab")
    editing.suspend(site, "bob")
    editing.withdraw_consent(site, "cat")
    closures.set_lockdown(site, ["lab"], True)
    return site


@pytest.mark.parametrize("role", ["reception", "auditor"])
def test_no_page_offers_a_role_what_it_would_be_refused(served, busy_site, role):
    clerk, seen, waiting = signed_in(served, role), set(), {("/", "the start")}
    if role == "reception":
        clerk.send("/enrol", shots("ann/left", 4) + shots("dan/left", 5))
        waiting.add((clerk.url, "the start"))
    refused, forms, before = [], set(), latest_line(busy_site)
    while waiting:
        url, found_on = waiting.pop()
        seen.add(url)
        response = clerk.client.get(url)
        if response.status_code == 403:
            refused.append((found_on, url))
        if response.mimetype == "text/html":
            links = map(html.unescape, re.findall(r'(?:href|src)="(/[^"#]*)', response.text))
            waiting |= {(link, url) for link in links if link not in seen}
            for action, body in re.findall(
                r'<form[^>]* action="([^"]+)"(.*?)</form>', response.text, re.S
            ):
                fields = re.findall(r'name="(replace|again|other_eye)"', body)
                forms.add((urlsplit(url).path, html.unescape(action), tuple(fields)))
    assert latest_line(busy_site) == before
    assert {"/people/1", "/doors/front", "/closures", "/log"} <= seen
    for endpoint in served.view_functions:
        served.view_functions[endpoint] = lambda **_: "reached"
    for found_on, action, fields in forms:
        if clerk.client.post(action, data=dict.fromkeys(fields, "on")).status_code == 403:
            refused.append((found_on, action))
    assert not refused, f"Put these inside `if may(...)` in their templates: {sorted(set(refused))}"


def test_only_an_admin_sees_a_stored_image(served, busy_site):
    for role, shown in (("admin", 1), ("reception", 0), ("auditor", 0)):
        clerk = signed_in(served, role)
        clerk.open("/people/1")
        assert len(clerk.pictures()) == shown
        assert clerk.client.get("/images/1").status_code == (200 if shown else 403)


def test_reception_sees_the_pictures_that_it_brought_but_not_inside_a_capture(served, site):
    pair(site, "front", everyone=True)
    clerk = signed_in(served, "reception")
    clerk.send("/enrol", shots("ann/left", 1))
    assert [clerk.client.get(url).status_code for url in clerk.pictures()] == [200, 200]
    clerk.send("/enrol", [("bob.capture", seal(site.door_key("front"), capture("bob", left=2)))])
    assert clerk.pictures() == []
    assert clerk.client.get(clerk.url.rstrip("?") + "/0/0").status_code == 403
    assert opened_for(site, 1, 2) == ["ann", "bob"]


def test_reception_cannot_put_another_eye_under_someones_name(served, site):
    pair(site, "front", everyone=True)
    enrol(site, director=1)
    clerk = signed_in(served, "reception")
    for side, flag in (("left", "replace"), ("right", "other_eye")):
        files = shots(f"director/{side}", 2)
        for url in ("/enrol", f"/enrol?{flag}=on", "/people/1/images"):
            assert clerk.post(url, files, **{flag: "on"}).status_code == 403
        clerk.send("/enrol", files)
        assert clerk.post(clerk.url.rstrip("?") + "/0", **{flag: "on"}).status_code == 403
    clerk.send("/enrol", shots("newcomer", 2) + shots("newcomer", 3))
    answer = clerk.url.rstrip("?") + "/0"
    assert clerk.post(answer, other_eye="on", person="director").status_code == 403
    assert opened_for(site, 1) == ["director"]
    assert "director" not in opened_for(site, 2, 3)
    clerk.send(answer, other_eye="on")
    assert opened_for(site, 2, 3) == ["newcomer", "newcomer"]


def test_reception_cannot_bring_back_someone_suspended_revoked_or_erased(served, busy_site):
    enrol(busy_site, dan=4)
    privacy.erase(busy_site, ["dan"])
    clerk = signed_in(served, "reception")
    assert clerk.post("/enrol", shots("dan/left", 4), again="on").status_code == 403
    assert clerk.post("/enrol", shots("dan/left", 4), new_person="on").status_code == 403
    for number, name in ((2, "bob"), (3, "cat")):
        clerk.send(f"/people/{number}/join", group="Staff")
        clerk.send(f"/people/{number}/dates", until="2091-01-01")
        clerk.send("/enrol", shots(f"{name}/left", number) + shots(f"new {name}/left", number))
    assert opened_for(busy_site, 1, 2, 3, 4) == ["ann", None, None, None]


def test_each_change_is_put_down_to_its_operator(served, busy_site):
    reception, admin = signed_in(served, "reception"), signed_in(served, "admin")
    reception.send("/people/1/suspend")
    admin.send("/people/1/resume")
    changes = history(busy_site, limit=2)[0]
    assert [(str(c.by), c.text) for c in changes] == [
        ("admin", "resumed"),
        ("reception", "suspended"),
    ]
    auditor = signed_in(served, "auditor")
    assert "1 change" in auditor.open("/site/history?operator=reception")
    rows = auditor.client.get("/site/history.csv?operator=reception").text.splitlines()
    assert [row.split(",")[1:] for row in rows[1:]] == [["ann", "suspended", "reception", "True"]]
