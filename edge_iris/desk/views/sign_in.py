"""Signing in to a served site, and changing one's own password."""

import ipaddress
import secrets

from flask import Blueprint, current_app, render_template, request
from werkzeug import Response

from edge_iris.desk.http import cookie_name, desk, field, go, new_password, session, set_cookie
from edge_iris.desk.throttle import Throttle
from edge_iris.desk.views.gate import welcome
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import MAX_NAME_LENGTH, name_key
from edge_iris.site.site import Site
from edge_iris.site.team import operators

pages = Blueprint("sign_in", __name__)
pages.record_once(lambda setup: setup.app.extensions.update(throttle=Throttle()))

_KNOWN_FOR_SECONDS = 365 * 24 * 3600
_MARKS_A_BROWSER = 10  # Several operators may share a computer.


@pages.post("/sign-in")
def submit() -> Response:
    site = desk().site
    if site is None:
        raise EdgeIrisError("The server is stopping.")
    operator = _checked(site, field("name")[: MAX_NAME_LENGTH + 1], request.form["password"])
    if operator is None:
        raise EdgeIrisError("Wrong name or password.")
    response = welcome(desk().sign_in(operator), "site.overview")
    marks = dict.fromkeys([operators.browser_mark(site, operator.name), *_marks()])
    set_cookie(response, _marks_cookie(), ".".join([*marks][:_MARKS_A_BROWSER]), _KNOWN_FOR_SECONDS)
    return response


@pages.get("/password")
def password() -> str:
    return render_template("password.html")


@pages.post("/password")
def change_password() -> Response:
    site, operator, new = session().site, session().operator, new_password()
    if operator is None or not _checked(site, operator.name, request.form["old"]):
        raise EdgeIrisError("The current password is wrong.")
    operators.set_password(site, operator.name, new)
    return go("site.overview")


def _checked(site: Site, name: str, password: str) -> operators.Operator | None:
    """A browser where the operator has signed in before does not wait for strangers' failures."""
    mark = operators.browser_mark(site, name)
    known = any(secrets.compare_digest(mark.encode(), each.encode()) for each in _marks())
    source, target = (mark, mark) if known else (_network(), f"name {name_key(name)}")
    throttle: Throttle = current_app.extensions["throttle"]
    return throttle.attempt(source, target, lambda: operators.authenticate(site, name, password))


def _marks_cookie() -> str:
    return f"{cookie_name()}-known"


def _marks() -> list[str]:
    return [mark for mark in request.cookies.get(_marks_cookie(), "").split(".") if mark]


def _network() -> str:
    """Who is asking. One computer can use any address in its IPv6 network."""
    address = ipaddress.ip_address(request.remote_addr or "0.0.0.0")
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)
