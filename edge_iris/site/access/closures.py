"""Lockdowns and holidays. A door hears of either in its next bundle."""

from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.site.site import Site

MAX_DAYS_AT_ONCE = 366
MAX_HOLIDAYS = 10_000


def set_lockdown(site: Site, doors: Sequence[str], on: bool) -> list[str]:
    """Returns the doors that changed. Naming none means the whole site, with later doors too."""
    with site.transaction():
        before = site.settings
        if doors:
            named, others = {site.door(name).id for name in doors}, set(before.lockdown_exceptions)
            exceptions = others - named if on == before.lockdown else others | named
            after = replace(before, lockdown_exceptions=tuple(sorted(exceptions)))
        else:
            after = replace(before, lockdown=on, lockdown_exceptions=())
        changed = [door.name for door in site.doors() if before.locks(door) != after.locks(door)]
        if after != before:
            site.save_settings(after)
            where = ", ".join(f'"{name}"' for name in changed) if doors else "the whole site"
            site.note(f"{'locked down' if on else 'lifted the lockdown of'} {where}")
        return changed


def doors_in_lockdown(site: Site) -> list[str]:
    return [door.name for door in site.doors() if site.settings.locks(door)]


def add_holidays(site: Site, first: date, last: date | None = None) -> int:
    """Both days are included. Returns how many were not holidays already."""
    days = _days(first, last or first)
    if len(days) > MAX_DAYS_AT_ONCE:
        raise EdgeIrisError(
            f"{written_range(first, last)} is over {MAX_DAYS_AT_ONCE} days. Check the years."
        )
    with site.transaction():
        holidays = {*site.settings.holidays, *map(date.fromordinal, days)}
        if len(holidays) > MAX_HOLIDAYS:
            raise EdgeIrisError(
                f"A site holds at most {MAX_HOLIDAYS:,} holidays. Remove past ones."
            )
        return _save(site, holidays, f"added the holiday {written_range(first, last)}")


def remove_holidays(site: Site, first: date, last: date | None = None) -> int:
    """Returns how many of the days were holidays."""
    days = _days(first, last or first)
    with site.transaction():
        holidays = {day for day in site.settings.holidays if day.toordinal() not in days}
        return _save(site, holidays, f"removed the holiday {written_range(first, last)}")


def holiday_ranges(site: Site) -> list[tuple[date, date]]:
    """The first and last day of each run of holidays, in order."""
    ranges: list[tuple[date, date]] = []
    for day in site.settings.holidays:
        follows = ranges and (day - ranges[-1][1]).days == 1
        ranges.append((ranges.pop()[0] if follows else day, day))
    return ranges


def written_range(first: date, last: date | None) -> str:
    return str(first) if last in (None, first) else f"{first} to {last}"


def _days(first: date, last: date) -> range:
    if last < first:
        raise EdgeIrisError(f"The last day, {last}, is before the first, {first}.")
    return range(first.toordinal(), last.toordinal() + 1)


def _save(site: Site, holidays: set[date], note: str) -> int:
    if changed := abs(len(holidays) - len(site.settings.holidays)):
        site.save_settings(replace(site.settings, holidays=tuple(sorted(holidays))))
        site.note(note)
    return changed
