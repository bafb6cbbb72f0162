"""The people that a list shows, for a search and its filters."""

from enum import StrEnum

from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.search import search_people
from edge_iris.site.site import Site
from edge_iris.site.standing import admitted_among, expired_among, lacks_consent


class StatusFilter(StrEnum):
    """The expired and those with no consent are among the active."""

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
