"""The leavers whom a failed import left in. The site keeps naming each until they are out."""

import math
import time
from collections.abc import Collection, Sequence
from datetime import date

from msgspec import Struct

from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.text.lists import NAMES_SHOWN, listed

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


def left_in_warning(site: Site, left_in: Sequence[LeftIn]) -> str:
    shown = [site.label(site.person(each.person)) for each in left_in[:NAMES_SHOWN]]
    names = listed(shown, len(left_in))
    return (
        "A roster that was not imported may list these as leavers, and they keep their access: "
        f"{names}. Import it once it is mended, or revoke them."
    )


def record_left_in(site: Site, last_days: dict[int, date | None]) -> None:
    with site.transaction():
        known, now = {each.person: each for each in leavers_left_in(site)}, time.time()
        for person, last_day in last_days.items():
            since = known[person].since if person in known else now
            known[person] = LeftIn(person, last_day, since)
        _save(site, list(known.values()))


def forget_left_in(site: Site, people: Collection[int]) -> list[PersonRecord]:
    """Returns those of the `people` who were being named."""
    with site.transaction():
        left_in = leavers_left_in(site)
        _save(site, [each for each in left_in if each.person not in people])
        return [site.person(each.person) for each in left_in if each.person in people]


def dismiss_left_in(site: Site, up_to: float = math.inf) -> int:
    """Someone has checked that those who are named have not left. Returns how many they were.

    A page gives the latest `since` that it showed, so that it dismisses nobody unseen.
    """
    with site.transaction():
        seen = {each.person for each in leavers_left_in(site) if each.since <= up_to}
        if count := len(forget_left_in(site, seen)):
            site.note(f"dismissed the warning about leavers whom an import left in ({count:,})")
        return count


def _stored(site: Site) -> list[LeftIn]:
    return site.value(_NAME, list[LeftIn]) or []


def _save(site: Site, left_in: list[LeftIn]) -> None:
    if left_in != _stored(site):
        site.save_value(_NAME, left_in)
