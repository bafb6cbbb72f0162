"""Taking a door out of use. It is emptied first, since afterwards the site cannot sign for it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from edge_iris.site.doors import inbox
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.doors.export import export_again, export_bundle
from edge_iris.site.doors.pairing import empty_door, remove_door
from edge_iris.site.doors.status import DoorState, door_status
from edge_iris.site.link.delivery import deliver
from edge_iris.site.records import Farewell
from edge_iris.site.site import Site
from edge_iris.text.lists import listed

if TYPE_CHECKING:
    from edge_iris.site.link.session import SiteLink


@dataclass(frozen=True, slots=True)
class Removal:
    """`text` says how the door was left. `bundle` empties it, if that is still to be done."""

    is_empty: bool
    text: str
    bundle: bytes | None = None


def retire_door(site: Site, name: str, link: "SiteLink | None") -> Removal:
    """Empties a door and removes it from the site. Call it outside any transaction."""
    door = site.door(name)
    name, never_used = door.name, door_status(site, name).state == DoorState.NEVER_EXPORTED
    empty_door(site, name)
    if never_used and not door_status(site, name).doubt:
        remove_door(site, name)
        return Removal(True, "It never had a bundle, so it admits nobody.")
    if link:
        deliver(link, [name])
    if door_status(site, name).state == DoorState.UP_TO_DATE:
        remove_door(site, name)
        removal = Removal(True, "The door has confirmed that it admits nobody.")
    else:
        removal = _remove_unconfirmed(site, name, linked=link is not None)
    inbox.tidy(site)
    if link:
        deliver(link, [])  # This takes the old key's bundles off the broker.
    return removal


def _remove_unconfirmed(site: Site, name: str, *, linked: bool) -> Removal:
    door, farewell = site.door(name), None
    # A door that has yet to get its new key file could not open a bundle.
    if not (needs_confirmation(site) or door.awaits_key):
        export = export_again(site, name) or export_bundle(site, name)
        farewell = Farewell(door.secret, export.serial, export.bundle)
    status = remove_door(site, name, farewell)
    names = [left.label for left in status.may_still_admit]
    whom = listed(names) if names and not status.doubt else "the people in its last bundle"
    text = f'If "{name}" is still fitted, it goes on admitting {whom}'
    if farewell is None:
        return Removal(False, f"{text}. This site cannot change that, so switch the door off.")
    way = "from the broker when it is back on the link, or on a stick" if linked else "on a stick"
    return Removal(False, f"{text} until it gets an empty bundle {way}.", farewell.bundle)
