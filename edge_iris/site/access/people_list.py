"""The people that a list shows, for a search and its filters, and their totals."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from edge_iris.site.access.rules import Access, DoorRules
from edge_iris.site.access.validity import admitted_among, expired_among, lacks_consent
from edge_iris.site.access.who_may_pass import access_list_of
from edge_iris.site.people.search import search_people
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site


class StatusFilter(StrEnum):
    """Those who are expired or have no consent also count as active."""

    ACTIVE = "active"
    SUSPENDED = "suspended"
    REVOKED = "revoked"
    EXPIRED = "expired"
    NO_CONSENT = "no-consent"


def list_people(
    site: Site,
    text: str = "",
    *,
    group: str | None = None,
    status: StatusFilter | None = None,
    door: str | None = None,
) -> list[PersonRecord]:
    with site.reading():
        match status:
            case StatusFilter.EXPIRED:
                found = expired_among(site, search_people(site, text, group=group))
            case StatusFilter.NO_CONSENT:
                found = list(filter(lacks_consent, search_people(site, text, group=group)))
            case _:
                wanted = PersonStatus(status) if status else None
                found = search_people(site, text, group=group, status=wanted)
        return admitted_among(site, door, found) if door else found


def on_access_list(site: Site, door: str) -> list[tuple[PersonRecord, Access]]:
    """The people in a door's next bundle, each with the rule that puts them there."""
    with site.reading():
        listed, door_rules = access_list_of(site, door).people, DoorRules(site, site.door(door))
        people = (person for person in site.people() if person.id in listed)
        return [(person, access) for person in people if (access := door_rules.access(person))]


@dataclass(frozen=True, slots=True)
class Tally:
    """All but `by_status` are about active people. `failing` have an eye that no longer passes."""

    by_status: Counter[PersonStatus]
    recognisable: int
    without_consent: int
    failing: list[PersonRecord]

    @property
    def without_eye(self) -> int:
        return self.by_status[PersonStatus.ACTIVE] - self.recognisable


def tally_people(site: Site) -> Tally:
    return site.derived("tally", lambda: _tally(site))


def _tally(site: Site) -> Tally:
    everybody = site.people()
    active = [person for person in everybody if person.status == PersonStatus.ACTIVE]
    return Tally(
        Counter(person.status for person in everybody),
        sum(bool(person.usable_eyes) for person in active),
        sum(map(lacks_consent, active)),
        [person for person in active if any(eye.problem for eye in person.eyes)],
    )
