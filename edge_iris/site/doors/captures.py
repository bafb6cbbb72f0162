"""Which captures the site has dealt with: enrolled, discarded, or refused for good.

A door keeps each of its captures until a bundle says that the site has dealt with it.
"""

from dataclasses import dataclass

from edge_iris.site.site import Site
from edge_iris.site.store import captures as rows


@dataclass(frozen=True, slots=True)
class DealtWith:
    """`person` is the id of the capture's owner, who may have been renamed or erased since."""

    door: int
    person: int | None = None
    discarded: bool = False


def dealt_with(site: Site, capture: bytes) -> DealtWith | None:
    row = rows.get(site.database, capture)
    return DealtWith(row[0], row[1], bool(row[2])) if row else None


def dealt_with_at(site: Site, door: int) -> list[bytes]:
    """The ids of the captures that the door with this id may delete, in order."""
    return sorted(rows.of_door(site.database, door))


def record_capture(site: Site, capture: bytes, how: DealtWith) -> None:
    with site.transaction():
        if dealt_with(site, capture) != how:
            rows.put(site.database, capture, how.door, how.person, how.discarded)
