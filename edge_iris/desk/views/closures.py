"""Lockdowns and holidays."""

from flask import Blueprint, render_template
from werkzeug import Response

from edge_iris.desk.http import back, day_field, field, site
from edge_iris.site.access import closures
from edge_iris.site.access.schedules import parse_day
from edge_iris.site.changes.optimistic_lock import site_token
from edge_iris.site.doors.modes import locked_down_at_door, modes_of
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.records import Holiday
from edge_iris.text.lists import counted

pages = Blueprint("closures", __name__)


@pages.get("/closures")
def index() -> str:
    with site().reading():
        doors = site().doors()
        return render_template(
            "closures.html",
            statuses=sorted(door_statuses(site()), key=lambda status: status.door.name.casefold()),
            locked=closures.doors_in_lockdown(site()),
            locked_at_door=[door.name for door in doors if locked_down_at_door(site(), door)],
            modes={door.name: modes_of(door) for door in doors},
            whole_site=site().settings.lockdown,
            holidays=site().settings.holiday_list,
            seen=site_token(site()),
        )


@pages.post("/closures/lockdown")
def lock_down() -> Response:
    closures.set_lockdown(site(), _doors(), True)
    return back("The lockdown is saved. It starts at a door when that has its new bundle.")


@pages.post("/closures/lift")
def lift() -> Response:
    closures.set_lockdown(site(), _doors(), False)
    return back("Lifted, from each door's next bundle. One that was set at a door is lifted there.")


@pages.post("/closures/holidays")
def add_holidays() -> Response:
    first, last = parse_day(field("from")), day_field("until")
    added = closures.add_holiday(site(), first, last, field("name"))
    return back(f"The holiday is saved. It adds {counted(added, 'day')}.")


@pages.post("/closures/holidays/remove")
def remove_holidays() -> Response:
    holiday = Holiday(parse_day(field("from")), parse_day(field("until")), field("name"))
    freed = closures.remove_holiday(site(), holiday)
    return back(f"The holiday is removed. That frees {counted(freed, 'day')}.")


def _doors() -> list[str]:
    return [field("door")] if field("door") else []
