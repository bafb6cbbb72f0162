"""How commands hear the doors over the link, and what they say of the bundles that they sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from edge_iris.cli.terminal import command, say, warn
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.link.last_seen import last_seen
from edge_iris.site.site import Site
from edge_iris.text.command_advice import advised

if TYPE_CHECKING:
    from edge_iris.site.link.delivery import Delivered
    from edge_iris.site.link.session import SiteLink


@contextmanager
def roll_call(site: Site) -> Iterator["SiteLink | None"]:
    """The site's link, once every door has had its time to answer. None if it has no link."""
    if not is_linked(site):
        yield None
        return
    from edge_iris.site.link.session import SiteLink

    with SiteLink(site) as link:
        link.call_the_roll()
        yield link


def tell_delivered(site: Site, delivered: "Delivered") -> None:
    for text, remedy in delivered.warnings:
        warn(advised(text, remedy))
    if delivered.confirmed:
        say(f"Confirmed by: {', '.join(delivered.confirmed)}.", "green")
    seen, away, new = last_seen(site), list[str](), list[str]()
    for door in map(site.door, delivered.waiting):
        if door.problem:
            say(f'Not confirmed by "{door.name}", which reports: {door.problem}', "bold red")
        else:
            (away if door.id in seen and not door.awaits_key else new).append(door.name)
    if away:
        say(f"Not confirmed by: {', '.join(away)}. The bundle waits on the broker.", "yellow")
    if new:
        say(f"Not confirmed, and not yet seen on the link: {', '.join(new)}.", "yellow")
        say(
            "A door learns of the broker from a bundle, so its first goes by stick: "
            f"{command('export', site.path, '--all', '--out', 'STICK')}"
        )
    if delivered.unsent:
        say(f"Not sent to: {', '.join(delivered.unsent)}.", "yellow")
