"""Lockdowns and holidays. A door hears of either in its next bundle."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import clean_name, name_key
from edge_iris.site.records import Holiday
from edge_iris.site.site import NotFoundError, Site

MAX_DAYS_AT_ONCE = 366
MAX_HOLIDAYS = 10_000


def set_lockdown(site: Site, doors: Sequence[str], on: bool) -> list[str]:
    """Returns the doors that changed. No `doors` means all, even those paired later."""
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


def add_holiday(site: Site, first: date, last: date | None = None, name: str = "") -> int:
    """Returns how many of its days were not holidays already.

    The same days make a second holiday only under a second name. A first name names the holiday.
    """
    new = _checked(Holiday(first, last or first, clean_name(name) if name.strip() else ""))
    if (new.last - new.first).days >= MAX_DAYS_AT_ONCE:
        raise EdgeIrisError(f"{described(new)} is over {MAX_DAYS_AT_ONCE} days. Check the years.")
    with site.transaction():
        holidays = set(site.settings.holiday_list)
        same_days = {each for each in holidays if (each.first, each.last) == (new.first, new.last)}
        if new.name or not same_days:
            holidays -= {
                each for each in same_days if name_key(each.name) in ("", name_key(new.name))
            }
            holidays.add(new)
        added = _save(site, holidays, f"added the holiday {described(new)}")
        if len(site.settings.holidays) > MAX_HOLIDAYS:
            raise EdgeIrisError(
                f"A site holds at most {MAX_HOLIDAYS:,} days of holidays. Remove past ones."
            )
        return added


def remove_holiday(site: Site, holiday: Holiday) -> int:
    """Remove one holiday. Returns how many days are ordinary again, since others may cover some."""
    with site.transaction():
        others = (each for each in site.settings.holiday_list if each != holiday)
        return _save(site, others, f"removed the holiday {described(holiday)}")


def remove_days(site: Site, first: date, last: date | None = None) -> int:
    """Make these days ordinary, whichever holidays they lie in. Returns how many were not."""
    cut, a_day = _checked(Holiday(first, last or first)), timedelta(days=1)
    with site.transaction():
        left = []
        for each in site.settings.holiday_list:
            if each.first < cut.first:
                left.append(replace(each, last=min(each.last, cut.first - a_day)))
            if each.last > cut.last:
                left.append(replace(each, first=max(each.first, cut.last + a_day)))
        return _save(site, left, f"removed the holiday {described(cut)}")


def find_holiday(site: Site, name: str, day: date | None = None) -> Holiday:
    """The holiday of that name. `day` tells apart several, such as each year's."""
    found = [
        each
        for each in site.settings.holiday_list
        if name_key(each.name) == name_key(name) and (not day or each.first <= day <= each.last)
    ]
    if not found:
        raise NotFoundError(f'The site has no holiday called "{name}"{f" on {day}" * bool(day)}.')
    if len(found) > 1:
        choices = " or ".join(map(described, found))
        raise EdgeIrisError(f"That could be {choices}. Give a day that only one of them has.")
    return found[0]


def described(holiday: Holiday) -> str:
    days = " to ".join(map(str, dict.fromkeys((holiday.first, holiday.last))))
    return f"{holiday.name} ({days})" if holiday.name else days


def _checked(holiday: Holiday) -> Holiday:
    if holiday.last < holiday.first:
        raise EdgeIrisError(f"The last day, {holiday.last}, is before the first, {holiday.first}.")
    return holiday


def _save(site: Site, holidays: Iterable[Holiday], note: str) -> int:
    """Returns how many days have changed."""
    before = site.settings
    after = replace(before, holiday_list=tuple(sorted(set(holidays))))
    if after != before:
        site.save_settings(after)
        site.note(note)
    return abs(len(after.holidays) - len(before.holidays))
