"""Whether someone's access is valid today. An active person's dates may be over, or to come."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from zoneinfo import ZoneInfo

from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.rules import Access, rules_key, rules_of_doors
from edge_iris.site.access.time_sets import beyond, end_of, minute_of, start_of, stretches
from edge_iris.site.access.who_may_pass import access_list_of
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site

EXPIRED, NOT_YET_VALID = "expired", "not yet valid"


@dataclass(frozen=True, slots=True)
class Validity:
    """`word` is the status, or says that an active person's dates are over or yet to begin.

    `doors` are those that the rules open to them now or later, and none unless they are active.
    """

    word: str
    doors: list[Access]


def validity_of(site: Site, person: PersonRecord) -> Validity:
    if person.status != PersonStatus.ACTIVE:
        return Validity(person.status.value, [])
    doors = [
        (access, minute_in(door_rules.door.time_zone))
        for door_rules in rules_of_doors(site)
        if (access := door_rules.access(person))
    ]
    holidays = site.settings.holidays
    left = [(a, now) for a, now in doors if has_times_left(a.schedules, now, holidays)]
    if left:
        begun = any(start_of(s) <= now for access, now in left for s in access.schedules)
        return Validity(person.status.value if begun else NOT_YET_VALID, [a for a, _ in left])
    over = any(end_of(s) <= now for access, now in doors for s in access.schedules)
    over = over or end_of(person.dates) <= minute_in(None)
    return Validity(EXPIRED if over else person.status.value, [])


def expired_among(site: Site, people: Iterable[PersonRecord]) -> list[PersonRecord]:
    ending = {g.name for g in site.groups() if any(rule.last_day for rule in g.doors.values())}
    words: dict[object, str] = {}

    def word(person: PersonRecord) -> str:
        key = person.status, rules_key(person)
        if key not in words:
            words[key] = validity_of(site, person).word
        return words[key]

    with site.reading():
        dated = (p for p in people if p.last_day or p.own_rules or ending & set(p.groups))
        return [person for person in dated if word(person) == EXPIRED]


def admitted_among(site: Site, door: str, people: Iterable[PersonRecord]) -> list[PersonRecord]:
    """Those whom the door admits, now or later, once it has a new bundle."""
    access_list = access_list_of(site, door)
    now = minute_in(access_list.time_zone)
    admits = cache(lambda times: has_times_left(times, now, access_list.holidays))
    return [person for person in people if admits(access_list.times.get(person.id, ()))]


def lacks_consent(person: PersonRecord) -> bool:
    """Whether someone's eyes are in use with no consent on record."""
    return person.status == PersonStatus.ACTIVE and bool(person.eyes) and not person.consent_on


def has_times_left(schedules: Sequence[Schedule], now: int, holidays: Sequence[date] = ()) -> bool:
    endless = any(not schedule.last_day for schedule in schedules)
    return endless or bool(beyond(stretches(schedules, holidays), (), now))


def minute_in(time_zone: str | None) -> int:
    """The present minute on a door's wall clock, or on this computer's."""
    return minute_of(
        datetime.fromtimestamp(time.time(), ZoneInfo(time_zone) if time_zone else None)
    )
