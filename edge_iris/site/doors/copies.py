"""Telling this copy of a site from the others, such as the folder from before a restore.

A bundle names the earlier ones that its author knew, and a door refuses it unless they include the
bundle that the door holds. A copy that hears of a bundle which it did not export is out of date.
It exports nothing until a person lets it take the doors over (confirmation.py).
"""

import secrets
import time

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.header import MOST_KNOWN_SERIALS, Lineage
from edge_iris.site.history import note_traffic
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.site.store import exported as rows
from edge_iris.text.lists import listed

_ROSTERS = "rosters of another copy"
_LONGEST_STEP = 2**16


def lineage_of(site: Site, door: DoorRecord) -> Lineage:
    through = _known_through(site, door)
    later = rows.serials_after(site.database, door.id, through, MOST_KNOWN_SERIALS)
    return Lineage(through, tuple(later))


def next_serial(door: DoorRecord, now: float) -> int:
    """The time in milliseconds, if that is later than all that the site knows of the door."""
    last = max(door.serial, door.taken_over_through, int(1000 * (door.unheard_since or 0)))
    if (milliseconds := int(1000 * now)) > last:
        return milliseconds
    # The step is random so that two copies with a wrong clock do not give out the same serial.
    return last + 1 + secrets.randbelow(_LONGEST_STEP)


def is_foreign(site: Site, door: DoorRecord, serial: int) -> bool:
    """Whether another copy exported this bundle, after the last one that this copy accounts for."""
    return serial > _known_through(site, door) and not rows.has_bundle(
        site.database, door.id, serial
    )


def note_foreign(site: Site, door: DoorRecord, serial: int) -> DoorRecord:
    """Saves that this copy is out of date, if `serial` shows that it is."""
    if serial <= door.foreign_serial or not is_foreign(site, door, serial):
        return door
    if door.unheard_since and door.taken_over_through and serial > 1000 * time.time():
        # A restore was confirmed before the door was heard, and a wrong clock left this bundle out.
        door = replace(door, taken_over_through=serial, exported_content=b"")
    else:
        if not door.foreign_serial:
            note_traffic(site, f'found that another copy of the site exported for "{door.name}"')
        door = replace(door, foreign_serial=serial)
    site.save_traffic(door)
    return door


def doors_of_another_copy(site: Site) -> list[DoorRecord]:
    return [door for door in _every_door(site) if door.foreign_serial]


def needs_confirmation(site: Site) -> bool:
    return site.settings.restored_from is not None or bool(doors_of_another_copy(site))


def reason_to_confirm(site: Site) -> str:
    """Why the site exports and sends nothing. Empty if it does."""
    if site.settings.restored_from is not None:
        return (
            "This site was restored from a backup, which may predate a revocation, so it exports "
            "nothing until that is confirmed."
        )
    if doors := [f'"{door.name}"' for door in doors_of_another_copy(site)]:
        return (
            f"This copy of the site is out of date: another copy has exported for {listed(doors)} "
            "since. It could undo a revocation, so it sends nothing. Use the other copy, unless "
            "this one is to take over."
        )
    return ""


def require_confirmed(site: Site) -> None:
    if reason := reason_to_confirm(site):
        raise EdgeIrisError(reason, Remedy(Step.CONFIRM))


def foreign_rosters(site: Site) -> dict[int, bytes]:
    """What doors have said of the other copy's bundles, by the door's id. See `pack_roster`."""
    return site.value(_ROSTERS, dict[int, bytes]) or {}


def keep_foreign_roster(site: Site, door: DoorRecord, roster: bytes) -> None:
    """An empty `roster` drops the one before, which may describe an earlier bundle."""
    kept = foreign_rosters(site)
    if kept.get(door.id, b"") != roster:
        site.save_value(_ROSTERS, {n: r for n, r in (kept | {door.id: roster}).items() if r})


def forget_foreign_rosters(site: Site) -> None:
    if foreign_rosters(site):
        site.save_value(_ROSTERS, {})


def _every_door(site: Site) -> list[DoorRecord]:
    return [*site.doors(), *site.settings.removed_doors.values()]


def _known_through(site: Site, door: DoorRecord) -> int:
    """A door that has held one of this copy's bundles has left all earlier ones behind."""
    held = [receipt.holds or 0 for receipt in door.receipts]
    own = [serial if rows.has_bundle(site.database, door.id, serial) else 0 for serial in held]
    return max(door.taken_over_through, door.unlisted_through, min(own, default=0))
