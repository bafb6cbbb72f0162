"""Remedies as links to the page that has the button or the field for them."""

from dataclasses import dataclass

from flask import g, url_for

from edge_iris.errors import Remedy, Step
from edge_iris.site.doors.pairing import farewell_bundle

_PAGES = {
    Step.CREATE_SITE: "gate.door",
    Step.RESTORE: "site.settings",
    Step.CONFIRM: "site.confirm",
    Step.BACK_UP: "site.settings",
    Step.PAIR_DOOR: "doors.index",
    Step.WRITE_KEY: "doors.index",
    Step.EXPORT: "doors.index",
    Step.COLLECT: "doors.index",
    Step.LINK: "site.settings",
    Step.REWRITE_BROKER: "doors.index",
    Step.SYNC: "doors.index",
    Step.ADD_GROUP: "groups.index",
    Step.ENROL: "enrol.start",
    Step.ENROL_AGAIN: "enrol.start",
    Step.NAME_PERSON: "enrol.start",
    Step.NEW_PERSON: "enrol.start",
    Step.NAME_SIDE: "enrol.start",
    Step.OTHER_EYE: "enrol.start",
    Step.REPLACE_IMAGES: "people.index",
    Step.DISCARD_CAPTURE: "enrol.start",
    Step.WAIVE_REFLEX: "people.index",
    Step.RECORD_CONSENT: "people.index",
    Step.REINSTATE: "people.index",
    Step.RENAME: "people.index",
    Step.CHANGE_DATES: "people.index",
    Step.CHANGE_RULE: "people.index",
    Step.OWN_RULE: "people.index",
    Step.LIFT_LIMITS: "people.index",
    Step.DISMISS_LEAVERS: "roster.index",
}


@dataclass(frozen=True, slots=True)
class Link:
    text: str
    url: str


def link_to(remedy: Remedy) -> Link:
    page = _PAGES[remedy.step]
    if remedy.subject and "session" in g:
        if page == "people.index" and (person := g.session.site.find_person(remedy.subject)):
            return Link(remedy.step, url_for("people.show", number=person.id))
        if remedy.step == Step.EXPORT and farewell_bundle(g.session.site, remedy.subject):
            return Link("Save its empty bundle", url_for("doors.empty_bundle", name=remedy.subject))
        if remedy.step in (Step.WRITE_KEY, Step.EXPORT):
            return Link(remedy.step, url_for("doors.show", name=remedy.subject))
    return Link(remedy.step, url_for(page))
