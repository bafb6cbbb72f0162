"""Brings one person into line with their rows of a roster, through the site's own operations."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from msgspec.structs import replace

from edge_iris.protocol.card_number import Card
from edge_iris.protocol.names import name_key, staff_key
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import own_rules, rule_summary, rules
from edge_iris.site.access.groups import set_groups
from edge_iris.site.access.schedules import written
from edge_iris.site.access.time_sets import end_of
from edge_iris.site.doors.card_numbers import set_card
from edge_iris.site.people import editing
from edge_iris.site.records import OwnRule, PersonRecord, PersonStatus
from edge_iris.site.roster.columns import NOTHING, Column
from edge_iris.site.roster.lines import Line
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.roster.stamps import PersonTerms, stamped_hashes
from edge_iris.site.site import Site


@dataclass(frozen=True, slots=True)
class Merged:
    """`notes` say what the rows ask for in vain: an old roster must not let anyone back in.

    `card` is still to be given, once every row has given up its old one, so that two can swap.
    """

    notes: list[str]
    card: Card | None


def merge_person(site: Site, person: PersonRecord, lines: Sequence[Line], stamp: str) -> Merged:
    held, notes = PersonTerms.of(person), []
    asked = _asked(site, lines, held)
    wanted = _edits_only(site.label(person), asked, held, stamp) if stamp else asked
    if stamp and wanted.comparable() != asked.comparable():
        notes.append(
            f"{site.label(person)} has been changed since the export. Cells that were not edited "
            "leave that as it is."
        )
    if not stamp and held.end and not wanted.end and _has_ended(held.end):
        wanted = replace(wanted, end=held.end)
        notes.append(
            f"{site.label(person)}'s access has ended, on {written(held.end)}. An empty cell never "
            "lets anyone back in."
        )
    if name_key(lines[0].name) not in map(name_key, (person.name, *person.former_names)):
        editing.rename(site, person.id, lines[0].name)
    if staff_key(wanted.staff_number or "") != staff_key(held.staff_number or ""):
        editing.set_staff_number(site, person.id, wanted.staff_number)
    set_groups(site, person.id, wanted.groups)
    if (wanted.start, wanted.end) != (held.start, held.end):
        dated = own_rules.set_validity(site, person.id, wanted.start, wanted.end)
        if wanted.end and _ends(wanted.end) > _ends(held.end):
            notes += [
                f"{site.label(dated)}: {c.text}"
                for c in rule_summary.after_setting_dates(site, dated)
            ]
    notes += _postponed_in_vain(site.label(person), lines, wanted.end)
    notes += _merge_doors(site, person, held, wanted)
    notes += _merge_consent(site, person, wanted.consent)
    notes += _merge_status(site, person, wanted.status)
    _check_no_doors(site, person.id, lines)
    if wanted.card != held.card:
        set_card(site, person.id, None)
    return Merged(notes, wanted.card)


def _asked(site: Site, lines: Sequence[Line], held: PersonTerms) -> PersonTerms:
    """What the rows say. Where they have no say, the site's value stands."""

    def told(column: Column) -> bool:
        # Where an export has lost a person's first row, the other rows' empty cells say nothing.
        has_first_row = not all(line.door_only for line in lines)
        return has_first_row and all(column in line.columns for line in lines)

    def doors_in(names: Iterable[str]) -> list[str]:
        return [site.door(name).name for name in _real(names, site.settings.doors)]

    dates = Schedule.between(held.start, held.end)
    doors = {} if told(Column.DOORS) else dict(held.doors)
    allowed, general = set(), None
    for line in lines:
        named = doors_in(line.doors)
        if line.schedule.hours and not named:
            raise RosterError('Weekly hours belong to a door. Name it in a column headed "Doors".')
        only_row = len(lines) == 1 and not line.door_only
        if only_row or not (named or line.door_only):
            general = general or line
        given = Schedule(hours=line.schedule.hours) if only_row else line.schedule
        doors |= {d: _filled(given, held.doors.get(d, rules.ALWAYS), line) for d in named}
        allowed.update(named)
    if general:
        dates = _filled(general.schedule, dates, general)
    ends = (dates.last, *(line.leaving for line in lines))
    bars = doors_in(door for line in lines for door in line.barred)
    # An export lists a door in both cells if a bar lies over an own rule.
    if not lines[0].stamp and (both := allowed.intersection(bars) - held.doors.keys()):
        raise RosterError(f'{lines[0].name} is both allowed through and barred from "{min(both)}".')
    groups = _real((group for line in lines for group in line.groups), site.settings.groups)
    return PersonTerms(
        staff_number=lines[0].staff_number or held.staff_number,
        status=next((line.status for line in lines if line.status), held.status),
        consent=next((line.consent for line in lines if line.consent), held.consent),
        groups=_distinct(groups, () if told(Column.GROUPS) else held.groups),
        start=dates.first,
        end=min(filter(None, ends), key=_ends, default=None),
        doors=doors,
        bars=_distinct(bars, () if told(Column.BARRED) else held.bars),
        card=next(
            (line.card for line in lines if line.card), None if told(Column.CARD) else held.card
        ),
    )


def _ends(last: date | None) -> int:
    return end_of(Schedule.between(None, last))


def _has_ended(last: date) -> bool:
    return _ends(last) <= _ends(datetime.now())


def _postponed_in_vain(name: str, lines: Sequence[Line], end: date | None) -> Iterator[str]:
    if any(Column.UNTIL in line.columns for line in lines):
        return
    if any(line.leaving and _ends(line.leaving) > _ends(end) for line in lines):
        yield f"{name} stays valid only until {written(end)}. A leaving date never extends that."


def _real(names: Iterable[str], known: Collection[str]) -> list[str]:
    """Without words such as "none", unless the site has a door or group that is called so."""
    return [name for name in names if name.casefold() not in NOTHING or name_key(name) in known]


def _distinct(names: Iterable[str], more: Iterable[str]) -> tuple[str, ...]:
    return tuple({name_key(name): name for name in (*names, *more)}.values())


def _filled(given: Schedule, held: Schedule, line: Line) -> Schedule:
    return Schedule.between(
        (given if Column.FROM in line.columns else held).first,
        (given if Column.UNTIL in line.columns else held).last,
        (given if Column.HOURS in line.columns else held).hours,
    )


def _edits_only(name: str, asked: PersonTerms, held: PersonTerms, stamp: str) -> PersonTerms:
    asked_for, now, wanted = asked.hashes(), held.hashes(), asked
    for term, exported in stamped_hashes(stamp).items():
        if asked_for[term] == exported:
            wanted = replace(wanted, **{term: getattr(held, term)})
        elif now[term] not in (exported, asked_for[term]) and term != "status":
            # A status can only be narrowed from here, and that must never wait.
            raise RosterError(
                f"Since the export, both this row and the site have changed {name}'s "
                f"{term.replace('_', ' ')}. Export the roster again, and edit that."
            )
    return wanted


def _merge_doors(
    site: Site, person: PersonRecord, held: PersonTerms, wanted: PersonTerms
) -> Iterator[str]:
    for door in sorted({*held.doors, *held.bars, *wanted.doors, *wanted.bars}):
        schedule, barred = wanted.doors.get(door), door in wanted.bars
        (own_rules.disallow if barred else own_rules.lift_bar)(site, person.id, door)
        if schedule == held.doors.get(door):
            continue
        if schedule is None:
            dropped = own_rules.drop_rule(site, person.id, door)
            yield from (c.text for c in rule_summary.after_clearing(site, dropped, door))
            continue
        allowed = own_rules.set_rule(site, person.id, door, OwnRule(schedule))
        if barred:
            yield (
                f'{site.label(person)} stays barred from "{door}". Only taking it out of '
                f'"{Column.BARRED}" lifts that.'
            )
        elif schedule.last_day:
            yield from (
                c.text for c in rule_summary.after_allowing(site, allowed, door) if c.remedy
            )


def _check_no_doors(site: Site, person: int, lines: Sequence[Line]) -> None:
    said_none = all([name_key(door) for door in line.doors] == ["none"] for line in lines)
    if not said_none or "none" in site.settings.doors:
        return
    if site.person(person).status == PersonStatus.ACTIVE and (
        ways := rules.access_of(site, person)
    ):
        raise RosterError(
            f'"none" under Doors could mean no door at all, but {lines[0].name} would pass '
            f'"{ways[0].door}" through {ways[0].through}. Empty the cell to accept that; or name '
            f'the door under "{Column.BARRED}", or set their Status to suspended.'
        )


def _merge_consent(site: Site, person: PersonRecord, day: date | None) -> Iterator[str]:
    withdrawn, name = person.consent_withdrawn_on, site.label(person)
    if day is None or day == person.consent_on:
        return
    if withdrawn and day <= withdrawn:
        yield f"{name} has withdrawn consent since the roster's date, which is not recorded."
    else:
        editing.record_consent(site, person.id, day)


def _merge_status(site: Site, person: PersonRecord, status: PersonStatus) -> Iterator[str]:
    if status == person.status:
        return
    if status == PersonStatus.REVOKED:
        editing.revoke(site, person.id)
    elif person.status == PersonStatus.ACTIVE:
        editing.suspend(site, person.id)
    else:
        yield f"{site.label(person)} stays {person.status}. A roster never lets anyone back in."
