"""Pairing doors and looking after their keys."""

import warnings
from datetime import date
from functools import cache
from zoneinfo import available_timezones

import tzlocal
from msgspec.structs import replace

from edge_iris.bundle.keys import DoorKey, new_secret
from edge_iris.bundle.names import clean_door_name, name_key
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access import admitted
from edge_iris.site.groups import drop_rules_for
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site


def pair(
    site: Site,
    name: str,
    *,
    everyone: bool | None = None,
    time_zone: str | None = None,
    infrared: bool | None = None,
) -> DoorKey:
    """Add a door unless the site has it, and return its key. None leaves a setting as it is."""
    name = clean_door_name(name)
    with site.transaction():
        if name_key(name) not in site.settings.doors:
            number = site.settings.doors_ever + 1
            zone = find_time_zone(time_zone) if time_zone else local_time_zone()
            site.save_settings(replace(site.settings, doors_ever=number))
            site.save_door(DoorRecord(number, name, new_secret(), date.today(), zone))
            site.note(f'paired the door "{name}" in the time zone {zone}')
        set_door(site, name, everyone=everyone, time_zone=time_zone, infrared=infrared)
        return site.door_key(name)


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
            for person, access in admitted(site, door.name):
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
        # Whoever the old bundle admitted stays listed until a receipt under the new key is back.
        site.database.run(
            "UPDATE exported SET serial = CASE WHEN serial >= ? THEN 0 ELSE -1 END WHERE door = ?",
            door.confirmed_serial or 0,
            door.id,
        )
        renewed = replace(door, secret=new_secret(), key_made_on=date.today(), serial=0, problem="")
        site.save_door(unconfirmed(renewed))
        site.note(f'replaced the key of "{door.name}"')
        return site.door_key(name)


def unconfirmed(door: DoorRecord) -> DoorRecord:
    """The door, once the site no longer knows which bundle it holds."""
    return replace(door, exported_content=b"", confirmed_serial=None, confirmed_at=None)


def remove_door(site: Site, name: str) -> None:
    """Forget a door and every rule for it. Its log stays. The door itself is not told."""
    with site.transaction():
        door = set_door(site, name, everyone=False)
        drop_rules_for(site, door.name)
        others = {key: other for key, other in site.settings.doors.items() if other.id != door.id}
        site.save_settings(replace(site.settings, doors=others))
        site.database.run("DELETE FROM exported WHERE door = ?", door.id)
        site.note(f'removed the door "{door.name}"')


def saved_config(site: Site, name: str) -> str:
    """The config file that the door last wrote to a stick."""
    door = site.door(name)
    if door.config is None:
        raise EdgeIrisError(
            f'The site has no config of "{door.name}" yet. Plug a stick into the door, '
            "then read it with: edge-iris collect SITE STICK"
        )
    return door.config


def find_time_zone(text: str) -> str:
    """The IANA name of a zone, given in any letter case or by its city alone."""
    wanted = "_".join(text.lower().split())
    found = [zone for zone in time_zones() if zone.lower() == wanted]
    # Etc/GMT+1 lies west of Greenwich, so a bare "GMT+1" must not find it.
    found = found or [
        zone
        for zone in time_zones()
        if zone.lower().endswith(f"/{wanted}") and not zone.startswith("Etc/")
    ]
    if len(found) != 1:
        examples = " or ".join(found or ["Europe/Berlin", "America/New_York"])
        raise EdgeIrisError(f'"{text}" does not name one time zone. Use a name like {examples}.')
    return found[0]


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def local_time_zone() -> str:
    """This computer's zone, or UTC if it names none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return find_time_zone(tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError, OSError, EdgeIrisError):
        return "UTC"
