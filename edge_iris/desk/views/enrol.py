"""Enrolling what is dropped on the page, showing what became of each image, and asking back."""

import secrets
from collections.abc import Callable
from dataclasses import replace

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from werkzeug import Response

from edge_iris.desk.http import Pager, field, go, notify, session, site, uploads
from edge_iris.desk.outlines import outlined
from edge_iris.enrollment.enrol import discard, enrol, enrol_files, forget_deleted
from edge_iris.enrollment.outcomes import Enrolment, PersonOutcome
from edge_iris.enrollment.pictures import Verdict
from edge_iris.enrollment.submissions import Confirmed, Gathered, checked_name, gather
from edge_iris.errors import EdgeIrisError, Step
from edge_iris.protocol.messages import Side
from edge_iris.site.doors import inbox
from edge_iris.site.doors.pairing import visible_light_warning
from edge_iris.site.doors.stick import to_enrol
from edge_iris.site.gallery.tightened import tightening_warning
from edge_iris.site.site import NotFoundError

pages = Blueprint("enrol", __name__)

_PEOPLE_A_PAGE = 10
_SIDES: dict[str, Side] = {"left": "left", "right": "right"}


@pages.get("/enrol")
def start() -> str:
    held = session().held
    return render_template(
        "enrol.html", earlier=held.enrolment_id, job=held.capturing, waiting=inbox.waiting(site())
    )


@pages.post("/enrol", endpoint="enrol")
def enrol_dropped() -> Response:
    return enrol_and_show(to_enrol(uploads()), field("person") or None)


@pages.post("/people/<int:number>/images")
def add_images(number: int) -> Response:
    return enrol_and_show(uploads(), f"id:{number}")


@pages.post("/enrol/captures")
def enrol_captures() -> Response:
    """Enrols the captures that the last stick brought."""
    captures, session().held.captures = session().held.captures, []
    return enrol_and_show(captures, None)


@pages.post("/captures/<name>/enrol")
def enrol_waiting(name: str) -> Response:
    """Enrols a capture that the link brought."""
    path = inbox.named(site(), name).path
    return enrol_and_show([(path.name, path.read_bytes())], None)


@pages.get("/enrol/<run>")
def result(run: str) -> ResponseReturnValue:
    if run != session().held.enrolment_id:
        return go("enrol.start")
    enrolment, pager = _enrolment(run), Pager(_PEOPLE_A_PAGE)
    for outcome in enrolment.people:
        forget_deleted(site(), outcome)
    troubled_first = sorted(enumerate(enrolment.people), key=lambda pair: _is_fine(pair[1]))
    return render_template(
        "enrolled.html",
        run=run,
        enrolment=enrolment,
        outcomes=pager.cut(troubled_first),
        pager=pager,
        counts={verdict.name: enrolment.count(verdict) for verdict in Verdict},
        visible_light=visible_light_warning(site(), enrolment.in_visible_light),
        tightening=tightening_warning(site()),
        label=site().label,
        Step=Step,
    )


@pages.get("/enrol/<run>/<int:person>/<int:place>")
def picture(run: str, person: int, place: int) -> Response:
    pictures = _outcome(run, person).pictures
    if place >= len(pictures) or pictures[place].verdict is Verdict.DELETED:
        raise NotFoundError("There is no such image.")
    return outlined(pictures[place].read(), side=pictures[place].side)


@pages.post("/enrol/<run>/name")
def name_images(run: str) -> Response:
    """Enrols the images that were dropped with nothing to say whose they are."""
    before = _enrolment(run)

    def named() -> Enrolment:
        side = _SIDES.get(field("side"))
        gathered = gather(site(), before.unnamed, given_name(), side, session().report)
        after = enrol(site(), gathered, before.confirmed, session().report)
        paths = {file.path for file in before.unnamed}
        skipped = [each for each in before.skipped if each.path not in paths]
        return replace(after, people=after.people + before.people, skipped=after.skipped + skipped)

    return _show(named)


@pages.post("/enrol/<run>/<int:person>")
def answer(run: str, person: int) -> Response:
    """Enrol one person's images once more, with the answer to the question that they raised."""
    before, outcome = _enrolment(run), _outcome(run, person)
    submission, confirmed = outcome.submission, outcome.confirmed
    if field("person"):
        # Earlier answers were about someone else, but what was ticked for the drop still holds.
        submission = submission.named_as(checked_name(site(), given_name()))
        confirmed = before.confirmed
    elif outcome.person:  # The answer is about them, whoever has their name by now.
        submission = replace(submission, person_id=outcome.person.id)

    def answered() -> Enrolment:
        after = enrol(site(), Gathered([submission]), _confirmed(confirmed), session().report)
        people = [*before.people[:person], *after.people, *before.people[person + 1 :]]
        return replace(before, people=people)

    return _show(answered)


@pages.post("/enrol/<run>/<int:person>/discard")
def discard_capture(run: str, person: int) -> Response:
    before, outcome = _enrolment(run), _outcome(run, person)
    discard(site(), [outcome.submission])
    notify("The capture is discarded. Its door deletes it with the next bundle.")
    others = [each for each in before.people if each is not outcome]
    if not (others or before.skipped):
        session().held.enrolment, session().held.enrolment_id = None, ""
        return go("enrol.start")
    return _show(lambda: replace(before, people=others))


def given_name() -> str:
    if not field("person"):
        raise EdgeIrisError("Type a name or a staff number.")
    return field("person")


def _confirmed(earlier: Confirmed) -> Confirmed:
    """The form's answers, added to the earlier ones."""
    return Confirmed(
        again=bool(field("again") or earlier.get("again")),
        new_person=bool(field("new_person") or earlier.get("new_person")),
        other_eye=bool(field("other_eye") or earlier.get("other_eye")),
        replace=bool(field("replace") or earlier.get("replace")),
        ask_about_pairs=True,
    )


def enrol_and_show(files: list[tuple[str, bytes]], person: str | None) -> Response:
    side, progress = _SIDES.get(field("side")), session().report
    return _show(
        lambda: enrol_files(
            site(), files, person=person, side=side, progress=progress, **_confirmed({})
        )
    )


def _show(work: Callable[[], Enrolment]) -> Response:
    held = session().held  # Taken first, so that an erasure during the work drops its result too.
    enrolment = work()
    if not enrolment.people and not enrolment.skipped:
        raise EdgeIrisError("There are no images or captures in that.")
    held.enrolment, held.enrolment_id = enrolment, secrets.token_hex(8)
    return go("enrol.result", run=held.enrolment_id)


def _enrolment(run: str) -> Enrolment:
    held = session().held
    if held.enrolment is None or run != held.enrolment_id:
        raise NotFoundError("The desk no longer holds those images.")
    return held.enrolment


def _outcome(run: str, person: int) -> PersonOutcome:
    people = _enrolment(run).people
    if person >= len(people):
        raise NotFoundError("There are no such images.")
    forget_deleted(site(), people[person])
    return people[person]


def _is_fine(outcome: PersonOutcome) -> bool:
    troubled = outcome.objections or outcome.needs_waiver or outcome.resembles
    return bool(outcome.person and all(eye.enough for eye in outcome.person.eyes)) and not troubled
