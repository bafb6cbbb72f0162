"""Puts the desk together: guards, the lock, the views, and what a failure looks like."""

import json
import mimetypes
import os
from dataclasses import asdict
from urllib.parse import urlencode

from flask import Flask, g, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug import Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from edge_iris.bundle.hours import format_hours
from edge_iris.bundle.names import printable
from edge_iris.desk import exchange, guards, wording
from edge_iris.desk.changes import report_changes
from edge_iris.desk.remedies import link_to
from edge_iris.desk.session import Desk, Notice
from edge_iris.desk.views import (
    cards,
    closures,
    doors,
    enrol,
    gate,
    groups,
    log,
    people,
    roster,
    rules,
    site,
)
from edge_iris.errors import EdgeIrisError
from edge_iris.site.plain_words import counted, listed
from edge_iris.site.records import ENOUGH_IMAGES
from edge_iris.site.roster.dates import spell
from edge_iris.site.site import NotFoundError

_TOO_LARGE = f"That is more than the desk takes: {guards.UPLOAD_LIMIT}. Send it in parts."
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(desk: Desk) -> Flask:
    # Windows' registry may call a script plain text, which a browser then refuses to run.
    for suffix, mime_type in _STATIC_TYPES.items():
        mimetypes.add_type(mime_type, suffix)
    app = Flask(__name__)
    app.extensions["desk"] = desk
    guards.guard(app)
    app.before_request(_require_unlocked)
    app.teardown_request(_leave)
    app.after_request(_hand_redirect_to_script)
    for view in (gate, site, enrol, people, cards, rules, groups, roster, doors, log, closures):
        app.register_blueprint(view.pages)
    report_changes(app)
    for kind in (EdgeIrisError, OSError, HTTPException):
        app.register_error_handler(kind, _explain)

    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(
        clock=wording.clock,
        counted=counted,
        day=spell,
        hours=format_hours,
        listed=listed,
        moment=wording.moment,
        number="{:,}".format,
        printable=printable,
        sentence=wording.sentence,
        when=wording.when,
    )
    app.jinja_env.globals.update(
        ENOUGH_IMAGES=ENOUGH_IMAGES,
        dates=wording.dates,
        desk=desk,
        era=lambda: exchange.session().era,
        guards=guards,
        link_to=link_to,
        page_link=_page_link,
        take_notices=_take_notices,
        too_large=_TOO_LARGE,
        zip=zip,
    )
    return app


def _from_script() -> bool:
    return request.headers.get("X-Requested-With") == "fetch"


def _require_unlocked() -> ResponseReturnValue | None:
    """Every page needs the passphrase, but for the few that `gate.OPEN` names."""
    if request.endpoint in gate.OPEN:
        return None
    desk = exchange.desk()
    if session := desk.enter(exchange.browser_token()):
        g.session = session
        if desk.keep_current(session):
            return None
    return exchange.go("gate.door")


def _leave(_: BaseException | None) -> None:
    if session := g.pop("session", None):
        if request.method == "POST" and request.endpoint != "gate.stay":
            session.report(0, 0)
        exchange.desk().leave(session)


def _hand_redirect_to_script(response: Response) -> Response:
    # `fetch` would follow a redirect itself, and use up the next page's notices unseen.
    if _from_script() and response.status_code == 303:
        response.status_code = 204
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    match error:
        case RequestEntityTooLarge():
            text, status = _TOO_LARGE, 413
        case HTTPException(code=500):
            text, status = "The desk failed. The terminal that it runs in has the details.", 500
        case HTTPException(code=404):
            text, status = "The desk has no such page.", 404
        case HTTPException():
            text, status = f"The desk cannot use that request: {error.name}.", error.code or 400
        case OSError():
            where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            text, status = f"{where}{error.strerror or error}.", 400
        case _:
            text = str(error)
            status = 404 if isinstance(error, NotFoundError) else 400
    remedy = error.remedy if isinstance(error, EdgeIrisError) else None
    if _from_script():
        link = {"Remedy": json.dumps(asdict(link_to(remedy)))} if remedy else {}
        return Response(text, status, link, mimetype="text/plain")
    return render_template("failure.html", text=text, remedy=remedy), status


def _page_link(number: int) -> str:
    return "?" + urlencode({**request.args, "page": number})


def _take_notices() -> list[Notice]:
    session = exchange.session()
    notices, session.notices = session.notices, []
    return notices
