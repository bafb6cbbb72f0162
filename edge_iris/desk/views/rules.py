"""One person's groups, dates, doors and hours, and the waiver of their pupil's reflex."""

from flask import Blueprint
from werkzeug import Response

from edge_iris.desk.http import back, back_with_caveats, field, rule_edit_fields, site
from edge_iris.site.access import groups, own_rules, rule_summary
from edge_iris.site.access.rule_edits import edit_validity, save_rule_form
from edge_iris.site.access.schedules import describe

pages = Blueprint("rules", __name__, url_prefix="/people/<int:number>")


@pages.post("/join")
def join(number: int) -> Response:
    groups.join_group(site(), number, field("group"))
    return back(f'Added to "{site().group(field("group")).name}".')


@pages.post("/leave")
def leave(number: int) -> Response:
    groups.leave_group(site(), number, field("group"))
    caveats = rule_summary.after_leaving(site(), [number], site().group(field("group")).doors)
    return back_with_caveats(f'Taken out of "{field("group")}".', caveats)


@pages.post("/dates")
def dates(number: int) -> Response:
    person = edit_validity(site(), number, rule_edit_fields())
    done = f"{site().label(person)} is valid {describe(person.dates)}."
    return back_with_caveats(done, rule_summary.after_setting_dates(site(), person))


@pages.post("/allow")
def allow(number: int) -> Response:
    door = field("door")
    person = save_rule_form(
        site(), number, door, rule_edit_fields(), at_every_door=bool(field("every-door"))
    )
    done = rule_summary.passage(site(), person, door)
    return back_with_caveats(done, rule_summary.after_allowing(site(), person, door))


@pages.post("/disallow")
def disallow(number: int) -> Response:
    person = own_rules.disallow(site(), number, field("door"))
    return back(rule_summary.passage(site(), person, field("door")))


@pages.post("/clear")
def clear(number: int) -> Response:
    door = field("door")
    remove = {"bar": own_rules.lift_bar, "limits": own_rules.lift_limits}
    person = remove.get(field("what"), own_rules.drop_rule)(site(), number, door)
    done = rule_summary.passage(site(), person, door)
    return back_with_caveats(done, rule_summary.after_clearing(site(), person, door))


@pages.post("/reflex")
def waive_reflex(number: int) -> Response:
    person = own_rules.set_reflex_waived(site(), number, not field("off"))
    return back(rule_summary.waiver(site(), person))
