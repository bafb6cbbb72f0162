"""Deleting the doors' log entries once they are older than the site wants to keep."""

import time

from msgspec import Struct
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.site.logs.stored_entry import open_row
from edge_iris.site.site import Site
from edge_iris.site.store import log as rows
from edge_iris.text.lists import counted

MAX_LOG_DAYS = 36_500

_VALUE = "log age limit"
_DAY_SECONDS = 24 * 3600


class AgeLimit(Struct, frozen=True):
    """`deleted` has, for each log, the highest number deleted and the time that all were before.

    A door keeps those entries and sends them again. They must neither come back nor count as lost.
    """

    days: int | None = None
    deleted: dict[str, tuple[int, float]] = {}

    def deleted_through(self, door: int, log_id: str) -> tuple[int, float]:
        return self.deleted.get(_log_name(door, log_id), (0, 0.0))


def age_limit(site: Site) -> AgeLimit:
    with site.reading():
        return site.value(_VALUE, AgeLimit) or AgeLimit()


def entries_older_than(site: Site, days: int) -> int:
    """About how many entries this limit would delete now."""
    _require_sensible(days)
    return rows.count_before(site.database, _cutoff(time.time(), days))


def set_age_limit(site: Site, days: int | None) -> int:
    """None keeps entries for ever. Returns how many were deleted."""
    if days is not None:
        _require_sensible(days)
    with site.transaction():
        if days != (limit := age_limit(site)).days:
            site.save_value(_VALUE, replace(limit, days=days))
            kept = "for ever" if days is None else f"for {counted(days, 'day')}"
            site.note(f"set the log to be kept {kept}")
        return _delete_as_of(site, time.time())


def apply_age_limit(site: Site) -> None:
    """Nobody is asked, so both this computer's clock and a door's must show the time as past."""
    with site.transaction():
        _delete_as_of(site, min(time.time(), rows.latest_time(site.database)))


def _delete_as_of(site: Site, now: float) -> int:
    limit = age_limit(site)
    if limit.days is None:
        return 0
    cutoff, deleted, total = _cutoff(now, limit.days), dict(limit.deleted), 0
    for door, log_id in rows.logs_with_entries_before(site.database, cutoff):
        # An entry that follows a newer one is old only if the door trusted its clock.
        spared = {
            row.tag
            for row in rows.old_after_new(site.database, door, log_id, cutoff)
            if not open_row(site, row).entry.clock_trusted
        }
        count, last_number = rows.delete_before(site.database, door, log_id, cutoff, spared)
        if count:
            number, before = limit.deleted_through(door, log_id)
            deleted[_log_name(door, log_id)] = max(number, last_number), max(before, cutoff)
            total += count
    if total:
        site.save_value(_VALUE, replace(limit, deleted=deleted))
    return total


def _cutoff(now: float, days: int) -> float:
    """It moves a whole day at a time, so that a busy site deletes only once a day."""
    return (now // _DAY_SECONDS - days) * _DAY_SECONDS


def _log_name(door: int, log_id: str) -> str:
    return f"{door} {log_id}"


def _require_sensible(days: int) -> None:
    if not 1 <= days <= MAX_LOG_DAYS:
        raise EdgeIrisError(f"The log can be kept for 1 to {MAX_LOG_DAYS:,} days.")
