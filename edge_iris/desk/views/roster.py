"""A roster's way in: upload, any questions, the preview, the import. And its way out."""

from dataclasses import replace
from datetime import date

from flask import Blueprint, render_template, request
from werkzeug import Response

from edge_iris.desk.exchange import Pager, back, field, go, notify, offer, session, site, uploads
from edge_iris.desk.session import PendingRoster
from edge_iris.errors import EdgeIrisError
from edge_iris.site.roster.changes import StalePreviewError, import_roster, preview_roster
from edge_iris.site.roster.entries import MAX_ROSTER_MB, read_roster
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.questions import Answers, Question

pages = Blueprint("roster", __name__, url_prefix="/roster")


@pages.get("")
def index() -> str:
    pending = session().held.roster
    if pending is None:
        return render_template("roster.html", limit=MAX_ROSTER_MB)
    if pending.preview is None:
        return render_template("roster_question.html", pending=pending)
    pager = Pager()
    changes = pager.cut(pending.preview.changes)
    return render_template("roster_preview.html", pending=pending, changes=changes, pager=pager)


@pages.post("")
def upload() -> Response:
    files = uploads()
    if len(files) > 1:
        raise EdgeIrisError("Give one roster at a time.")
    return _consider(*files[0], Answers())


@pages.post("/answer")
def answer() -> Response:
    pending, choice = _pending(), request.form.get("choice", "")
    if pending.question is None or choice not in pending.question.choices:
        raise EdgeIrisError("Choose one of the answers.")
    return _consider(
        pending.name, pending.data, pending.answers.answering(pending.question, choice)
    )


@pages.post("/import")
def accept() -> Response:
    pending = _pending()
    if pending.roster is None:
        return go("roster.index")
    try:
        done = import_roster(site(), pending.roster, field("token"), session().report)
    except StalePreviewError as error:
        notify(str(error), "warn")
        return _consider(pending.name, pending.data, pending.answers)
    session().held.roster = None
    notify(f"The roster is imported: {done.added:,} added, {done.changed:,} changed.")
    return go("people.index")


@pages.post("/cancel")
def cancel() -> Response:
    session().held.roster = None
    return go("roster.index")


@pages.post("/export")
def export() -> Response:
    offer("The roster is exported.", f"roster-{date.today()}.csv", export_roster(site()))
    return back()


def _pending() -> PendingRoster:
    if pending := session().held.roster:
        return pending
    raise EdgeIrisError("The desk no longer holds that roster. Choose the file again.")


def _consider(name: str, data: bytes, answers: Answers) -> Response:
    pending = PendingRoster(name, data, answers)
    try:
        roster = read_roster(data, answers)
        preview = preview_roster(site(), roster, session().report)
        session().held.roster = replace(pending, roster=roster, preview=preview)
    except Question as question:
        session().held.roster = replace(pending, question=question)
    return go("roster.index")
