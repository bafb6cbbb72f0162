"""Puts the desk together: guards, the lock, the views, and what a failure looks like."""

import json
from dataclasses import asdict
from urllib.parse import urlencode

from flask import Flask, g, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response

from edge_iris.desk import http, wording
from edge_iris.desk.changes import report_changes
from edge_iris.desk.remedies import link_to
from edge_iris.desk.scaffold import FAILURES, guarded_app, in_words
from edge_iris.desk.session import Desk, Notice
from edge_iris.desk.views import (
    camera,
    cards,
    closures,
    doors,
    enrol,
    gate,
    groups,
    link,
    log,
    people,
    roster,
    rules,
    site,
)
from edge_iris.errors import EdgeIrisError
from edge_iris.site.records import ENOUGH_IMAGES


def create_app(desk: Desk) -> Flask:
    app = guarded_app()
    app.extensions["desk"] = desk
    app.before_request(_require_unlocked)
    app.teardown_request(_leave)
    app.after_request(_hand_redirect_to_script)
    for view in (gate, site, enrol, people, cards, rules, groups, roster, doors, log, closures):
        app.register_blueprint(view.pages)
    app.register_blueprint(camera.pages)
    app.register_blueprint(link.pages)
    report_changes(app)
    for kind in FAILURES:
        app.register_error_handler(kind, _explain)
    app.jinja_env.globals.update(
        ENOUGH_IMAGES=ENOUGH_IMAGES,
        dates=wording.dates,
        desk=desk,
        era=lambda: http.session().era,
        link_to=link_to,
        news=lambda: g.news,
        page_link=_page_link,
        take_notices=_take_notices,
        zip=zip,
    )
    return app


def _from_script() -> bool:
    return request.headers.get("X-Requested-With") == "fetch"


def _in_background() -> bool:
    """Whether a page is bringing itself up to date, with nobody behind it."""
    return request.headers.get("X-Requested-With") == "live"


def _require_unlocked() -> ResponseReturnValue | None:
    """Every page needs the passphrase, but for the few that `gate.OPEN` names."""
    if request.endpoint in gate.OPEN:
        return None
    desk = http.desk()
    if request.endpoint in camera.PASSIVE:
        # Never entered, so that a camera left running cannot keep the desk from locking.
        g.session = desk.find(http.browser_token())
        if g.session:
            return None
    elif session := desk.enter(http.browser_token(), active=not _in_background()):
        g.session, g.news = session, session.syncer.news
        if desk.keep_current(session):
            return None
    return http.go("gate.door")


def _leave(_: BaseException | None) -> None:
    if (session := g.pop("session", None)) and request.endpoint not in camera.PASSIVE:
        if request.method == "POST" and request.endpoint != "gate.stay":
            session.report(0, 0)
        http.desk().leave(session, active=not _in_background())


def _hand_redirect_to_script(response: Response) -> Response:
    # `fetch` would follow a redirect itself, and use up the next page's notices unseen.
    if _from_script() and response.status_code == 303:
        response.status_code = 204
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    text, status = in_words(error)
    remedy = error.remedy if isinstance(error, EdgeIrisError) else None
    if _from_script():
        headers = {"Remedy": json.dumps(asdict(link_to(remedy)))} if remedy else {}
        return Response(text, status, headers, mimetype="text/plain")
    return render_template("failure.html", text=text, remedy=remedy), status


def _page_link(number: int) -> str:
    return "?" + urlencode({**request.args, "page": number})


def _take_notices() -> list[Notice]:
    if _in_background():
        return []
    session = http.session()
    notices, session.notices = session.notices, []
    return notices
