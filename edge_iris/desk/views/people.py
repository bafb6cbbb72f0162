"""Finding people, and one person's page: name, status, eyes, consent and erasure."""

import re

from flask import Blueprint, render_template, request
from werkzeug import Response

from edge_iris.desk.exchange import Pager, back, day_field, field, go, notify, offer, site
from edge_iris.desk.outlines import outlined
from edge_iris.enrollment.derive import remove_image
from edge_iris.site import eyes, people, privacy
from edge_iris.site.access import policies_of
from edge_iris.site.door_status import doors_that_may_admit
from edge_iris.site.history import history
from edge_iris.site.plain_words import counted, listed
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.search import search_people

pages = Blueprint("people", __name__)

_RECENT_CHANGES = 5
_CHANGES_OF_STATUS = {
    "suspend": people.suspend,
    "resume": people.resume,
    "revoke": people.revoke,
    "reinstate": people.reinstate,
    "withdraw": people.withdraw_consent,
}


def lacks_consent(person: PersonRecord) -> bool:
    return person.status == PersonStatus.ACTIVE and bool(person.eyes) and not person.consent_on


@pages.get("/people")
def index() -> str:
    pager, status = Pager(), request.args.get("status", type=PersonStatus)
    with site().reading():
        found = search_people(site(), field("q"), group=field("group"), status=status)
        if field("status") == "no-consent":
            found = [person for person in found if lacks_consent(person)]
        policies = policies_of(site())
        rows = [
            (person, [access.door for policy in policies if (access := policy.access(person))])
            for person in pager.cut(found)
        ]
        return render_template("people.html", rows=rows, pager=pager, groups=site().groups())


@pages.post("/people")
def add() -> Response:
    person = people.add_person(site(), field("name"))
    return go("people.show", number=person.id)


@pages.get("/people/<int:number>")
def show(number: int) -> str:
    with site().reading():
        person = site().person(number)
        policies = zip(site().doors(), policies_of(site()), strict=True)
        return render_template(
            "person.html",
            person=person,
            eyes=[(eye, eyes.images_of(site(), number, eye)) for eye in person.eyes],
            doors=[(door, each.access(person), each.rule(person)) for door, each in policies],
            groups=site().groups(),
            still_admitted=doors_that_may_admit(site(), number),
            changes=history(site(), person=number, limit=_RECENT_CHANGES)[0],
        )


@pages.post("/people/<int:number>/name")
def rename(number: int) -> Response:
    return back(f"The name is now {people.rename(site(), number, field('name')).name}.")


@pages.post(f"/people/<int:number>/<any({', '.join(_CHANGES_OF_STATUS)}):change>")
def set_status(number: int, change: str) -> Response:
    person = _CHANGES_OF_STATUS[change](site(), number)
    return back(f"{person.name} is {person.status}.")


@pages.post("/people/<int:number>/consent")
def consent(number: int) -> Response:
    person = people.record_consent(site(), number, day_field("day"))
    return back("Consent is recorded." if person.consent_on else "The consent date is cleared.")


@pages.post("/people/<int:number>/export")
def export(number: int) -> Response:
    name = re.sub(r"\W+", "-", site().person(number).name).strip("-")[:50] or "person"
    text = "This file is not encrypted. Hand it to the person, and keep no copy."
    offer(text, f"{name}.zip", privacy.export_person(site(), number))
    return back()


@pages.post("/people/<int:number>/erase")
def erase(number: int) -> Response:
    _after_erasing(privacy.erase(site(), [number]))
    return go("people.index")


@pages.post("/people/erase-due")
def erase_due() -> Response:
    """Those that the page listed, less any who have got their access back since."""
    shown = set(request.form.getlist("person", int))
    with site().transaction():
        due = shown & {each.person.id for each in privacy.due_for_erasure(site())}
        erased = privacy.erase(site(), sorted(due))
    _after_erasing(erased)
    return back()


def _after_erasing(erased: list[PersonRecord]) -> None:
    notify(f"Erased {counted(len(erased), 'person')}. Backups made before now still hold them.")
    if doors := sorted({d for person in erased for d in doors_that_may_admit(site(), person.id)}):
        notify(f"These doors may admit them until they get a new bundle: {listed(doors)}.", "bad")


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
