"""Pairing doors and looking after their keys."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.keys import DoorKey, new_secret
from edge_iris.protocol.names import clean_door_name, name_key
from edge_iris.site.access.closures import set_lockdown
from edge_iris.site.access.groups import drop_rules_for
from edge_iris.site.access.people_list import on_access_list
from edge_iris.site.doors import inbox
from edge_iris.site.doors.holdings import carry_over, holds_unknown_bundle
from edge_iris.site.doors.status import DoorStatus, door_status
from edge_iris.site.doors.time_zones import find_time_zone, local_time_zone
from edge_iris.site.records import DoorRecord, Farewell
from edge_iris.site.site import Site
from edge_iris.text.lists import listed

REMOVAL_PLAN = (
    "The site forgets the door's key and rules, and keeps its log. The door goes on admitting "
    "people until it gets an empty bundle, over the link or on a stick."
)


@dataclass(frozen=True, slots=True)
class Pairing:
    """`key` is for the door's key file. `new` is False if the site had the door already."""

    door: DoorRecord
    key: DoorKey
    new: bool


def pair(
    site: Site,
    name: str,
    *,
    everyone: bool | None = None,
    time_zone: str | None = None,
    infrared: bool | None = None,
) -> Pairing:
    """Add a door unless the site has it, and give its key. None leaves a setting as it is."""
    name = clean_door_name(name)
    with site.transaction():
        if new := name_key(name) not in site.settings.doors:
            _add_door(site, name, find_time_zone(time_zone) if time_zone else local_time_zone())
        door = set_door(site, name, everyone=everyone, time_zone=time_zone, infrared=infrared)
        return Pairing(door, key_file(site, name), new)


def key_file(site: Site, name: str) -> DoorKey:
    """The door's key, with which even a new SD card refuses bundles older than the last export."""
    with site.reading():
        return replace(
            site.door_key(name),
            lowest_serial=site.door(name).serial,
            written_at=time.time() if site.settings.ever_restored else None,
        )


def paired_again(door: DoorRecord) -> str:
    return (
        f'The site has "{door.name}" already. This is the same key, in a file that refuses bundles '
        "older than the last export."
    )


def _add_door(site: Site, name: str, zone: str) -> None:
    settings, removed = site.settings, dict(site.settings.removed_doors)
    door = DoorRecord(settings.doors_ever + 1, name, new_secret(), date.today(), zone)
    if before := removed.pop(name_key(name), None):
        # It may be the same door, with the log and the bundle that it had.
        door = replace(
            door,
            id=before.id,
            secret=before.secret,  # Made at its removal, and never given out.
            former_key_ids=before.former_key_ids,
            unheard_since=before.unheard_since,
            foreign_serial=before.foreign_serial,
        )
    doors_ever = max(settings.doors_ever, door.id)
    site.save_settings(replace(settings, doors_ever=doors_ever, removed_doors=removed))
    site.save_door(door)
    site.note(f'paired the door "{name}" in the time zone {zone}')


def set_door(
    site: Site,
    name: str,
    *,
    everyone: bool | None = None,
    time_zone: str | None = None,
    infrared: bool | None = None,
) -> DoorRecord:
    with site.transaction():
        door = site.door(name)
        if time_zone and (zone := find_time_zone(time_zone)) != door.time_zone:
            door = replace(door, time_zone=zone)
            site.note(f'moved "{door.name}" to the time zone {zone}')
        if infrared is not None and infrared != door.infrared:
            door = replace(door, infrared=infrared)
            site.note(f'set the camera of "{door.name}" to {"infrared" if infrared else "visible"}')
        if everyone is not None and everyone != door.everyone:
            for person, access in on_access_list(site, door.name):
                if access.through == "everyone":
                    site.save_person(person, f'"{door.name}" is no longer open to everyone')
            door = replace(door, everyone=everyone)
            site.note(f'opened "{door.name}" to {"everyone" if everyone else "those allowed"}')
        if door != site.door(name):
            site.save_door(door)
        return door


def replace_key(site: Site, name: str) -> DoorKey:
    """Give a door a new key. What the old one sealed is no longer trusted; the serial restarts."""
    with site.transaction():
        door = site.door(name)
        site.save_door(_with_new_key(site, door))
        site.note(f'replaced the key of "{door.name}"')
        return key_file(site, name)


def empty_door(site: Site, name: str) -> None:
    """Takes every rule for a door away. A lockdown also ends its open hours and its keypad."""
    with site.transaction():
        drop_rules_for(site, set_door(site, name, everyone=False).name)
        set_lockdown(site, [name], True)


def remove_door(site: Site, name: str, farewell: Farewell | None = None) -> DoorStatus:
    """Forgets a door and its rules, and returns how it stood. `retire_door` empties it first."""
    with site.transaction():
        status = door_status(site, name)
        door = set_door(site, name, everyone=False)
        drop_rules_for(site, door.name)
        doors = dict(site.settings.doors)
        gone = _with_new_key(site, doors.pop(name_key(door.name)))
        gone = replace(gone, config=None, farewell=farewell)
        removed = site.settings.removed_doors | {name_key(door.name): gone}
        exceptions = tuple(n for n in site.settings.lockdown_exceptions if n != door.id)
        site.save_settings(
            replace(
                site.settings, doors=doors, removed_doors=removed, lockdown_exceptions=exceptions
            )
        )
        site.note(f'removed the door "{door.name}"')
        return status


def farewell_bundle(site: Site, name: str) -> bytes | None:
    """The bundle that empties a removed door, unless the door confirmed it before its removal."""
    door = site.settings.removed_doors.get(name_key(name))
    return door.farewell.bundle if door and door.farewell else None


def _with_new_key(site: Site, door: DoorRecord) -> DoorRecord:
    # An unknown bundle may hold people whom this site has never had, so the doubt has to stay.
    unheard_since = time.time() if holds_unknown_bundle(site, door) else door.unheard_since
    carry_over(site, door)
    secret = new_secret()
    inbox.seal_again(site, door, secret)
    return replace(
        door,
        secret=secret,
        key_made_on=date.today(),
        former_key_ids=(*door.former_key_ids, site.door_key(door.name).key_id),
        awaits_key=True,
        trusts_former_key=False,
        serial=0,
        unlisted_through=0,
        taken_over_through=0,
        receipts=(),
        confirmed_at=None,
        unusable="",
        sd_cards={},
        config_heard=None,
        unheard_since=unheard_since,
    )


def visible_light_warning(site: Site, names: Sequence[str], door: str | None = None) -> str:
    """The warning about people enrolled from visible-light pictures, if a door is infrared.

    A site without doors is told as well, since a new door's camera is infrared.
    """
    doors = [site.door(door)] if door else site.doors()
    infrared = [each.name for each in doors if each.infrared]
    if not names or (doors and not infrared):
        return ""
    where = f" ({', '.join(infrared)})" if infrared else ""
    return (
        f"Enrolled from visible-light pictures, which an infrared door{where} may not "
        f"recognise: {listed(names)}. Enrol them with the door's own camera."
    )


def saved_config(site: Site, name: str) -> str:
    """The config file that the door last wrote to a stick."""
    door = site.door(name)
    if door.config is None:
        raise EdgeIrisError(
            f'The site has no config of "{door.name}" yet. Plug a stick into the door.',
            Remedy(Step.COLLECT),
        )
    return door.config
