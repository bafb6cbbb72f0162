"""Who gains and who loses between two answers to "who may pass", from now on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cache
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.time_sets import Stretch, beyond, minute_of, moved, stretches
from edge_iris.site.access.who_may_pass import AccessList

Times = tuple[Schedule, ...]

_DAYS_OF_ZONES_COMPARED = 2 * 366


class Privilege(StrEnum):
    """What is gained or lost. An eye, waiver or card counts only for someone who may pass."""

    TIMES = "times"
    EYE = "eye"
    WAIVER = "reflex waiver"
    CARD = "card number"


class Outline(Struct, frozen=True, gc=False):
    """Times as a rule would state them, so that holidays do not cut weekly hours into pieces."""

    times: Times = ()
    on_holidays_too: bool = False


class AccessChange(Struct, frozen=True, gc=False):
    """One person's gain, or loss, at one door. `times` are exact, on the door's wall clock."""

    door: str
    person_id: int
    name: str
    what: Privilege
    times: Times = ()
    outline: Outline = Outline()


@dataclass(slots=True)
class GainsAndLosses:
    gains: list[AccessChange] = field(default_factory=list)
    losses: list[AccessChange] = field(default_factory=list)


def compare_doors(
    before: dict[int, AccessList], after: dict[int, AccessList], now: float | None = None
) -> GainsAndLosses:
    """Over every door that either answer has."""
    whole = GainsAndLosses()
    for number, door in (before | after).items():
        nobody = AccessList(door.door, door.time_zone, holidays=door.holidays)
        part = compare_door(before.get(number, nobody), after.get(number, nobody), now)
        whole.gains += part.gains
        whole.losses += part.losses
    return whole


def compare_door(before: AccessList, after: AccessList, now: float | None = None) -> GainsAndLosses:
    """A new name, or a new template of the same eye, is neither a gain nor a loss."""
    found = GainsAndLosses()
    if before == after:
        return found
    comparison = _Comparison(before, after, time.time() if now is None else now)
    compare, admits = cache(comparison.gained_and_lost), cache(comparison.admits)
    # Thousands of people share one tuple of times. Its id is much quicker to hash than it is.
    compared: dict[tuple[int, int], list[tuple[Times, Outline]]] = {}
    for number, holder in (before.people | after.people).items():
        old, new = before.times.get(number, ()), after.times.get(number, ())
        if old != new or comparison.terms_differ:
            if (pair := (id(old), id(new))) not in compared:
                compared[pair] = compare(old, new)
            for changes, (times, outline) in zip(
                (found.gains, found.losses), compared[pair], strict=True
            ):
                if times:
                    changes.append(
                        AccessChange(
                            after.door, number, holder.name, Privilege.TIMES, times, outline
                        )
                    )
        if old and new and (was := before.people[number]) != holder:
            for changes, times, has, lacks in (
                (found.gains, new, holder, was),
                (found.losses, old, was, holder),
            ):
                if set(has.eyes) - set(lacks.eyes) and admits(times):
                    changes.append(AccessChange(after.door, number, holder.name, Privilege.EYE))
                if has.reflex_waived and not lacks.reflex_waived and admits(times):
                    changes.append(AccessChange(after.door, number, holder.name, Privilege.WAIVER))
                if has.card and has.card != lacks.card and admits(times):
                    changes.append(AccessChange(after.door, number, holder.name, Privilege.CARD))
    return found


class _Comparison:
    """Compares times on the wall clock of `after`."""

    def __init__(self, before: AccessList, after: AccessList, now: float) -> None:
        self._before, self._after = before, after
        local = datetime.fromtimestamp(now, ZoneInfo(after.time_zone))
        self._since = minute_of(local)
        self._leads = _leads(local, ZoneInfo(before.time_zone))
        self.terms_differ = (
            self._leads != [0]
            or before.holidays != after.holidays
            or before.lockdown != after.lockdown
        )

    def admits(self, times: Times) -> bool:
        return any(beyond(moved(stretches(times), lead), (), self._since) for lead in self._leads)

    def gained_and_lost(self, old: Times, new: Times) -> list[tuple[Times, Outline]]:
        before, after = self._before, self._after
        exact = self._compare(old, before, new, after)
        if not after.holidays or before.holidays != after.holidays:
            return [(times, Outline(times)) for times in exact]
        plain = self._compare(old, replace(before, holidays=()), new, replace(after, holidays=()))
        return [
            (times, Outline(outline, self._exceeds(times, outline)))
            for times, outline in zip(exact, plain, strict=True)
        ]

    def _exceeds(self, times: Times, outline: Times) -> bool:
        as_a_rule = stretches(outline, self._after.holidays)
        return bool(beyond(stretches(times), as_a_rule, self._since))

    def _compare(
        self, old: Times, before: AccessList, new: Times, after: AccessList
    ) -> tuple[Times, Times]:
        was, now = _open(old, before, after), _open(new, after, before)
        gained: Times = ()
        lost: Times = ()
        for lead in self._leads:
            then = moved(was, lead) if lead else was
            gained += beyond(now, then, self._since)
            lost += beyond(then, now, self._since)
        if len(self._leads) > 1:
            return tuple(dict.fromkeys(gained)), tuple(dict.fromkeys(lost))
        return gained, lost


def _open(times: Times, side: AccessList, other: AccessList) -> Sequence[Stretch]:
    """If both sides are in lockdown, they are compared as they will be once it is lifted."""
    return () if side.lockdown and not other.lockdown else stretches(times, side.holidays)


def _leads(local: datetime, other: ZoneInfo) -> list[int]:
    """By how many minutes this clock is ahead of the other zone's, in summer and in winter."""
    if local.tzinfo == other:
        return [0]
    moments = (local + timedelta(days) for days in range(_DAYS_OF_ZONES_COMPARED))
    return sorted({minute_of(each) - minute_of(each.astimezone(other)) for each in moments})
