import io
import json
import zipfile
from datetime import date

from edge_iris.protocol.rules import Schedule, WeeklySpan
from edge_iris.site.access import groups, own_rules
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people import editing
from tests.site.samples import enrol, rules_at, shots, who_is

MARKUP = "<script>\"{{7*7}}'</script>"


def test_search_and_pages(clerk, site):
    with site.transaction():
        for number in range(60):
            editing.add_person(site, f"Person {number:02}")
        editing.suspend(
            site, groups.set_groups(site, editing.add_person(site, "Zoë").id, ["Lab"]).id
        )
    for query in ("q=ZOE", "group=Lab", "status=suspended"):
        page = clerk.open(f"/people?{query}")
        assert "Zoë" in page
        assert page.endswith("1 person")
    assert "Nobody matches" in clerk.open("/people?q=nobody")
    assert "Person 50" not in clerk.open("/people?q=person")
    assert 'href="?q=person&amp;page=2"' in clerk.html
    assert "Person 59" in clerk.open("/people?q=person&page=" + "9" * 30)


def test_names_are_never_markup(clerk, site):
    pair(site, "front", everyone=True)
    clerk.send("/enrol", [("a.png", shots("x", 1)[0][1])], person=MARKUP)
    clerk.send("/groups", name=MARKUP)
    clerk.send("/people/1/join", group=MARKUP)
    clerk.send("/roster", [("r.csv", f"Name\n{MARKUP} 2".encode())])
    for url in ("/", "/people", "/people/1", "/groups", "/doors/front", "/site/history", "/roster"):
        assert MARKUP in clerk.open(url)
        assert "<script>" not in clerk.html
    assert clerk.post("/people", name=MARKUP).mimetype == "text/plain"


def test_the_page_says_what_dropping_a_rule_would_leave(clerk, site):
    enrol(site, ada=1)
    pair(site, "front", everyone=True)
    own_rules.allow(site, "ada", "front", Schedule(last_day=date(2091, 6, 30)))
    own_rules.drop_rule(site, "ada", "front")
    own_rules.allow(site, "ada", "front")
    assert "without this rule, only when their groups may pass" in clerk.open("/people/1")
    assert "ada may not pass" in clerk.send("/people/1/clear", door="front")


def test_rename_consent_and_status(clerk, site):
    enrol(site, ada=1)
    assert "1 with no consent on record" in clerk.open("/")
    assert "ada" in clerk.open("/people?status=no-consent")
    clerk.open("/people/1")
    assert "Ada Ng" in clerk.send("/people/1/name", name="Ada Ng")
    assert "in the future" in clerk.refused("/people/1/consent", day="2999-01-01")
    assert "Given on 2 Jan 2020" in clerk.send("/people/1/consent", day="2020-01-02")
    for change, seen in [
        ("suspend", None),
        ("resume", "Ada Ng"),
        ("revoke", None),
        ("reinstate", "Ada Ng"),
        ("withdraw", None),
    ]:
        clerk.send(f"/people/1/{change}")
        assert who_is(site, 1) == seen
    assert "Consent withdrawn" in clerk.open("/site/history?person=1")


def test_rules_reach_the_bundle(clerk, site):
    enrol(site, ada=1)
    pair(site, "front")
    clerk.send("/groups", name="Night/day")
    clerk.send("/group/allow", group="Night/day", door="front", hours="Sat 09:00-12:00")
    clerk.send("/group/join", group="Night/day", person="ADA")
    clerk.open("/people/1")
    clerk.send("/people/1/dates", until="2031-03-25")
    by_group = (Schedule(None, date(2031, 3, 25), (WeeklySpan(5, 540, 720),)),)
    assert rules_at(site, "front")["ada"].schedules == by_group

    assert '"Sunnday"' in clerk.refused("/people/1/allow", door="front", hours="Sunnday")
    page = clerk.send("/people/1/allow", door="front", **{"from": "2030-01-02"})
    assert "2 Jan 2030 to 25 Mar 2031" in page
    assert "Barred" in clerk.send("/people/1/disallow", door="front")
    assert rules_at(site, "front") == {}
    assert "Own rule, under the bar: from 2 Jan 2030" in clerk.open("/people/1")
    assert "Own rule: from 2 Jan 2030" in clerk.send("/people/1/clear?what=bar", door="front")
    page = clerk.send("/people/1/clear", door="front")
    assert "Own rule: only when their groups may pass, and only from 2 Jan 2030" in page
    assert rules_at(site, "front")["ada"].schedules[0].first_day == date(2030, 1, 2)
    clerk.send("/group/disallow", group="Night/day", door="front")
    assert rules_at(site, "front") == {}
    clerk.send("/people/1/leave", group="Night/day")
    assert site.person("ada").groups == ()
    assert "No groups yet" in clerk.send("/group/remove", group="Night/day")


def test_a_page_left_open_undoes_nothing_that_a_command_did(clerk, site):
    editing.add_person(site, "Ada")
    pair(site, "front")
    pair(site, "lab")
    clerk.open("/people/1")
    groups.set_groups(site, "Ada", ["Staff"])
    own_rules.allow(site, "Ada", "lab")
    editing.revoke(site, "Ada")
    clerk.send("/people/1/join", group=groups.add_group(site, "Night").name)
    clerk.send("/people/1/allow", door="front")
    assert "is revoked" in clerk.refused("/people/1/suspend")
    ada = site.person("Ada")
    assert (ada.groups, set(ada.own_rules), ada.status) == (
        ("Night", "Staff"),
        {"front", "lab"},
        "revoked",
    )


def test_export_what_is_held_and_remove_an_image(clerk, site):
    enrol(site, ada=1)
    clerk.open("/people/1")
    clerk.send("/people/1/export")
    with zipfile.ZipFile(io.BytesIO(clerk.saved())) as archive:
        assert json.loads(archive.read("person.json"))["name"] == "ada"
    clerk.send("/images/1/remove")
    assert site.person("ada").eyes == ()


def test_retention_erases_only_those_shown_and_still_due(clerk, site):
    for name in ("Ada", "Bo", "Cy"):
        editing.add_person(site, name)
        own_rules.allow(site, name, pair(site, "front").door.name)
    editing.revoke(site, "Ada")
    editing.revoke(site, "Bo")
    assert "Nobody is due" in clerk.open("/site/retention")
    assert "number of days" in clerk.refused("/site/retention", days="soon")
    assert "Erase 2 people" in clerk.send("/site/retention", days="0")
    editing.reinstate(site, "Bo")
    editing.revoke(site, "Cy")
    clerk.send("/people/erase-due", person=["1", "2"])
    assert [person.name for person in site.people()] == ["Bo", "Cy"]


def test_an_empty_date_does_not_clear_consent(clerk, site):
    clerk.send("/people", name="Ada")
    clerk.send("/people/1/consent", day="2020-02-20")
    assert "Give the date" in clerk.refused("/people/1/consent", day="")
    assert str(site.person(1).consent_on) == "2020-02-20"
    clerk.send("/people/1/consent?clear=1")
    assert site.person(1).consent_on is None


def test_erasing_can_keep_the_name(clerk, site):
    enrol(site, ada=1)
    assert "Erased the eyes of 1 person" in clerk.send("/people/1/erase", **{"keep-name": "on"})
    assert (site.person("ada").eyes, site.person("ada").status) == ((), "revoked")
