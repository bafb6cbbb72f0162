"""Puts the desk together: guards, sessions, roles, the views, and what a failure looks like."""

import json
from contextlib import ExitStack
from dataclasses import asdict
from urllib.parse import urlencode

from flask import Flask, g, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response
from werkzeug.exceptions import Forbidden

from edge_iris.desk import http, roles, wording
from edge_iris.desk.changes import report_changes
from edge_iris.desk.remedies import link_to
from edge_iris.desk.scaffold import FAILURES, guarded_app, in_words
from edge_iris.desk.session import Desk, Notice
from edge_iris.desk.views import (
    alerts,
    camera,
    closures,
    doors,
    enrol,
    gate,
    groups,
    link,
    log,
    operators,
    people,
    roster,
    rules,
    sign_in,
    site,
)
from edge_iris.errors import EdgeIrisError
from edge_iris.site.actor import acting_as
from edge_iris.site.records import ENOUGH_IMAGES


def create_app(desk: Desk) -> Flask:
    app = guarded_app(team=desk.team)
    app.extensions["desk"] = desk
    app.before_request(_admit)
    app.teardown_request(_leave)
    app.after_request(_hand_redirect_to_script)
    for view in (gate, site, enrol, people, rules, groups, roster, doors, log, closures):
        app.register_blueprint(view.pages)
    app.register_blueprint(camera.pages)
    app.register_blueprint(link.pages)
    app.register_blueprint(operators.pages)
    app.register_blueprint(alerts.pages)
    if desk.team:
        app.register_blueprint(sign_in.pages)
    report_changes(app)
    for kind in FAILURES:
        app.register_error_handler(kind, _explain)
    app.jinja_env.globals.update(
        ENOUGH_IMAGES=ENOUGH_IMAGES,
        dates=wording.dates,
        desk=desk,
        era=lambda: http.session().era,
        is_admin=roles.is_admin,
        link_to=link_to,
        may=roles.may,
        operator=lambda: http.session().operator,
        news=lambda: g.news,
        page_link=_page_link,
        take_notices=_take_notices,
        zip=zip,
    )
    return app


def _from_script() -> bool:
    return request.headers.get("X-Requested-With") == "fetch"


def _admit() -> ResponseReturnValue | None:
    """Every route needs a session whose role is granted it, but for the few that lead to one."""
    if request.endpoint in (gate.OPEN_TO_A_TEAM if http.desk().team else gate.OPEN):
        return None
    g.on_leaving = ExitStack()
    if not _enter_session(g.on_leaving):
        return gate.turn_away()
    if operator := http.session().operator:
        endpoint, values = request.endpoint, request.view_args or {}
        if endpoint and not roles.allows(endpoint, values, request.values):
            raise Forbidden
        g.on_leaving.enter_context(acting_as(operator.name))
    return None


def _enter_session(on_leaving: ExitStack) -> bool:
    desk, token = http.desk(), http.browser_token()
    if request.endpoint in camera.PASSIVE:
        # These are not entered, so that a camera left running cannot keep the session alive.
        session = desk.find(token)
    elif session := desk.enter(token, active=not http.in_background()):
        on_leaving.callback(desk.leave, session, active=not http.in_background())
        if request.method == "POST" and request.endpoint != "gate.stay":
            on_leaving.callback(session.report, 0, 0)
        g.news = session.syncer.news
        if not desk.keep_current(session):
            return False
    if session:
        g.session = session
    return session is not None


def _leave(_: BaseException | None) -> None:
    if on_leaving := g.pop("on_leaving", None):
        on_leaving.close()


def _hand_redirect_to_script(response: Response) -> Response:
    # `fetch` would follow a redirect itself, and use up the next page's notices unseen.
    if _from_script() and response.status_code == 303:
        response.status_code = 204
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    text, status = in_words(error)
    remedy = error.remedy if isinstance(error, EdgeIrisError) else None
    if remedy and not roles.may(link_to(remedy).url, "GET"):
        remedy = None
    if _from_script():
        headers = {"Remedy": json.dumps(asdict(link_to(remedy)))} if remedy else {}
        return Response(text, status, headers, mimetype="text/plain")
    return render_template("failure.html", text=text, remedy=remedy), status


def _page_link(number: int) -> str:
    return "?" + urlencode({**request.args, "page": number})


def _take_notices() -> list[Notice]:
    if http.in_background():
        return []
    session = http.session()
    notices, session.notices = session.notices, []
    return notices
