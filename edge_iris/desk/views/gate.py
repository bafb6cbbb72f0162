"""Getting in and out: creating or restoring a site, unlocking it, and locking it again."""

import threading

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response

from edge_iris.desk.http import (
    browser_token,
    cookie_name,
    desk,
    field,
    go,
    new_passphrase,
    path_field,
    session,
)
from edge_iris.desk.session import Notice
from edge_iris.errors import EdgeIrisError
from edge_iris.site.changes.saving import effect_of_restore
from edge_iris.site.changes.wording import no_shift, sentences
from edge_iris.site.doors import confirmation
from edge_iris.site.site import DATABASE_NAME, Site, require_room_for_site
from edge_iris.site.upkeep import backup

pages = Blueprint("gate", __name__)

OPEN = {"static", "gate.door", "gate.unlock", "gate.create", "gate.recover", "gate.pulse"}

# Guesses at the passphrase wait their turn, so they gain nothing from the server's threads.
_one_at_a_time = threading.Lock()


@pages.get("/unlock")
def door() -> ResponseReturnValue:
    if desk().find(browser_token()):
        return go("site.overview")
    exists = (desk().path / DATABASE_NAME).exists()
    return render_template("unlock.html" if exists else "welcome.html")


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
    desk().lock()
    response = go("gate.door")
    response.delete_cookie(cookie_name())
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
    text = f"The site is restored to {folder}. From now on, start the desk with that folder."
    in_use = session().site if beside else restored
    effect = effect_of_restore(restored, in_use if beside else None)
    told = sentences(restored, effect.gains, "gain") + sentences(in_use, effect.losses, "lose")
    return _enter(restored, Notice(text), Notice("\n".join(told) or no_shift(effect), "warn"))


def _enter(site: Site, *notices: Notice) -> Response:
    try:
        first_page = "site.confirm" if confirmation.needs_confirmation(site) else "site.overview"
    except EdgeIrisError:
        site.close()
        raise
    opened = desk().unlock(site)
    opened.notices += notices
    response = go(first_page)
    response.set_cookie(cookie_name(), opened.token, httponly=True, samesite="Strict")
    return response
