"""A roster's way in: upload, any questions, the preview, the import. And its way out."""

from dataclasses import replace
from datetime import date

from flask import Blueprint, render_template, request
from werkzeug import Response

from edge_iris.desk.http import Pager, back, field, go, notify, offer, session, site, uploads
from edge_iris.desk.session import PendingRoster
from edge_iris.errors import EdgeIrisError
from edge_iris.site.people.left_in import dismiss_left_in, leavers_left_in, left_in_warning
from edge_iris.site.roster import meanings
from edge_iris.site.roster.changes import StalePreviewError, import_roster, preview_roster
from edge_iris.site.roster.entries import MAX_ROSTER_MB, read_roster
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.questions import Answers, Question
from edge_iris.site.roster.unmatched import remembering_leavers
from edge_iris.text.lists import counted

pages = Blueprint("roster", __name__, url_prefix="/roster")


@pages.get("")
def index() -> str:
    pending = session().held.roster
    if pending is None:
        with site().reading():
            left_in = leavers_left_in(site())
            warning = left_in_warning(site(), left_in)
        return _page(
            "roster.html", pending=None, limit=MAX_ROSTER_MB, left_in=left_in, warning=warning
        )
    if pending.preview is None:
        return _page("roster_question.html", pending=pending)
    pager = Pager()
    changes = pager.cut(pending.preview.changes)
    answered = pending.roster.meanings if pending.roster else []
    notes = [*pending.preview.notes, *map(meanings.describe_meaning, answered)]
    return _page("roster_preview.html", pending=pending, changes=changes, pager=pager, notes=notes)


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


@pages.post("/heading")
def map_heading() -> Response:
    meanings.remember(site(), [meanings.heading_meaning(field("heading"), field("column"))])
    return _read_again()


@pages.post("/value")
def map_value() -> Response:
    meanings.remember(
        site(), [meanings.value_meaning(field("under"), field("text"), field("means"))]
    )
    return _read_again()


@pages.post("/forget")
def forget() -> Response:
    meanings.forget(site(), field("text"))
    return _read_again()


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


@pages.post("/dismiss")
def dismiss() -> Response:
    count = dismiss_left_in(site(), request.form.get("up_to", 0.0, float))
    return back(f"Dismissed the warning about {counted(count, 'person')}.")


@pages.post("/export")
def export() -> Response:
    offer("The roster is exported.", f"roster-{date.today()}.csv", export_roster(site()))
    return back()


def _page(template: str, **values: object) -> str:
    return render_template(
        template,
        meanings={meanings.describe_meaning(m): m.text for m in site().settings.roster_meanings},
        heading_meanings=[(each, each) for each in meanings.HEADING_MEANINGS],
        value_columns=[(each, each) for each in meanings.VALUE_COLUMNS],
        **values,
    )


def _read_again() -> Response:
    """A roster that no longer reads is shown as such, and the meaning is kept all the same."""
    pending, session().held.roster = session().held.roster, None
    try:
        if pending:
            return _consider(pending.name, pending.data, pending.answers)
    except EdgeIrisError as error:
        notify(str(error), "warn")
    return go("roster.index")


def _pending() -> PendingRoster:
    if pending := session().held.roster:
        return pending
    raise EdgeIrisError("The desk no longer holds that roster. Choose the file again.")


def _consider(name: str, data: bytes, answers: Answers) -> Response:
    pending = PendingRoster(name, data, answers)
    try:
        with remembering_leavers(site()):
            roster = read_roster(data, answers, site().settings.roster_meanings)
            preview = preview_roster(site(), roster, session().report)
        session().held.roster = replace(pending, roster=roster, preview=preview)
    except Question as question:
        session().held.roster = replace(pending, question=question)
    return go("roster.index")
