"""Whether a door admits someone at a given time, and why, by the door's own code for rules.

The present and the future go by the site's rules. The past goes by the bundles that the door held
or may have held, since the rules may have changed since.
"""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

from edge_iris.protocol.rules import Denial, Rules, Schedule
from edge_iris.site.access.closures import described
from edge_iris.site.access.rules import DoorRules, why_no_door
from edge_iris.site.access.schedules import describe, is_empty, parse_moment
from edge_iris.site.access.who_may_pass import AccessList, access_list_of
from edge_iris.site.doors import holdings, timeline
from edge_iris.site.doors.clocks import has_time_limits, untrusted_clock_warning
from edge_iris.site.doors.modes import locked_down_at_door, modes_of
from edge_iris.site.records import DoorRecord, PersonRecord
from edge_iris.site.site import Site, Who
from edge_iris.text.lists import counted, listed

_UNKNOWN = "may have had a bundle that this site has no record of, and that could admit anyone."


@dataclass(frozen=True, slots=True)
class AccessVerdict:
    """`certain` is False if the door's bundle, as far as the site knows, may say otherwise."""

    admitted: bool
    reason: str
    certain: bool
    at: datetime
    answer: str  # One sentence that says yes or no.


@dataclass(frozen=True, slots=True)
class Admitted:
    """`certain` has the id of each person admitted, and is False if they only may have been."""

    at: datetime
    past: bool
    certain: dict[int, bool]
    notes: list[str]

    def word(self, person: int) -> str:
        if self.past:
            return "yes" if self.certain[person] else "possibly"
        return "yes" if self.certain[person] else "once the door has its bundle"


@dataclass(slots=True)
class _Bundles:
    """What the bundles that a door may hold say of some people at one moment."""

    count: int = 0
    admitting: Counter[int] = field(default_factory=Counter)
    denials: dict[int, Denial] = field(default_factory=dict)
    exact: bool = True
    none: bool = False  # It may have had no bundle.
    unknown: bool = False

    def all_admit(self, person: int) -> bool:
        sure = self.exact and not (self.none or self.unknown)
        return sure and self.admitting[person] == self.count


def verdict_on(site: Site, who: Who, door_name: str, at: str = "") -> AccessVerdict:
    """`at` is a time on the door's clock, as it was typed. If it is empty, it means now."""
    with site.reading():
        person, door = site.person(who), site.door(door_name)
        moment, past = _moment(door, at)
        held = _ask_bundles(site, door, moment, [person.id])
        may_admit, must_admit = bool(held.admitting[person.id]), held.all_admit(person.id)
        if past:
            admitted, reason = may_admit, _past_reason(held, person.id)
        else:
            denial = _denials_by_rules(site, door, moment, [person.id])[person.id]
            admitted, reason = denial is None, _reason(site, door, person, denial, moment)
            reason += _about_the_bundle(admitted, may_admit, must_admit, held)
            doubted = door.clock_trusted is False and has_time_limits(site, door.name, [person.id])
            if admitted and doubted:
                reason, must_admit = f"{reason} {untrusted_clock_warning([door.name])}", False
        if held.unknown:
            reason += f" The door {_UNKNOWN}"
        certain = must_admit if admitted else not (may_admit or held.unknown)
        if past:
            verb = "admitted" if must_admit else "did not admit" if certain else "may have admitted"
        else:
            verb = "admits" if admitted else "does not admit"
        answer = f'"{door.name}" {verb} {site.label(person)} {on_the_clock(moment)}.'
        return AccessVerdict(admitted, reason, certain, moment, answer)


def admitted_at(site: Site, door_name: str, at: str = "") -> Admitted:
    with site.reading():
        door = site.door(door_name)
        moment, past = _moment(door, at)
        held, notes = _ask_bundles(site, door, moment), []
        present = {person.id for person in site.people()}
        if past:
            admitted = held.admitting.keys() & present
            if erased := len(held.admitting) - len(admitted):
                notes.append(f"It may also have admitted {counted(erased, 'person')} erased since.")
            if not (held.count or held.unknown):
                notes.append("The door had no bundle yet.")
        else:
            denials = _denials_by_rules(site, door, moment, present)
            admitted = {number for number, denial in denials.items() if denial is None}
            if others := sorted(held.admitting.keys() - admitted):
                people = map(site.find_person, others)
                names = [site.label(each) if each else "an erased person" for each in people]
                notes.append(f"Until it has a new bundle, it may also admit: {listed(names)}.")
        if door.clock_trusted is False and has_time_limits(site, door.name):
            notes.append(untrusted_clock_warning([door.name]))
        if held.unknown:
            notes.append(f"The door {_UNKNOWN}")
        return Admitted(moment, past, {n: held.all_admit(n) for n in admitted}, notes)


def on_the_clock(moment: datetime) -> str:
    return f"on {moment:%a %Y-%m-%d} at {moment:%H:%M} ({moment.tzinfo} time)"


def _moment(door: DoorRecord, typed: str) -> tuple[datetime, bool]:
    """Also whether it is past. The minute that is running is not."""
    now = datetime.fromtimestamp(time.time(), ZoneInfo(door.time_zone))
    moment = parse_moment(typed, now)
    past = moment.timestamp() + (1 if moment.second else 60) <= now.timestamp()
    return moment, past


def _denials(
    door: DoorRecord, access_list: AccessList, moment: datetime, people: Collection[int]
) -> dict[int, Denial | None]:
    """What a door with this list says to each of these people, once it has recognised them."""
    modes, holidays = modes_of(door), set(access_list.holidays)
    # The door's last report of its clock says nothing about other times than the present.
    untrusted = door.clock_trusted is False and abs(moment.timestamp() - time.time()) < 60
    unix_time = None if untrusted else moment.timestamp()

    @cache
    def by_rules(times: tuple[Schedule, ...]) -> Denial | None:
        return Rules(access_list.time_zone, times).denial(unix_time, holidays)

    def denial(number: int) -> Denial | None:
        if number not in access_list.people:
            return Denial.NOT_ALLOWED
        if access_list.lockdown:
            return Denial.LOCKDOWN
        lacks_card = modes and modes.reader and access_list.people[number].card is None
        return by_rules(access_list.times[number]) or (Denial.NO_CARD if lacks_card else None)

    return {number: denial(number) for number in people}


def _denials_by_rules(
    site: Site, door: DoorRecord, moment: datetime, people: Collection[int]
) -> dict[int, Denial | None]:
    denials = _denials(door, access_list_of(site, door.name), moment, people)
    if locked_down_at_door(site, door):
        return {number: denial or Denial.LOCKDOWN for number, denial in denials.items()}
    return denials


def _ask_bundles(
    site: Site, door: DoorRecord, moment: datetime, people: Collection[int] | None = None
) -> _Bundles:
    """For the future, the bundles are those that the door may hold now."""
    now = time.time()
    serials = timeline.bundles_at(site, door, min(moment.timestamp(), now))
    found = _Bundles(none=timeline.NO_BUNDLE in serials)
    serials.discard(timeline.NO_BUNDLE)
    for serial, access_list, exact in holdings.exported_lists(site, door, set(serials)):
        serials.remove(serial)
        found.count, found.exact = found.count + 1, found.exact and exact
        for number, denial in _denials(
            door, access_list, moment, people or access_list.people
        ).items():
            if denial is None:
                found.admitting[number] += 1
            else:
                found.denials.setdefault(number, denial)
    if not found.exact:
        for person in site.people():
            if person.added_on > moment.date() and found.admitting.pop(person.id, 0):
                found.denials[person.id] = Denial.NOT_ALLOWED
    # After a restore, the site knows nothing of what was exported since the backup.
    since_backup = door.unheard_since is not None and moment.timestamp() > (door.exported_at or 0)
    found.unknown = since_backup or any(serial > door.unlisted_through for serial in serials)
    return found


def _past_reason(held: _Bundles, person: int) -> str:
    if held.all_admit(person):
        return "The bundle that the door held then admitted them."
    if held.admitting[person]:
        return (
            "A bundle that the door may have held then admitted them. "
            "The site cannot tell for certain what the door held."
        )
    if not held.count:
        return "This site had exported no bundle for the door yet."
    denial = held.denials[person]
    said = "they were not in it" if denial == Denial.NOT_ALLOWED else denial
    if held.count == 1:
        return f"The bundle that the door held then did not admit them: {said}."
    return f"No bundle that the door may have held then admitted them. In the latest: {said}."


def _reason(
    site: Site, door: DoorRecord, person: PersonRecord, denial: Denial | None, moment: datetime
) -> str:
    name, door_rules = site.label(person), DoorRules(site, door)
    rule, access = door_rules.rule(person), door_rules.access(person)
    if excluded := why_no_door(person):
        return f"{name} {excluded}."
    if door.name in person.barred:
        return f'{name} is barred from "{door.name}".'
    if rule is None or access is None:
        return f'No rule allows {name} through "{door.name}".'
    times = " or ".join(map(describe, rule.schedules))
    rules = f"The rule is: {times}, through: {rule.through}."
    if person.dates.time_limited:
        rules += f" Their dates are: {describe(person.dates)}."
    match denial:
        case None:
            return rules
        case Denial.LOCKDOWN:
            where = "" if site.settings.locks(door) else ", which was set at the door"
            return f'"{door.name}" is in lockdown{where}.'
        case Denial.HOLIDAY:
            day = moment.date()
            holiday = next(h for h in site.settings.holiday_list if h.first <= day <= h.last)
            return f"Weekly hours admit nobody on the holiday {described(holiday)}. {rules}"
        case _ if all(map(is_empty, access.schedules)):
            return f"Their dates and their rule do not overlap. {rules}"
        case _:
            return f"{denial.capitalize()}. {rules}"


def _about_the_bundle(admitted: bool, may_admit: bool, must_admit: bool, held: _Bundles) -> str:
    if not admitted:
        return " But until the door has a new bundle, it may still admit them." * may_admit
    if not may_admit:
        return " The door needs a new bundle first."
    sure = must_admit or not held.exact or held.unknown
    return "" if sure else " The door has yet to confirm the bundle that says so."
