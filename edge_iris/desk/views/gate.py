"""Getting in and out: creating or restoring a site, unlocking it, and locking it again."""

import threading

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response

from edge_iris.desk.http import (
    back,
    browser_token,
    cookie_name,
    desk,
    field,
    go,
    new_passphrase,
    path_field,
    session,
    set_cookie,
)
from edge_iris.desk.session import Notice, Session
from edge_iris.errors import EdgeIrisError
from edge_iris.site.changes.saving import effect_of_restore
from edge_iris.site.changes.wording import no_gain_or_loss, sentences
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.site import DATABASE_NAME, Site, require_room_for_site
from edge_iris.site.team.operators import restored_operators_warning
from edge_iris.site.upkeep import backup
from edge_iris.site.upkeep.passphrase import mark_handed_over

pages = Blueprint("gate", __name__)

OPEN = {"static", "gate.door", "gate.unlock", "gate.create", "gate.recover", "gate.pulse"}
OPEN_TO_A_TEAM = {"static", "gate.pulse", "sign_in.submit"}

_NOT_DONE = "Your last change was NOT made, because your session had ended. Make it again."

# Guesses at the passphrase wait their turn, so they gain nothing from the server's threads.
_one_at_a_time = threading.Lock()


def turn_away() -> ResponseReturnValue:
    """Answer a request that has no session. A form that is turned away must not pass for done."""
    if desk().team and request.endpoint == "site.overview":
        return render_template("sign_in.html", not_done=_not_done())
    response = go(_way_in())
    if request.method == "POST" and request.endpoint not in ("gate.stay", "gate.lock"):
        set_cookie(response, _not_done_cookie(), "1")
    return response


def welcome(opened: Session, first_page: str) -> Response:
    """Give the browser its new session."""
    response = go(first_page)
    set_cookie(response, cookie_name(), opened.token)
    if text := _not_done():
        opened.notices.append(Notice(text, "bad"))
        set_cookie(response, _not_done_cookie(), "", 0)
    return response


@pages.get("/unlock")
def door() -> ResponseReturnValue:
    if desk().find(browser_token()):
        return go("site.overview")
    exists = (desk().path / DATABASE_NAME).exists()
    return render_template("unlock.html" if exists else "welcome.html", not_done=_not_done())


@pages.post("/unlock")
def unlock() -> Response:
    with _one_at_a_time:
        return _enter(Site.open(desk().path, request.form["passphrase"]))


@pages.post("/create")
def create() -> Response:
    with _one_at_a_time:
        return _enter(Site.create(desk().path, new_passphrase()))


@pages.post("/recover")
def recover() -> Response:
    """Restore into the desk's own folder, which holds no site yet."""
    return _restore(beside=False)


@pages.post("/site/restore")
def restore() -> Response:
    return _restore(beside=True)


@pages.post("/lock")
def lock() -> Response:
    desk().end(session())
    response = go(_way_in())
    set_cookie(response, cookie_name(), "", 0)
    return response


@pages.get("/pulse")
def pulse() -> ResponseReturnValue:
    """Polled by the page. It must neither count as activity nor wait for the database."""
    found = desk().find(browser_token())
    era, (done, total) = (found.era, found.progress) if found else ("", (0, 0))
    news = found.syncer.news if found else 0
    return {"unlocked": found is not None, "era": era, "done": done, "total": total, "news": news}


@pages.post("/stay")
def stay() -> Response:
    """Sent while someone types or scrolls. Like any request, it puts off the idle lock."""
    return Response(status=204)


def _restore(*, beside: bool) -> Response:
    folder = path_field("folder") if beside else desk().path
    require_room_for_site(folder)  # First, so that a locked desk opens no path for anyone.
    upload = request.files.get("files")
    if bool(upload) == bool(field("file")):
        raise EdgeIrisError("Either choose the backup file, or type where it is.")
    progress = session().report if beside else None
    with _one_at_a_time, upload.stream if upload else path_field("file").open("rb") as file:
        restored = backup.restore(file, folder, request.form["passphrase"], progress)  # type: ignore[arg-type]
    warning = mark_handed_over(restored, session().site) if beside else ""
    warning = f"{warning} {restored_operators_warning(restored)}".strip()
    if desk().team:  # Colleagues are at work on the site that is being served.
        restored.close()
        text = f"The backup is restored to {folder}. To use it, serve that folder instead."
        return back(f"{text} {warning}".rstrip())
    text = f"The site is restored to {folder}. From now on, start the desk with that folder."
    in_use = session().site if beside else restored
    effect = effect_of_restore(restored, in_use if beside else None)
    told = sentences(restored, effect.gains, "gain") + sentences(in_use, effect.losses, "lose")
    notices = [Notice(text), Notice("\n".join(told) or no_gain_or_loss(effect), "warn")]
    return _enter(restored, *notices, *([Notice(warning, "bad")] if warning else []))


def _enter(site: Site, *notices: Notice) -> Response:
    try:
        first_page = "site.confirm" if needs_confirmation(site) else "site.overview"
    except EdgeIrisError:
        site.close()
        raise
    opened = desk().unlock(site)
    opened.notices += notices
    return welcome(opened, first_page)


def _way_in() -> str:
    return "site.overview" if desk().team else "gate.door"


def _not_done_cookie() -> str:
    return f"{cookie_name()}-not-done"


def _not_done() -> str:
    return _NOT_DONE if request.cookies.get(_not_done_cookie()) else ""
