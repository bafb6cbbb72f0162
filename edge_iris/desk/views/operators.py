"""Adding and removing those who may sign in."""

from flask import Blueprint, render_template
from werkzeug import Response

from edge_iris.desk.http import back, field, new_password, session, site
from edge_iris.errors import EdgeIrisError
from edge_iris.site.changes.optimistic_lock import site_token
from edge_iris.site.team import operators
from edge_iris.site.team.operators import Role

pages = Blueprint("operators", __name__, url_prefix="/site/operators")


@pages.get("")
def index() -> str:
    with site().reading():
        found, seen = operators.operators(site()), site_token(site())
    return render_template("operators.html", operators=found, seen=seen)


@pages.post("")
def add() -> Response:
    added = operators.add_operator(site(), field("name"), _role(), new_password())
    return back(f"{added.name} can sign in as {added.role}.")


@pages.post("/role")
def set_role() -> Response:
    changed = operators.set_role(site(), _someone_else(), _role())
    return back(f"{changed.name} now signs in as {changed.role}.")


@pages.post("/password")
def set_password() -> Response:
    changed = operators.set_password(site(), _someone_else(), new_password())
    return back(f"{changed.name} has a new password, and is signed out.")


@pages.post("/remove")
def remove() -> Response:
    removed = operators.remove_operator(site(), _someone_else())
    return back(f"{removed.name} is removed and signed out.")


def _role() -> Role:
    try:
        return Role(field("role"))
    except ValueError:
        raise EdgeIrisError("Choose one of the roles.") from None


def _someone_else() -> str:
    """Admins cannot remove or demote themselves, so the page never loses its last one."""
    operator = operators.operator_named(site(), field("name"))
    if operator == session().operator:
        raise EdgeIrisError("Another admin must make this change for you.")
    return operator.name
