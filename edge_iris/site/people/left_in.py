"""The leavers whom a failed import left in. The site keeps naming each until they are out."""

import time
from collections.abc import Collection
from datetime import date

from msgspec import Struct

from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.site.store import values

_NAME = "leavers left in"


class LeftIn(Struct, frozen=True):
    """`last_day` is set if their row only ended their access on that day."""

    person: int
    last_day: date | None
    since: float


def still_has_access(person: PersonRecord, last_day: date | None) -> bool:
    """Whether they have more access than their row would have left them."""
    ends_in_time = last_day and person.last_day and person.last_day <= last_day
    return person.status == PersonStatus.ACTIVE and not ends_in_time


def leavers_left_in(site: Site) -> list[LeftIn]:
    with site.reading():
        return [
            each
            for each in _stored(site)
            if (person := site.find_person(each.person)) and still_has_access(person, each.last_day)
        ]


def record_left_in(site: Site, last_days: dict[int, date | None]) -> None:
    with site.transaction():
        known = {each.person: each for each in leavers_left_in(site)}
        for person, last_day in last_days.items():
            since = known[person].since if person in known else time.time()
            known[person] = LeftIn(person, last_day, since)
        _save(site, list(known.values()))


def forget_left_in(site: Site, people: Collection[int]) -> None:
    with site.transaction():
        _save(site, [each for each in leavers_left_in(site) if each.person not in people])


def dismiss_left_in(site: Site) -> int:
    """Someone has checked that those who are named have not left. Returns how many they were."""
    with site.transaction():
        if count := len(leavers_left_in(site)):
            site.note(f"dismissed the warning about leavers whom an import left in ({count:,})")
        _save(site, [])
        return count


def _stored(site: Site) -> list[LeftIn]:
    stored = values.get(site.database, _NAME)
    return site.decrypt(stored, _NAME, list[LeftIn]) if stored else []


def _save(site: Site, left_in: list[LeftIn]) -> None:
    if left_in != _stored(site):
        values.put(site.database, _NAME, site.encrypt(left_in, _NAME))
