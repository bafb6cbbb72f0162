"""Groups, and the doors and hours that their members share."""

from collections import Counter

from flask import Blueprint, render_template
from werkzeug import Response

from edge_iris.desk.http import (
    Pager,
    back,
    back_with_caveats,
    field,
    go,
    notify,
    rule_edit_fields,
    site,
)
from edge_iris.site.access import groups, rule_summary
from edge_iris.site.access.rule_edits import edit_group_rule
from edge_iris.site.changes.optimistic_lock import groups_token

pages = Blueprint("groups", __name__)


@pages.get("/groups")
def index() -> str:
    pager = Pager()
    with site().reading():
        sizes = Counter(name for person in site().people() for name in person.groups)
        listed = pager.cut(site().groups())
    return render_template("groups.html", groups=listed, sizes=sizes, pager=pager)


@pages.post("/groups")
def add() -> Response:
    return go("groups.show", name=groups.add_group(site(), field("name")).name)


@pages.get("/group")
def show() -> str:
    with site().reading():
        group = site().group(field("name"))
        size = len(groups.members(site(), group.name))
        return render_template(
            "group.html", group=group, size=size, doors=site().doors(), seen=groups_token(site())
        )


@pages.post("/group/join")
def join() -> Response:
    person = groups.join_group(site(), field("person"), field("group"))
    return back(f"{site().label(person)} is in the group.")


@pages.post("/group/allow")
def allow() -> Response:
    edit_group_rule(site(), field("group"), field("door"), rule_edit_fields())
    return _back_with_rule()


@pages.post("/group/disallow")
def disallow() -> Response:
    groups.disallow_group(site(), field("group"), field("door"))
    return _back_with_rule()


@pages.post("/group/remove")
def remove() -> Response:
    group = site().group(field("group"))
    members = [person.id for person in groups.members(site(), group.name)]
    groups.remove_group(site(), group.name)
    notify(f'The group "{group.name}" is removed.')
    for caveat in rule_summary.after_leaving(site(), members, group.doors):
        notify(caveat.text, "warn", caveat.remedy)
    return go("groups.index")


def _back_with_rule() -> Response:
    rule = site(), field("group"), field("door")
    return back_with_caveats(
        rule_summary.group_passage(*rule), rule_summary.after_group_change(*rule)
    )
