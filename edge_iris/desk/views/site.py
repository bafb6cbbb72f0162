"""The site as a whole: what needs attention, backups, the passphrase, retention and history."""

import io

from flask import Blueprint, render_template, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug import Response

from edge_iris.desk.guards import MAX_UPLOAD_BYTES
from edge_iris.desk.http import (
    Pager,
    back,
    csv_file,
    desk,
    field,
    go,
    new_passphrase,
    notify,
    offer,
    path_field,
    require_folder,
    session,
    site,
)
from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.atomic import atomic_writer, names_a_folder
from edge_iris.site.access.people_list import tally_people
from edge_iris.site.access.schedules import parse_end
from edge_iris.site.changes.wording import sentences
from edge_iris.site.doors import confirmation
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.gallery.eyes import stale_eyes
from edge_iris.site.gallery.tightened import tightening_warning
from edge_iris.site.history import Change, actors, history, write_csv
from edge_iris.site.logs.reading import latest_alarms
from edge_iris.site.upkeep import backup, passphrase, privacy

pages = Blueprint("site", __name__)

_RECENT_CHANGES = 6


@pages.get("/")
def overview() -> str:
    with site().reading():
        tally = tally_people(site())
        return render_template(
            "overview.html",
            settings=site().settings,
            people=tally.by_status.total(),
            enrolled=tally.recognisable,
            without_consent=tally.without_consent,
            failing=tally.failing,
            untried=bool(tally.failing and stale_eyes(site())),
            tightening=tightening_warning(site()),
            due=len(privacy.due_for_erasure(site())),
            statuses=door_statuses(site()),
            alarms=latest_alarms(site()),
            changes=history(site(), limit=_RECENT_CHANGES, traffic=False)[0],
        )


@pages.get("/site")
def settings() -> str:
    return render_template("site.html", settings=site().settings, fits=_fits_in_memory())


@pages.post("/site/backup")
def back_up() -> Response:
    name = backup.backup_name(site())
    if "file" not in request.form and _fits_in_memory():
        buffer = io.BytesIO()
        warning = backup.write_backup(site(), buffer, session().report)
        offer("The backup is made. Keep it away from this computer.", name, buffer.getvalue())
    else:
        warning = _back_up_to_path(name)
    if warning:
        notify(warning, "warn")
    return back()


def _back_up_to_path(name: str) -> str:
    path = path_field("file")
    require_folder(path if names_a_folder(field("file").strip('"')) else path.parent)
    path = path / name if path.is_dir() else path
    if path.exists():
        raise EdgeIrisError(f"{path} already exists. Choose another name.")
    with atomic_writer(path) as file:
        warning = backup.write_backup(site(), file, session().report)
    notify(f"The backup is in {path}. Keep it away from this computer.")
    return warning


@pages.post("/site/passphrase")
def change_passphrase() -> Response:
    old, new = request.form["old"], new_passphrase()
    doors = passphrase.change_passphrase(site(), old, new, session().report)
    notify("The passphrase is changed, and the site's keys with it.")
    if desk().team:
        notify("Give the server the new passphrase too, or it will not start again.", "warn")
    if doors:
        notify(passphrase.handover_warning(doors), "warn", Remedy(Step.EXPORT))
    return back()


@pages.get("/site/retention")
def retention() -> str:
    pager = Pager()
    due = pager.cut(privacy.due_for_erasure(site()))
    days = site().settings.retention_days
    return render_template("retention.html", due=due, pager=pager, days=days)


@pages.post("/site/retention")
def set_retention() -> Response:
    days = request.form.get("days", type=int)
    if days is None and field("days"):
        raise EdgeIrisError("Give the number of days, or nothing for no rule.")
    privacy.set_retention(site(), days)
    return back("The retention rule is removed." if days is None else "The retention rule is set.")


@pages.get("/site/history")
def changes() -> str:
    pager, problem = Pager(), ""
    found: list[Change] = []
    number = request.args.get("person", type=int)
    try:
        found = pager.fetch(_matching_changes)
    except EdgeIrisError as error:
        problem = str(error)
    return render_template(
        "history.html",
        changes=found,
        pager=pager,
        problem=problem,
        person=None if number is None else site().person(number),
        doors=[door.name for door in (*site().doors(), *site().settings.removed_doors.values())],
        operators=actors(site()),
    )


@pages.get("/site/history.csv")
def changes_as_csv() -> Response:
    text = io.StringIO()
    write_csv(_matching_changes()[0], text)
    return csv_file("history.csv", text.getvalue())


@pages.get("/site/confirm")
def confirm() -> ResponseReturnValue:
    if not needs_confirmation(site()):
        return go("site.overview")
    entrants, pager = confirmation.who_may_enter(site()), Pager()
    takeover = confirmation.takeover_changes(site())
    return render_template(
        "confirm.html",
        changes=[
            *sentences(site(), takeover.gains, "gain"),
            *sentences(site(), takeover.losses, "lose"),
            *confirmation.takeover_warnings(takeover),
        ],
        people=pager.cut(entrants.people),
        pager=pager,
        token=entrants.token,
        made_at=site().settings.restored_from,
    )


@pages.post("/site/confirm")
def confirm_list() -> Response:
    if needs_confirmation(site()):  # A second click must not take the doors over again.
        confirmation.confirm_restore(site(), field("token"), session().syncer.link.answering())
    notify("The list is confirmed. Each door needs a new bundle.")
    return go("doors.index")


@pages.get("/download/<key>")
def download(key: str) -> Response:
    held = session().held.download
    if held is None or held.id != key:
        raise EdgeIrisError("That file is no longer on offer. Make it again.")
    return send_file(
        io.BytesIO(held.data), "application/octet-stream", True, held.name, conditional=False
    )


def _matching_changes(limit: int | None = None, offset: int = 0) -> tuple[list[Change], int]:
    return history(
        site(),
        person=request.args.get("person", type=int),
        door=field("door") or None,
        operator=field("operator") or None,
        since=parse_end(field("since")),
        until=parse_end(field("until")),
        limit=limit,
        offset=offset,
        traffic=bool(field("bundles")),
    )


def _fits_in_memory() -> bool:
    """A backup that goes through the browser is held whole, and must fit the way back too."""
    return backup.expected_bytes(site()) <= MAX_UPLOAD_BYTES
