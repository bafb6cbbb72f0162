"""What a roster would change, and changing it all or not at all.

A preview is an import that is undone, so the two cannot disagree.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from msgspec import msgpack

from edge_iris.bundle.names import name_key
from edge_iris.bundle.rules import Schedule
from edge_iris.site.access import DoorPolicy, policies_of
from edge_iris.site.records import PersonRecord
from edge_iris.site.roster.entries import Problems, Roster
from edge_iris.site.roster.merge import merge_person
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.schedules import describe
from edge_iris.site.site import Progress, Site


@dataclass(frozen=True, slots=True)
class Difference:
    """An empty `before` or `after` means none: no group, no date, no way through the door."""

    what: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class PersonChange:
    name: str
    new: bool
    differences: list[Difference]


@dataclass(frozen=True, slots=True)
class Preview:
    """`absent` counts the site's people whom the roster does not name. They are left alone."""

    changes: list[PersonChange]
    unchanged: int
    absent: int
    notes: list[str]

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
        if done.changes:
            site.note(f"imported a roster: {done.added:,} added, {done.changed:,} changed")
        return done


def _merge(site: Site, roster: Roster, progress: Progress | None) -> Preview:
    before = {name_key(person.name): person for person in site.people()}
    old_groups = {group.name for group in site.groups()}
    policies = policies_of(site)  # A roster changes no door and no group's rules.
    problems, notes = Problems(), list(roster.notes)
    changes, unchanged = [], 0
    for done, lines in enumerate(roster.people, 1):
        key = name_key(lines[0].name)
        old = before.pop(key, None)
        with problems.in_row(lines[0].row):
            notes += merge_person(site, lines, roster.columns)
        new = site.find_person(key)
        if new and new != old:
            changes.append(PersonChange(new.name, old is None, _differences(old, new, policies)))
        elif new:
            unchanged += 1
        if progress:
            progress(done, len(roster.people))
    problems.refuse()
    notes += _lookalikes([change.name for change in changes if change.new], before.values())
    if new_groups := [group.name for group in site.groups() if group.name not in old_groups]:
        notes.append(f"New groups, with no doors yet: {', '.join(new_groups)}.")
    changes.sort(key=lambda change: change.new)  # Changes to those who can enter matter most.
    return Preview(changes, unchanged, len(before), notes)


def _lookalikes(added: list[str], absent: Iterable[PersonRecord]) -> Iterator[str]:
    """A row that misses its person adds another, and leaves the first one's access as it was."""
    known = {_outline(name): p.name for p in absent for name in (*p.former_names, p.name)}
    for name in added:
        if other := known.get(_outline(name)):
            yield f'"{name}" is added as a new person. If this is "{other}", use that spelling.'


def _outline(name: str) -> str:
    """The same for spellings that differ in accents, punctuation or the order of their words."""
    letters = re.sub(r"[^\w\s,-]", "", unicodedata.normalize("NFKD", name.casefold()))
    return " ".join(sorted(re.findall(r"\w+", letters)))


def _differences(
    old: PersonRecord | None, new: PersonRecord, policies: list[DoorPolicy]
) -> list[Difference]:
    before = _facts(old, policies) if old else {"Status": "active"}
    after = _facts(new, policies)
    return [
        Difference(what, before.get(what, "") if old else "", after.get(what, ""))
        for what in after | before
        if before.get(what, "") != after.get(what, "")
    ]


def _facts(person: PersonRecord, policies: list[DoorPolicy]) -> dict[str, str]:
    """Doors are given by their effect: dropping someone's own rule can let a wider one apply."""
    dates = Schedule(person.first_day, person.last_day)
    facts = {
        "Status": person.status.value,
        "Groups": ", ".join(person.groups),
        "Consent": str(person.consent_on or ""),
        "Valid": describe(dates) if dates.time_limited else "",
        "Barred from": ", ".join(person.barred),
    }
    for policy in policies:
        if access := policy.access(person):
            when = " or ".join(map(describe, access.schedules))
            facts[f'Door "{access.door}"'] = f"{when} ({access.through})"
    return facts
