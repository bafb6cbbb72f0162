"""Which bundles a door held, or may have held, at a given moment.

A door holds a bundle from some time after its export until it takes a later one. Receipts and the
door's log narrow that down. Where they say nothing, every possibility is kept.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from edge_iris.site.logs.reading import audit_log
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.site.store import exported
from edge_iris.site.store.exported import BundleTimesRow

NO_BUNDLE = 0  # In place of a serial.

_LOGGED_SERIAL = re.compile(r"serial (\d+)")


def note_export(site: Site, door: DoorRecord, serial: int, now: float) -> None:
    exported.put_times(site.database, door.id, serial, BundleTimesRow(exported=now))


def note_receipt(
    site: Site, door: DoorRecord, serial: int, written_at: float | None, read_at: float
) -> None:
    """`written_at` is None if the door's clock cannot be believed."""
    before = exported.times_of(site.database, door.id, serial)
    exported.put_times(site.database, door.id, serial, _seen(before, written_at, read_at))


def bundles_at(site: Site, door: DoorRecord, moment: float) -> set[int]:
    """Their serials. Some may be of bundles that this site did not export."""
    known = _all_times(site, door, moment)
    last_seen = {
        serial: min(times.still_held or times.held_by, moment)
        for serial, times in known.items()
        if times.held_by and times.held_by <= moment
    }
    oldest = max(sorted(last_seen), key=last_seen.__getitem__, default=NO_BUNDLE)
    found = {oldest}
    busy_until = 0.0  # An earlier bundle was held until then, so no later one had come.
    for serial, times in sorted(known.items()):
        still_held = times.still_held or 0
        too_early = busy_until >= moment and (times.held_by or float("inf")) > busy_until
        exists = (times.exported or 0) <= moment
        if exists and not too_early and (serial > oldest or still_held >= moment):
            found.add(serial)
        busy_until = max(busy_until, still_held)
    return found


def _all_times(site: Site, door: DoorRecord, moment: float) -> dict[int, BundleTimesRow]:
    known = dict.fromkeys(map(abs, exported.all_serials(site.database, door.id)), BundleTimesRow())
    known.pop(NO_BUNDLE, None)
    known |= exported.times_of_door(site.database, door.id)
    for serial, written_at, read_at in _sightings(site, door, moment):
        known[serial] = _seen(known.get(serial, BundleTimesRow()), written_at, read_at)
    # A serial is the time of export unless a clock was wrong. Nothing was exported after a later
    # bundle, or after its door had it.
    earliest = float("inf")
    for serial, times in sorted(known.items(), reverse=True):
        guess = serial / 1000 if serial > door.unlisted_through else 0
        earliest = min(earliest, times.exported or guess, times.held_by or earliest)
        known[serial] = times._replace(exported=earliest)
    return known


def _sightings(
    site: Site, door: DoorRecord, moment: float
) -> Iterator[tuple[int, float | None, float]]:
    """From the last receipts, and from the bundle that the door last logged before `moment`."""
    for receipt in door.receipts:
        if receipt.holds and door.confirmed_at:
            yield receipt.holds, None, door.confirmed_at
    until = datetime.fromtimestamp(moment, ZoneInfo(door.time_zone))
    for entry in audit_log(site, door=door.name, events=["bundle"], until=until, limit=1)[0]:
        if entry.clock_trusted and (serial := _LOGGED_SERIAL.match(entry.reason)):
            yield int(serial[1]), entry.time.timestamp(), entry.time.timestamp()


def _seen(times: BundleTimesRow, written_at: float | None, read_at: float) -> BundleTimesRow:
    held_by = min(filter(None, (times.held_by, written_at, read_at)))
    still_held = max(filter(None, (times.still_held, written_at)), default=None)
    return times._replace(held_by=held_by, still_held=still_held)
