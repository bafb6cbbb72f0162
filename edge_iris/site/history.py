"""Reading the history of changes that every operation adds to."""

from dataclasses import dataclass

from edge_iris.site.site import Site, Who

MAX_ROW = 2**62  # Keeps a page number typed by hand inside SQLite's integers.


@dataclass(frozen=True, slots=True)
class Change:
    time: float
    text: str
    person_id: int | None
    person: str | None


def history(
    site: Site, *, person: Who | None = None, limit: int | None = None, offset: int = 0
) -> tuple[list[Change], int]:
    """A page of changes, newest first, and how many there are in all."""
    with site.reading():
        where, values = (
            ("", []) if person is None else ("WHERE person = ?", [site.person(person).id])
        )
        total = site.database.value(f"SELECT count(*) FROM history {where}", *values)
        rows = site.database.rows(
            f"SELECT person, record FROM history {where} ORDER BY id DESC LIMIT ? OFFSET ?",
            *values,
            *page(limit, offset),
        )
        changes = []
        for number, record in rows:
            when, text = site.decrypt(record, f"history {number}", tuple[float, str])
            changes.append(Change(when, text, number, site.person(number).name if number else None))
        return changes, total


def page(limit: int | None, offset: int) -> tuple[int, int]:
    """The values for SQL's LIMIT and OFFSET."""
    return MAX_ROW if limit is None else min(limit, MAX_ROW), min(offset, MAX_ROW)
