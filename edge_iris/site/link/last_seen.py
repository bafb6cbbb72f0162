"""What the site remembers of each door from the link, for the time when the door is silent."""

import time

from msgspec import Struct

from edge_iris.protocol.link.dialogue import LiveState
from edge_iris.site.doors.clocks import with_clock_report
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.site.store import values

_SEEN = "last seen"
_TROUBLES = "last troubles"
_NO_DAEMON = {"daemon": "Its daemon is not running, so it admits nobody."}


class Troubles(Struct, frozen=True):
    """A door's alarms, and its faults by part. Each has the Unix time when it was first heard."""

    alarms: dict[str, float] = {}
    faults: dict[str, tuple[str, float]] = {}


def last_seen(site: Site) -> dict[int, float]:
    """When each door last answered, in Unix time, by the door's id."""
    with site.reading():
        return site.value(_SEEN, dict[int, float]) or {}


def record_seen(site: Site, seen: dict[int, float]) -> None:
    with site.transaction():
        known, now = last_seen(site), time.time()
        # A stored time in the future came from a wrong clock.
        known |= {door: when for door, when in seen.items() if not when < known.get(door, 0) <= now}
        _save(site, _SEEN, known)


def last_troubles(site: Site) -> dict[int, Troubles]:
    """What each door last reported, by the door's id."""
    with site.reading():
        return site.value(_TROUBLES, dict[int, Troubles]) or {}


def record_state(site: Site, name: str, state: LiveState | None) -> None:
    """Takes a door's answer. It writes only what has changed. `state` is None without a daemon."""
    with site.reading():
        door = site.door(name)
        before = last_troubles(site).get(door.id)
    troubles = _following(before or Troubles(), state)
    if troubles == before and _with_clock(door, state) == door:
        return
    with site.transaction():
        _save(site, _TROUBLES, last_troubles(site) | {door.id: troubles})
        site.save_traffic(_with_clock(site.door(name), state))
        record_seen(site, {door.id: time.time()})


def _following(before: Troubles, state: LiveState | None) -> Troubles:
    now = time.time()
    # Only the daemon can say that an alarm has ended.
    alarms = state.alarms if state else before.alarms
    faults = state.faults if state else _NO_DAEMON
    return Troubles(
        {alarm: before.alarms.get(alarm, now) for alarm in alarms},
        {part: (text, before.faults.get(part, ("", now))[1]) for part, text in faults.items()},
    )


def _with_clock(door: DoorRecord, state: LiveState | None) -> DoorRecord:
    trusted = state.clock_trusted if state else None
    return door if trusted is None else with_clock_report(door, trusted)


def _save(site: Site, name: str, value: object) -> None:
    # Not `save_value`, which would make the site work out every door's status again.
    values.put(site.database, name, site.encrypt(value, name))
