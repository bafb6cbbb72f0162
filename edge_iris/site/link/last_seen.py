"""When each door last answered over the link: Unix time, by the door's id."""

from edge_iris.site.site import Site
from edge_iris.site.store import values

_NAME = "last seen"


def last_seen(site: Site) -> dict[int, float]:
    with site.reading():
        stored = values.get(site.database, _NAME)
        return site.decrypt(stored, _NAME, dict[int, float]) if stored else {}


def record_seen(site: Site, seen: dict[int, float]) -> None:
    with site.transaction():
        known = last_seen(site)
        known |= {door: when for door, when in seen.items() if when > known.get(door, 0)}
        values.put(site.database, _NAME, site.encrypt(known, _NAME))
