"""Groups, and the doors and hours that their members share."""

from collections import Counter

from flask import Blueprint, render_template
from werkzeug import Response

from edge_iris.desk.exchange import Pager, back, field, go, notify, schedule_fields, site
from edge_iris.site import groups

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
        return render_template("group.html", group=group, size=size, doors=site().doors())


@pages.post("/group/join")
def join() -> Response:
    person = groups.join_group(site(), field("person"), site().group(field("group")).name)
    return back(f"{person.name} is in the group.")


@pages.post("/group/allow")
def allow() -> Response:
    groups.allow_group(site(), field("group"), field("door"), schedule_fields())
    return back(f'The group is allowed through "{field("door")}".')


@pages.post("/group/disallow")
def disallow() -> Response:
    groups.disallow_group(site(), field("group"), field("door"))
    return back(f'The group\'s rule for "{field("door")}" is removed.')


@pages.post("/group/remove")
def remove() -> Response:
    groups.remove_group(site(), field("group"))
    notify(f'The group "{field("group")}" is removed.')
    return go("groups.index")
