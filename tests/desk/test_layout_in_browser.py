"""How the desk's pages behave in a real browser, whatever they hold."""

from playwright.sync_api import expect

from edge_iris.protocol.names import MAX_DOOR_NAME_LENGTH, MAX_NAME_LENGTH, MAX_STAFF_NUMBER_LENGTH
from edge_iris.site.access import groups, own_rules
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people import editing
from tests.desk.test_browser import browser, open_desk, unlock  # noqa: F401
from tests.site.samples import at_the_door, confirm, enrol

# The text and controls that reach past the window, or past a card that would hide them.
STRAYS = """() => [...document.querySelectorAll("main *")].filter((each) => {
  const edge = (each.closest(".card") ?? document.body).getBoundingClientRect().right;
  const shown = each.checkVisibility() && !each.closest("thead, .unseen, svg");
  return shown && each.getBoundingClientRect().right > Math.min(edge, innerWidth) + 1;
}).map((each) => each.outerHTML.slice(0, 70)).slice(-3)"""


def test_the_longest_names_push_nothing_off_any_page(site, open_desk):  # noqa: F811
    name, group, door = "W" * MAX_NAME_LENGTH, "G" * MAX_NAME_LENGTH, "d" * MAX_DOOR_NAME_LENGTH
    enrol(site, ann=1, bo=2)
    pair(site, door)
    groups.add_group(site, group)
    groups.allow_group(site, group, door)
    for who in "ann", "bo":
        groups.join_group(site, who, group)
    own_rules.allow(site, "ann", door)
    editing.set_staff_number(site, "ann", "7" * MAX_STAFF_NUMBER_LENGTH)
    editing.rename(site, "ann", name)
    editing.rename(site, "bo", name.replace("W", "M"))
    at_the_door(site, door)
    confirm(site, door)
    editing.revoke(site, name.replace("W", "M"))

    page = open_desk()
    unlock(page)
    home, strays = page.url, {}
    paths = "", "people", "people/1", "people/2", "groups", f"group?name={group}", "doors"
    for path in (
        *paths,
        f"doors/{door}",
        "log",
        "site",
        "site/history",
        "site/retention",
        "closures",
        "enrol",
        "roster",
    ):
        assert page.goto(home + path).ok
        for width in 1100, 360:  # The narrowest window with tables, and a phone.
            page.set_viewport_size({"width": width, "height": 800})
            strays[path[:20], width] = page.evaluate(STRAYS)
    assert {where: found for where, found in strays.items() if found} == {}


def test_the_search_box_keeps_the_focus_after_the_skip_link(site, open_desk):  # noqa: F811
    page = open_desk()
    unlock(page)
    page.goto(f"{page.url}people")
    page.get_by_role("link", name="Skip to the content").press("Enter")
    expect(page.locator("main")).to_be_focused()
    with page.expect_navigation():
        page.get_by_role("searchbox").press_sequentially("ann\n")
    expect(page.get_by_role("searchbox")).to_be_focused()
