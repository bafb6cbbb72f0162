"""What every form ends with, and what becomes of one from a page that is out of date."""

import mimetypes
from datetime import date

import pytest

from edge_iris.desk import changes
from edge_iris.desk.app import create_app
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import closures, groups, own_rules
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people import editing
from tests.site.judge import admits, installed
from tests.site.samples import enrol

LATER = "2091-06-04 12:00"


@pytest.fixture(autouse=True)
def ann_and_a_door(site):
    enrol(site, ann=1)
    pair(site, "front", everyone=True)


def suspended_anew(site):
    editing.resume(site, "ann")
    editing.suspend(site, "ann")


def barred_anew(site):
    own_rules.clear_rule(site, "ann", "front")
    own_rules.disallow(site, "ann", "front")


def bar(site):
    own_rules.disallow(site, "ann", "front")


def end(site):
    own_rules.set_validity(site, "ann", None, date(2030, 1, 1))


@pytest.mark.parametrize(
    ("before", "meanwhile", "form"),
    [
        (lambda site: editing.suspend(site, "ann"), suspended_anew, "resume"),
        (bar, barred_anew, "clear"),
        (None, bar, "allow"),
        (None, end, "dates"),
        (None, lambda site: editing.withdraw_consent(site, "ann"), "consent"),
    ],
)
def test_a_stale_tab_lifts_nothing(clerk, site, before, meanwhile, form):
    if before:
        before(site)
    clerk.open("/people/1")
    meanwhile(site)
    ann = site.person("ann")
    page = clerk.send(clerk.action(f"/people/1/{form}"), door="front", day="today")
    assert "Nothing was saved, because ann has been changed" in page
    assert site.person("ann") == ann
    assert admits(site, "ann", LATER) == []


def test_a_stale_tab_lifts_no_limit_of_a_group_and_no_lockdown(clerk, site):
    groups.set_groups(site, "ann", ["Staff"])
    clerk.open("/group?name=Staff")
    groups.allow_group(site, "Staff", "front", Schedule(last_day=date(2030, 1, 1)))
    clerk.send("/group/allow", group="Staff", door="front", seen=clerk.value("seen"))
    assert admits(site, "ann", LATER) == []

    closures.set_lockdown(site, ["front"], True)
    clerk.open("/closures")
    closures.set_lockdown(site, [], True)
    assert "Nothing was saved" in clerk.send(clerk.action("/closures/lift"))
    assert site.settings.lockdown


def test_a_stale_tab_can_still_keep_someone_out(clerk, site):
    installed(site, "front")
    clerk.open("/people/1")
    editing.record_consent(site, "ann", date.today())
    page = clerk.send(clerk.action("/people/1/revoke"))
    assert 'ann loses "front" at any time.' in page
    assert "may still admit them: front." in page


def test_a_form_that_is_sent_twice_counts_once(clerk, site):
    clerk.open("/people/1")
    form, dates = clerk.action("/people/1/dates"), {"until": "2091-06-04", "until-time": "12:01"}
    assert 'ann loses "front" from 2091-06-04 12:01.' in clerk.send(form, **dates)
    assert "Nothing was saved" in clerk.send(form)
    assert admits(site, "ann", LATER, "2091-06-04 12:01") == [LATER]
    assert 'name="until-time" value="12:01"' in clerk.html
    assert "needs a day" in clerk.refused("/people/1/dates", **{"until-time": "12:01"})


def test_a_change_with_no_effect_says_so(clerk):
    assert "nothing changed" in clerk.send("/people/1/resume")
    assert "no effect on who may pass" in clerk.send("/people/1/name", name="Ann Lee")
    assert "no effect" not in clerk.send("/people/1/export")


def test_the_forms_that_are_treated_apart_exist(app):
    assert changes._NOT_ABOUT_ACCESS - set(app.view_functions) == set()
    assert changes._QUICK - set(app.blueprints) == set()


def test_someone_whose_dates_have_ended_is_not_shown_as_active(clerk, site):
    enrol(site, bob=2)
    own_rules.set_validity(site, "ann", None, date(2020, 1, 1))
    assert "ann Expired Needs images None" in clerk.open("/people")
    assert "ann Expired" in clerk.open("/people/1")
    for query, shown, hidden in (("status=expired", "ann", "bob"), ("door=front", "bob", "ann")):
        page = clerk.open(f"/people?{query}")
        assert shown in page
        assert hidden not in page


def test_scripts_are_scripts_whatever_the_system_calls_them(desk):
    mimetypes.add_type("text/plain", ".js")
    with create_app(desk).test_client().get("/static/forms.js") as response:
        assert response.mimetype == "text/javascript"
