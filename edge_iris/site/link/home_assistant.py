"""Whether doors tell Home Assistant what they do. Each learns that from its next bundle."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from edge_iris.protocol.terms import HomeAssistant
from edge_iris.site.doors.broker import require_link
from edge_iris.site.site import Site

if TYPE_CHECKING:
    from edge_iris.site.link.session import SiteLink


def set_home_assistant(site: Site, choice: HomeAssistant | None) -> None:
    with site.transaction():
        if choice:
            require_link(site)
        link = site.settings.link
        if choice != link.home_assistant:
            site.save_settings(replace(site.settings, link=replace(link, home_assistant=choice)))
            site.note(f"turned Home Assistant {_setting(choice)}")


def clear_home_topics(link: "SiteLink") -> None:
    """Deletes the topics of replaced keys and, once Home Assistant is off, those of every door."""
    site, shelves = link.site, list(link.shelves(None))
    for door in () if site.settings.link.home_assistant else site.doors():
        line = link.line(door.name)
        if not line.online or door.confirmed_serial == door.serial:
            shelves += link.shelves(line)
    for shelf in shelves:
        shelf.clear_home()


def home_assistant_words(site: Site) -> str:
    return f"Home Assistant is {_setting(site.settings.link.home_assistant)}."


def exposure(site: Site) -> list[str]:
    """What the site now trusts its broker with."""
    link = site.settings.link
    if not (link.broker and (choice := link.home_assistant)):
        return []
    who = ", and who it was" if choice.names else ""
    told = [f"The broker sees each door's name and state, and every entry{who}."]
    if choice.unlocking:
        told.append("The broker, and whoever it lets send commands, can open the doors.")
    if not link.broker.tls:
        told.append("Without TLS, so can whoever is on the network in between.")
    if not (link.broker.user or link.broker.identity):
        told.append("The site gives the broker no login, so anyone who reaches it may do the same.")
    return told


def _setting(choice: HomeAssistant | None) -> str:
    if choice is None:
        return "off"
    names, unlocking = ("with" if on else "without" for on in (choice.names, choice.unlocking))
    return f"on, {names} names and {unlocking} unlocking"
