"""Adding, finding and changing people."""

import unicodedata
from datetime import date

from msgspec.structs import replace

from edge_iris.bundle.names import clean_name, name_key
from edge_iris.errors import EdgeIrisError
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site, Who


def add_person(site: Site, name: str, *, again: bool = False) -> PersonRecord:
    """Add someone who has no eyes yet. An erased person's name needs `again`."""
    name = clean_name(name)
    with site.transaction():
        _require_free(site, name)
        if was_erased(site, name) and not again:
            raise EdgeIrisError(f'"{name}" was erased. To add them anew, ask for it with --again.')
        person = site.new_person(name)
        site.note("added", person.id)
        return person


def was_erased(site: Site, name: str) -> bool:
    """Whether `name` was an erased person's, and is nobody's now."""
    with site.reading():
        erased = site.database.value("SELECT 1 FROM erased WHERE tag = ?", site.name_tag(name))
        return bool(erased) and site.find_person(name) is None


def search_people(
    site: Site, text: str = "", *, group: str | None = None, status: PersonStatus | None = None
) -> list[PersonRecord]:
    """Those whose name or groups hold every word of `text`, case and accents aside; by name."""
    words = _searchable(text).split()
    with site.reading():
        group = site.group(group).name if group else None
        entries = site.derived("search", lambda: _search_entries(site))
    return [
        person
        for haystack, person in entries
        if (status is None or person.status == status)
        and (group is None or group in person.groups)
        and all(word in haystack for word in words)
    ]


def rename(site: Site, who: Who, name: str) -> PersonRecord:
    name = clean_name(name)
    with site.transaction():
        person = site.person(who)
        if name == person.name:
            return person
        if name_key(name) != name_key(person.name):
            _require_free(site, name)
        former = tuple(old for old in (*person.former_names, person.name) if old != name)
        changed = replace(person, name=name, former_names=former)
        return site.save_person(changed, f'renamed from "{person.name}"')


def suspend(site: Site, who: Who) -> PersonRecord:
    """Keep someone out for a while. Unlike revocation, this starts no retention period."""
    with site.transaction():
        return _set_status(
            site, _not_revoked(site.person(who)), PersonStatus.SUSPENDED, "suspended"
        )


def resume(site: Site, who: Who) -> PersonRecord:
    """End a suspension."""
    with site.transaction():
        return _set_status(site, _not_revoked(site.person(who)), PersonStatus.ACTIVE, "resumed")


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
                f"{person.name} withdrew consent on {person.consent_withdrawn_on}. "
                "Record their new consent first."
            )
        return _set_status(site, person, PersonStatus.ACTIVE, "reinstated")


def record_consent(site: Site, who: Who, day: date | None) -> PersonRecord:
    """Record the day on which someone consented. None takes back an entry made by mistake."""
    if day and day > date.today():
        raise EdgeIrisError(f"Consent cannot be dated {day}, which is in the future.")
    with site.transaction():
        person = site.person(who)
        if day == person.consent_on:
            return person
        withdrawn = person.consent_withdrawn_on
        if day and withdrawn and day < withdrawn:
            raise EdgeIrisError(f"{person.name} withdrew consent on {withdrawn}, after {day}.")
        changed = replace(person, consent_on=day, consent_withdrawn_on=None)
        return site.save_person(changed, f"consent given on {day}" if day else "consent cleared")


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
    revoked_on = date.today() if status == PersonStatus.REVOKED else None
    return site.save_person(replace(person, status=status, revoked_on=revoked_on), change)


def _not_revoked(person: PersonRecord) -> PersonRecord:
    if person.status == PersonStatus.REVOKED:
        raise EdgeIrisError(f"{person.name} is revoked. Only reinstating them undoes that.")
    return person


def _require_free(site: Site, name: str) -> None:
    if other := site.find_person(name):
        raise EdgeIrisError(f'The site already has a person called "{other.name}".')


def _search_entries(site: Site) -> list[tuple[str, PersonRecord]]:
    entries = [(_searchable("\n".join((p.name, *p.groups))), p) for p in site.people()]
    return sorted(entries, key=lambda entry: entry[0])


def _searchable(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
