"""Adding, finding and changing people."""

from datetime import date

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.names import clean_name, clean_staff_number, name_key
from edge_iris.site.directory import BY_ID
from edge_iris.site.people.left_in import forget_left_in
from edge_iris.site.people.tombstones import mark_came_back, was_erased
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site, Who


def add_person(
    site: Site, name: str, staff_number: str | None = None, *, again: bool = False
) -> PersonRecord:
    """Add someone who has no eyes yet. Someone who was erased needs `again`."""
    typed, name = name, clean_name(name)
    staff_number = None if staff_number is None else clean_staff_number(staff_number)
    with site.transaction():
        _require_distinct(site, None, name, staff_number)
        if (erased := was_erased(site, typed, staff_number)) and not again:
            raise EdgeIrisError(f'"{name}" was erased.', Remedy(Step.ENROL_AGAIN))
        person = site.new_person(name, staff_number)
        if erased:
            mark_came_back(site, person)
        site.note("added", person.id)
        return person


def set_staff_number(site: Site, who: Who, staff_number: str | None) -> PersonRecord:
    """Set someone's staff number, or remove it with None."""
    staff_number = None if staff_number is None else clean_staff_number(staff_number)
    with site.transaction():
        person = site.person(who)
        if staff_number == person.staff_number:
            return person
        if staff_number and not person.staff_number:  # A first number causes no new clash.
            _require_own_number(site, person.id, staff_number)
        else:
            _require_distinct(site, person.id, person.name, staff_number)
        change = f"staff number set to {staff_number}" if staff_number else "staff number removed"
        return site.save_person(replace(person, staff_number=staff_number), change)


def rename(site: Site, who: Who, name: str) -> PersonRecord:
    name = clean_name(name)
    with site.transaction():
        person = site.person(who)
        if name == person.name:
            return person
        if name_key(name) != name_key(person.name):
            _require_distinct(site, person.id, name, person.staff_number)
        former = tuple(old for old in (*person.former_names, person.name) if old != name)
        changed = replace(person, name=name, former_names=former)
        return site.save_person(changed, f'renamed from "{person.name}"')


def suspend(site: Site, who: Who) -> PersonRecord:
    """Keep someone out for a while. Unlike revocation, this starts no retention period."""
    with site.transaction():
        return _set_status(site, _not_revoked(site, who), PersonStatus.SUSPENDED, "suspended")


def resume(site: Site, who: Who) -> PersonRecord:
    """End a suspension."""
    with site.transaction():
        return _set_status(site, _not_revoked(site, who), PersonStatus.ACTIVE, "resumed")


def revoke(site: Site, who: Who) -> PersonRecord:
    """Keep someone out. Their eyes stay stored, so they cannot be enrolled under another name."""
    with site.transaction():
        return _set_status(site, site.person(who), PersonStatus.REVOKED, "revoked")


def reinstate(site: Site, who: Who) -> PersonRecord:
    """End a revocation or a suspension. The person's groups and doors apply again."""
    with site.transaction():
        person = site.person(who)
        if person.consent_withdrawn_on:
            raise EdgeIrisError(
                f"{site.label(person)} withdrew consent on {person.consent_withdrawn_on}.",
                Remedy(Step.RECORD_CONSENT, site.label(person)),
            )
        return _set_status(site, person, PersonStatus.ACTIVE, "reinstated")


def record_consent(site: Site, who: Who, day: date | None) -> PersonRecord:
    """Record the day on which someone consented.

    None takes back an entry made by mistake. If that entry had replaced a withdrawal, the
    withdrawal applies again.
    """
    if day and day > date.today():
        raise EdgeIrisError(f"Consent cannot be dated {day}, which is in the future.")
    with site.transaction():
        person = site.person(who)
        if day == person.consent_on:
            return person
        withdrawn = person.consent_withdrawn_on or person.earlier_withdrawal
        if day and withdrawn and day < withdrawn:
            raise EdgeIrisError(
                f"{site.label(person)} withdrew consent on {withdrawn}, after {day}."
            )
        if withdrawn and not day:
            person = replace(revoke(site, person.id), consent_on=None)
            changed = replace(person, consent_withdrawn_on=withdrawn, earlier_withdrawal=None)
            return site.save_person(
                changed, f"consent cleared: the withdrawal of {withdrawn} stands"
            )
        changed = replace(
            person, consent_on=day, consent_withdrawn_on=None, earlier_withdrawal=withdrawn
        )
        return site.save_person(changed, f"consent given on {day}" if day else "consent cleared")


def consent_in_words(site: Site, person: PersonRecord) -> str:
    """One sentence on what `record_consent` has recorded."""
    label = site.label(person)
    if withdrawn := person.consent_withdrawn_on:
        return f"{label}'s withdrawal of {withdrawn} stands, and they are revoked."
    if person.consent_on:
        return f"{label} consented on {person.consent_on}."
    return f"Cleared {label}'s consent."


def withdraw_consent(site: Site, who: Who) -> PersonRecord:
    """Revokes the person, and makes them due for erasure at once."""
    with site.transaction():
        person = revoke(site, who)
        if person.consent_withdrawn_on:
            return person
        changed = replace(person, consent_on=None, consent_withdrawn_on=date.today())
        return site.save_person(changed, "consent withdrawn")


def _set_status(
    site: Site, person: PersonRecord, status: PersonStatus, change: str
) -> PersonRecord:
    if person.status == status:
        return person
    if status == PersonStatus.ACTIVE:
        forget_left_in(site, [person.id])  # Otherwise an old import's warning would come back.
    revoked_on = date.today() if status == PersonStatus.REVOKED else None
    return site.save_person(replace(person, status=status, revoked_on=revoked_on), change)


def _not_revoked(site: Site, who: Who) -> PersonRecord:
    person = site.person(who)
    if person.status == PersonStatus.REVOKED:
        label = site.label(person)
        raise EdgeIrisError(f"{label} is revoked.", Remedy(Step.REINSTATE, label))
    return person


def _require_distinct(site: Site, own: int | None, name: str, staff_number: str | None) -> None:
    if BY_ID.fullmatch(name_key(name)):
        raise EdgeIrisError(f'"{name}" cannot be a name: it stands for the person with that id.')
    if staff_number:
        _require_own_number(site, own, staff_number)
    for other in site.named(name):
        if other.id != own and not (staff_number and other.staff_number):
            raise EdgeIrisError(
                f'The site already has a person called "{other.name}". '
                "Two people may share a name only if each has a staff number."
            )


def _require_own_number(site: Site, own: int | None, staff_number: str) -> None:
    if (other := site.numbered(staff_number)) and other.id != own:
        raise EdgeIrisError(f"{other.name} already has the staff number {other.staff_number}.")
