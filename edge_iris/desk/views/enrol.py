"""Enrolling what is dropped on the page, and showing what became of each image."""

import secrets
from pathlib import PurePosixPath

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from werkzeug import Response

from edge_iris.bundle.messages import Side
from edge_iris.bundle.stick import CAPTURE_SUFFIX, REPORT_SUFFIX, STICK_FOLDER
from edge_iris.desk.exchange import Pager, field, go, session, site, uploads
from edge_iris.desk.outlines import outlined
from edge_iris.enrollment.enrol import enrol_files
from edge_iris.enrollment.outcomes import Enrolment, PersonOutcome, PictureVerdict
from edge_iris.errors import EdgeIrisError
from edge_iris.site.site import NotFoundError

pages = Blueprint("enrol", __name__)

_PEOPLE_A_PAGE = 10
_SIDES: dict[str, Side] = {"left": "left", "right": "right"}


@pages.get("/enrol")
def start() -> str:
    return render_template("enrol.html", earlier=session().held.enrolment_id)


@pages.post("/enrol")
def enrol() -> Response:
    files = uploads()
    if any(_written_by_door(path) for path, _ in files):
        # Whatever else is on a door's stick was not put there to be enrolled.
        files = captures_among(files)
        if not files:
            raise EdgeIrisError("That stick holds no captures. Read it on the Doors page.")
    return _enrol(files, field("person") or None)


@pages.post("/people/<int:number>/images")
def add_images(number: int) -> Response:
    return _enrol(uploads(), site().person(number).name)


@pages.post("/enrol/captures")
def enrol_captures() -> Response:
    """Those that the last stick brought."""
    captures, session().held.captures = session().held.captures, []
    return _enrol(captures, None)


@pages.get("/enrol/<run>")
def result(run: str) -> ResponseReturnValue:
    if run != session().held.enrolment_id:
        return go("enrol.start")
    enrolment, pager = _enrolment(run), Pager(_PEOPLE_A_PAGE)
    troubled_first = sorted(enumerate(enrolment.people), key=lambda pair: _is_fine(pair[1]))
    return render_template(
        "enrolled.html",
        run=run,
        enrolment=enrolment,
        outcomes=pager.cut(troubled_first),
        pager=pager,
        counts={verdict.name: enrolment.count(verdict) for verdict in PictureVerdict},
        visible_light=_visible_light_for_infrared(enrolment),
    )


@pages.get("/enrol/<run>/<int:person>/<int:place>")
def picture(run: str, person: int, place: int) -> Response:
    try:
        offered = _enrolment(run).people[person].pictures[place].picture
    except IndexError:
        raise NotFoundError("There is no such image.") from None
    return outlined(offered.read(), side=offered.side)


def captures_among(files: list[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    paths = ((PurePosixPath(file[0]), file) for file in files)
    return [
        f for p, f in paths if p.suffix.lower() == CAPTURE_SUFFIX and not p.name.startswith(".")
    ]


def _written_by_door(path: str) -> bool:
    parsed = PurePosixPath(path)
    return STICK_FOLDER in parsed.parts and parsed.suffix.lower() in (CAPTURE_SUFFIX, REPORT_SUFFIX)


def _enrol(files: list[tuple[str, bytes]], person: str | None) -> Response:
    side, again = _SIDES.get(field("side")), bool(field("again"))
    enrolment = enrol_files(
        site(), files, person=person, side=side, again=again, progress=session().report
    )
    if not enrolment.people and not enrolment.skipped:
        raise EdgeIrisError("There are no images or captures in that.")
    held = session().held
    held.enrolment, held.enrolment_id = enrolment, secrets.token_hex(8)
    return go("enrol.result", run=held.enrolment_id)


def _enrolment(run: str) -> Enrolment:
    held = session().held
    if held.enrolment is None or run != held.enrolment_id:
        raise NotFoundError("The desk no longer holds those images.")
    return held.enrolment


def _is_fine(outcome: PersonOutcome) -> bool:
    refused = any(picture.verdict == PictureVerdict.REFUSED for picture in outcome.pictures)
    return bool(outcome.person and all(eye.enough for eye in outcome.person.eyes)) and not refused


def _visible_light_for_infrared(enrolment: Enrolment) -> list[str]:
    doors = site().doors()
    if doors and not any(door.infrared for door in doors):
        return []
    named = (o.name for o in enrolment.people if any(p.visible_light for p in o.pictures))
    return list(dict.fromkeys(named))
