"""One person's groups, dates, doors and hours.

Each form changes one thing, so a page that has stood open undoes nothing done meanwhile.
"""

from flask import Blueprint
from werkzeug import Response

from edge_iris.desk.exchange import back, day_field, field, schedule_fields, site
from edge_iris.site import allowing, groups

pages = Blueprint("rules", __name__, url_prefix="/people/<int:number>")

_NEXT = "Doors learn of it with their next bundle."


@pages.post("/join")
def join(number: int) -> Response:
    groups.join_group(site(), number, field("group"))
    return back(f'Added to "{field("group")}". {_NEXT}')


@pages.post("/leave")
def leave(number: int) -> Response:
    groups.leave_group(site(), number, field("group"))
    return back(f'Taken out of "{field("group")}". {_NEXT}')


@pages.post("/dates")
def dates(number: int) -> Response:
    allowing.set_validity(site(), number, day_field("from"), day_field("until"))
    return back(f"The dates are saved. {_NEXT}")


@pages.post("/allow")
def allow(number: int) -> Response:
    allowing.allow(site(), number, field("door"), schedule_fields())
    return back(f'Allowed through "{field("door")}". {_NEXT}')


@pages.post("/disallow")
def disallow(number: int) -> Response:
    allowing.disallow(site(), number, field("door"))
    return back(f'No longer allowed through "{field("door")}". {_NEXT}')


@pages.post("/clear")
def clear(number: int) -> Response:
    allowing.clear_rule(site(), number, field("door"))
    return back(f'Their own rule for "{field("door")}" is removed. {_NEXT}')
