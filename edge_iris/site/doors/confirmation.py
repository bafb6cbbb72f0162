"""A restored site exports nothing until someone has confirmed who may enter."""

import hashlib
from dataclasses import dataclass

from msgspec import msgpack
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.rules import Access, policies_of
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site


@dataclass(frozen=True, slots=True)
class Entrants:
    """Who may enter where. `token` names this very list, for `confirm_restore`."""

    people: list[tuple[PersonRecord, list[Access]]]
    token: str


def needs_confirmation(site: Site) -> bool:
    return site.settings.restored_from is not None


def who_may_enter(site: Site) -> Entrants:
    return site.derived("entrants", lambda: _entrants(site))


def _entrants(site: Site) -> Entrants:
    policies = policies_of(site)
    people = [
        (person, [access for policy in policies if (access := policy.access(person))])
        for person in site.people()
        if person.status == PersonStatus.ACTIVE
    ]
    people.sort(key=lambda entry: entry[0].name.casefold())
    listed = msgpack.encode([(person.name, access) for person, access in people])
    return Entrants(people, hashlib.sha256(listed).hexdigest())


def confirm_restore(site: Site, token: str) -> None:
    """Vouch for the list that `who_may_enter` gave along with `token`."""
    with site.transaction():
        if not needs_confirmation(site):
            return
        entrants = who_may_enter(site)
        if token != entrants.token:
            raise EdgeIrisError("The list of who may enter has just changed. Look at it again.")
        site.save_settings(replace(site.settings, restored_from=None))
        site.note(f"confirmed the list of who may enter ({len(entrants.people):,} on it)")
