"""Reading the history of changes that every operation adds to."""

from dataclasses import dataclass

from edge_iris.site.site import Site, Who
from edge_iris.site.store import history as rows


@dataclass(frozen=True, slots=True)
class Change:
    time: float
    text: str
    person_id: int | None
    person: str | None


def history(
    site: Site,
    *,
    person: Who | None = None,
    limit: int | None = None,
    offset: int = 0,
    traffic: bool = True,
) -> tuple[list[Change], int]:
    """A page of changes, newest first, and how many there are in all."""
    with site.reading():
        whose = None if person is None else site.person(person).id
        changes = []
        for number, record in rows.newest_first(site.database, whose, limit, offset, traffic):
            when, text = site.decrypt(record, f"history {number}", tuple[float, str])
            name = site.label(site.person(number)) if number else None
            changes.append(Change(when, text, number or None, name))
        return changes, rows.count(site.database, whose, traffic)


def latest_change(site: Site, person: int | None = None) -> int:
    """Rises with every line added to the history, but for traffic, or to one person's."""
    return rows.latest(site.database, person, traffic=False)


def latest_line(site: Site) -> int:
    return rows.latest(site.database, None, traffic=True)


def note_traffic(site: Site, text: str) -> None:
    """Of a bundle, receipt or command. It decides nothing, so it outdates nobody's view."""
    site.note(text, rows.TRAFFIC)
