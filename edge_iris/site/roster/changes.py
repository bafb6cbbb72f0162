"""What a roster would change, and changing it all or not at all.

A preview is an import that is undone, so the two cannot disagree.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from msgspec import msgpack

from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.gains_and_losses import compare_doors
from edge_iris.site.access.own_rules import ONLY_THROUGH_GROUPS
from edge_iris.site.access.rule_summary import after_leaving, is_wider
from edge_iris.site.access.rules import Access, DoorRules, rules_of_doors
from edge_iris.site.access.schedules import describe, describe_own_rule
from edge_iris.site.access.who_may_pass import who_may_pass
from edge_iris.site.changes.wording import sentences
from edge_iris.site.doors.card_numbers import set_card
from edge_iris.site.people import editing
from edge_iris.site.people.left_in import forget_left_in
from edge_iris.site.people.tombstones import was_erased
from edge_iris.site.records import OwnRule, PersonRecord, PersonStatus
from edge_iris.site.roster.entries import Problems, Roster
from edge_iris.site.roster.leavers import naming
from edge_iris.site.roster.matching import Subject, match_people
from edge_iris.site.roster.meanings import remember
from edge_iris.site.roster.merge import merge_person
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.roster.unmatched import check_doubles, check_new_rows, missing_staff
from edge_iris.site.site import Progress, Site
from edge_iris.text.lists import listed


@dataclass(frozen=True, slots=True)
class Detail:
    """An empty `before` or `after` means none: no group, no date, no way through the door."""

    what: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class PersonChange:
    """`gains`: they could enter where or when they cannot today, once they have an eye."""

    name: str
    new: bool
    differences: list[Detail]
    staff_number: str | None
    gains: bool

    @property
    def label(self) -> str:
        return f"{self.name} ({self.staff_number})" if self.staff_number else self.name


@dataclass(frozen=True, slots=True)
class Preview:
    """`absent` counts the site's people whom the roster does not name. They are left alone.

    `ends_a_warning` is set if it shows that someone whom a failed import named has not left.
    """

    changes: list[PersonChange]
    unchanged: int
    absent: int
    notes: list[str]
    gains: list[str]
    losses: list[str]
    ends_a_warning: bool = False

    @property
    def added(self) -> int:
        return sum(change.new for change in self.changes)

    @property
    def changed(self) -> int:
        return len(self.changes) - self.added

    @property
    def token(self) -> str:
        """Names these very changes, for `import_roster`."""
        return hashlib.sha256(msgpack.encode(self.changes)).hexdigest()


class StalePreviewError(RosterError):
    """The import would no longer do what its preview showed."""


class _Undo(Exception):
    """Rolls a preview's transaction back."""


def preview_roster(site: Site, roster: Roster, progress: Progress | None = None) -> Preview:
    with suppress(_Undo), site.transaction():
        preview = _merge(site, roster, progress)
        raise _Undo
    return preview


def import_roster(
    site: Site, roster: Roster, token: str, progress: Progress | None = None
) -> Preview:
    """Make the changes of the preview that `token` names, and refuse to make any others."""
    with site.transaction():
        done = _merge(site, roster, progress)
        if done.token != token:
            raise StalePreviewError(
                "The site has changed since the preview, so nothing was imported. "
                "Look at the preview again."
            )
        remember(site, roster.meanings)
        if done.changes:
            site.note(f"imported a roster: {done.added:,} added, {done.changed:,} changed")
        return done


def _merge(site: Site, roster: Roster, progress: Progress | None) -> Preview:
    problems = Problems()
    with naming(roster.leavers):
        subjects = match_people(site, roster.people, problems)
        named = {subject.person.id for subject in subjects if subject.person}
        absent = [person for person in site.people() if person.id not in named]
        missing = []
        if roster.complete:
            problems.refuse()  # Whoever such a row is about must not count as missing.
            missing = missing_staff(site, absent, roster.suspend_up_to)
        lookalikes = list(check_new_rows(site, subjects, absent, problems))
        check_doubles(site, subjects, absent, problems)
        preview = _apply(site, subjects, missing, problems, progress)
    notes = [*roster.notes, *preview.notes, *lookalikes]
    if staying := forget_left_in(site, named if roster.tells_who_left else ()):
        names = listed([site.label(person) for person in staying])
        notes.append(f"A failed import named these as leavers, but this file does not: {names}.")
    left_alone = len(absent) - len(missing)
    return replace(preview, absent=left_alone, notes=notes, ends_a_warning=bool(staying))


def _apply(
    site: Site,
    subjects: Sequence[Subject],
    missing: Sequence[PersonRecord],
    problems: Problems,
    progress: Progress | None,
) -> Preview:
    notes = []
    old_groups = {group.name for group in site.groups()}
    passing = who_may_pass(site)
    all_rules = rules_of_doors(site)  # A roster changes no door and no group's rules.
    uncarded, merged = [], []
    for done, subject in enumerate(subjects, 1):
        line = subject.lines[0]
        with problems.in_row(line.row):
            if not line.name:
                continue
            if subject.person is None and was_erased(site, line.name, line.staff_number):
                notes.append(f"{line.name} was erased, and is not added again.")
                continue
            person = subject.person or editing.add_person(site, line.name, line.staff_number)
            outcome = merge_person(site, person, subject.lines, subject.stamp)
            notes += outcome.notes
            uncarded.append((subject, person.id, outcome.card))
        if progress:
            progress(done, len(subjects))
    for subject, person_id, card in uncarded:
        with problems.in_row(subject.lines[0].row):
            merged.append((subject.person, set_card(site, person_id, card)))
    problems.refuse()

    merged += [(person, editing.suspend(site, person.id)) for person in missing]
    if missing:
        names = listed([site.label(person) for person in missing])
        notes.append(f"These are missing from the complete roster, and are suspended: {names}.")
    for group in site.groups():
        left = [
            old.id for old, new in merged if old and group.name in {*old.groups} - {*new.groups}
        ]
        notes += (caveat.text for caveat in after_leaving(site, left, group.doors))
    if new_groups := [group.name for group in site.groups() if group.name not in old_groups]:
        notes.append(f"New groups, with no doors yet: {', '.join(new_groups)}.")
    found = compare_doors(passing, who_may_pass(site))
    gainers = {gain.person_id for gain in found.gains}
    gainers |= {new.id for old, new in merged if not new.eyes and _widens(old, new, all_rules)}
    changes = [
        PersonChange(new.name, old is None, details, new.staff_number, new.id in gainers)
        for old, new in merged
        if new != old and ((details := _details(old, new, all_rules)) or old is None)
    ]
    changes.sort(key=lambda change: (not change.gains, change.new))
    gains, losses = sentences(site, found.gains, "gain"), sentences(site, found.losses, "lose")
    return Preview(changes, len(merged) - len(changes), 0, notes, gains, losses)


def _widens(old: PersonRecord | None, new: PersonRecord, all_rules: list[DoorRules]) -> bool:
    """By the rules alone, so also for someone whose eyes have yet to be enrolled."""
    if old is None or new.status != PersonStatus.ACTIVE:
        return False
    return any(is_wider(each, each.access(new), each.access(old)) for each in all_rules)


def _details(
    old: PersonRecord | None, new: PersonRecord, all_rules: list[DoorRules]
) -> list[Detail]:
    after = _facts(new, all_rules)
    given = {"Name": new.name, "Staff number": new.staff_number or "", "Status": "active"}
    before = _facts(old, all_rules) if old else given
    return [
        Detail(what, before.get(what, "") if old else "", after.get(what, ""))
        for what in after | before
        if before.get(what, "") != after.get(what, "")
    ]


def _facts(person: PersonRecord, all_rules: list[DoorRules]) -> dict[str, str]:
    """A door is given by its times. An own rule is given too where those do not show it."""
    facts = {
        "Name": person.name,
        "Staff number": person.staff_number or "",
        "Status": person.status.value,
        "Groups": ", ".join(person.groups),
        "Card number": str(person.card or ""),
        "Consent": str(person.consent_on or ""),
        "Valid": describe(person.dates) if person.dates.time_limited else "",
        "Barred from": ", ".join(sorted(person.barred)),
    }
    for door_rules in all_rules:
        door, access = door_rules.door.name, door_rules.access(person)
        own = person.own_rules.get(door)
        if access:
            when, through = " or ".join(map(describe, access.schedules)), access.through
            if own and not own.through_groups and _cut_short(own.schedule, access):
                through += f": {describe(own.schedule)}"
            facts[f'Door "{door}"'] = f"{when} ({through})"
        if own and not _goes_without_saying(own, access, door_rules):
            facts[f'Own rule for "{door}"'] = describe_own_rule(own)
    return facts


def _cut_short(rule: Schedule, access: Access) -> bool:
    return bool(rule.first_day or rule.last_day) and access.schedules != (rule,)


def _goes_without_saying(own: OwnRule, access: Access | None, door_rules: DoorRules) -> bool:
    if own.through_groups:
        return own == ONLY_THROUGH_GROUPS and bool(access or not door_rules.door.everyone)
    return bool(access)
