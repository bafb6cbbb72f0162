"""The doors' log, on the page and as a spreadsheet."""

import io

from flask import Blueprint, render_template, request
from werkzeug import Response

from edge_iris.desk.http import Pager, back, csv_file, field, site
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.schedules import parse_end
from edge_iris.site.logs import age_limit
from edge_iris.site.logs.reading import AuditEntry, audit_log, events_logged, write_csv
from edge_iris.site.people.search import search_people
from edge_iris.text.lists import counted, listed

pages = Blueprint("log", __name__)


@pages.get("/log")
def index() -> str:
    pager, problem = Pager(), ""
    entries: list[AuditEntry] = []
    try:
        entries = pager.fetch(_matching)
    except EdgeIrisError as error:
        problem = str(error)
    return render_template(
        "log.html",
        entries=entries,
        pager=pager,
        person=_person_asked_for(),
        problem=problem,
        doors=[*site().doors(), *site().settings.removed_doors.values()],
        events=events_logged(site()),
        filtered=any(request.args.values()),
    )


@pages.get("/log.csv")
def as_csv() -> Response:
    text = io.StringIO()
    write_csv(_matching()[0], text)
    return csv_file("log.csv", text.getvalue())


@pages.post("/site/log-limit")
def set_limit() -> Response:
    days = request.form.get("days", type=int)
    if days is None and field("days"):
        raise EdgeIrisError("Give the number of days, or nothing for no limit.")
    deleted = age_limit.set_age_limit(site(), days)
    if days is None:
        return back("The log is kept for ever.")
    return back(f"The limit is set, and it has deleted {counted(deleted, 'log entry')}.")


@pages.app_template_global()
def log_days() -> int | None:
    return age_limit.age_limit(site()).days


def _matching(limit: int | None = None, offset: int = 0) -> tuple[list[AuditEntry], int]:
    return audit_log(
        site(),
        person=_person_named(_person_asked_for()),
        door=field("door") or None,
        events=[field("event")] if field("event") else [],
        since=parse_end(field("since") or field("day")),
        until=parse_end(field("until") or field("day")),
        limit=limit,
        offset=offset,
    )


def _person_asked_for() -> str:
    # Links go by number, which keeps names out of the browser's history.
    number = request.args.get("number", type=int)
    return field("person") if number is None else site().label(site().person(number))


def _person_named(text: str) -> int | None:
    """Part of a name will do, if it fits only one person."""
    if not text:
        return None
    found = [] if site().find_person(text) else search_people(site(), text)
    if len(found) > 1:
        raise EdgeIrisError(f"That could be any of: {listed([site().label(p) for p in found])}.")
    return found[0].id if found else site().person(text).id
