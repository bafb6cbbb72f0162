"""Finding people, and one person's page: name, status, eyes, consent and erasure."""

import re

from flask import Blueprint, render_template, request
from werkzeug import Response

from edge_iris.desk import wording
from edge_iris.desk.http import Pager, back, day_field, field, go, keep_out, notify, offer, site
from edge_iris.desk.outlines import outlined
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import parse_card
from edge_iris.site.access.people_list import StatusFilter, list_people
from edge_iris.site.access.rule_summary import at_each_door
from edge_iris.site.access.validity import validity_of
from edge_iris.site.changes.optimistic_lock import person_token
from edge_iris.site.doors.card_numbers import set_card
from edge_iris.site.doors.status import doors_that_may_admit
from edge_iris.site.doors.why import verdict_on
from edge_iris.site.gallery import eyes
from edge_iris.site.gallery.derive import remove_image
from edge_iris.site.history import history
from edge_iris.site.people import editing
from edge_iris.site.records import PersonRecord
from edge_iris.site.upkeep import privacy
from edge_iris.text.lists import counted

pages = Blueprint("people", __name__)

_RECENT_CHANGES = 5
_CHANGES_OF_STATUS = {
    "suspend": editing.suspend,
    "resume": editing.resume,
    "revoke": editing.revoke,
    "reinstate": editing.reinstate,
    "withdraw": editing.withdraw_consent,
}


@pages.get("/people")
def index() -> str:
    pager, status = Pager(), request.args.get("status", type=StatusFilter)
    with site().reading():
        found = list_people(
            site(), field("q"), group=field("group"), status=status, door=field("door")
        )
        rows = [(each, site().label(each), validity_of(site(), each)) for each in pager.cut(found)]
        return render_template(
            "people.html", rows=rows, pager=pager, groups=site().groups(), doors=site().doors()
        )


@pages.post("/people")
def add() -> Response:
    person = editing.add_person(site(), field("name"), field("staff_number") or None)
    return go("people.show", number=person.id)


@pages.get("/people/<int:number>")
def show(number: int) -> str:
    with site().reading():
        person = site().person(number)
        return render_template(
            "person.html",
            person=person,
            validity=validity_of(site(), person),
            seen=person_token(site(), number),
            eyes=[(eye, eyes.images_of(site(), number, eye)) for eye in person.eyes],
            doors=at_each_door(site(), person),
            own_rule=wording.own_rule,
            verdict=field("door") and verdict_on(site(), number, field("door"), field("at")),
            groups=site().groups(),
            still_admitted=doors_that_may_admit(site(), number),
            changes=history(site(), person=number, limit=_RECENT_CHANGES)[0],
        )


@pages.post("/people/<int:number>/name")
def rename(number: int) -> Response:
    return back(f"The name is now {editing.rename(site(), number, field('name')).name}.")


@pages.post("/people/<int:number>/staff-number")
def staff_number(number: int) -> Response:
    now = editing.set_staff_number(site(), number, field("staff_number") or None).staff_number
    return back(f"The staff number is now {now}." if now else "They have no staff number.")


@pages.post(f"/people/<int:number>/<any({', '.join(_CHANGES_OF_STATUS)}):change>")
def set_status(number: int, change: str) -> Response:
    person = _CHANGES_OF_STATUS[change](site(), number)
    return back(f"{site().label(person)} is {person.status}.")


@pages.post("/people/<int:number>/consent")
def consent(number: int) -> Response:
    day = day_field("day")
    if not (day or field("clear")):
        raise EdgeIrisError("Give the date on which they consented.")
    person = editing.record_consent(site(), number, day)
    return back(editing.consent_in_words(site(), person))


@pages.post("/people/<int:number>/export")
def export(number: int) -> Response:
    name = re.sub(r"\W+", "-", site().person(number).name).strip("-")[:50] or "person"
    text = "This file is not encrypted. Hand it to the person, and keep no copy."
    offer(text, f"{name}.zip", privacy.export_person(site(), number))
    return back()


@pages.post("/people/<int:number>/erase")
def erase(number: int) -> Response:
    _after_erasing(privacy.erase(site(), [number], keep_name=_keeps_name()))
    return go("people.index")


@pages.post("/people/erase-due")
def erase_due() -> Response:
    """Those that the page listed, less any who have got their access back since."""
    shown = set(request.form.getlist("person", int))
    with site().transaction():
        due = shown & {each.person.id for each in privacy.due_for_erasure(site())}
        erased = privacy.erase(site(), sorted(due), keep_name=_keeps_name())
    _after_erasing(erased)
    return back()


@pages.post("/people/<int:number>/card")
def save_card(number: int) -> Response:
    person = set_card(site(), number, parse_card(field("card")) if field("card") else None)
    return back(
        f"The card number is {person.card}." if person.card else "They have no card number."
    )


def _keeps_name() -> bool:
    return bool(field("keep-name"))


def _after_erasing(erased: list[PersonRecord]) -> None:
    whom = "the eyes of " * _keeps_name() + counted(len(erased), "person")
    notify(f"Erased {whom}. Backups made before now still hold them.")
    keep_out(*(person.id for person in erased))


@pages.get("/images/<int:image>")
def picture(image: int) -> Response:
    with site().reading():
        person, eye = eyes.owner_of(site(), image)
        records = (stored.record for stored in eyes.images_of(site(), person.id, eye))
        centre = next(record.centre for record in records if record.id == image)
        data = eyes.image_file(site(), image)
    return outlined(data, centre=centre)


@pages.post("/images/<int:image>/remove")
def remove_picture(image: int) -> Response:
    remove_image(site(), image)
    return back("The image is removed.")
