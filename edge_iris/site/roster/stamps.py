"""What a roster can say of one person, and the stamp by which an export remembers it.

The stamp holds a short hash of each term as it was exported. A cell that still has that hash was
not edited, so it cannot undo what has been changed at the site since.
"""

import hashlib
from datetime import date
from typing import Self

from msgspec import Struct, msgpack
from msgspec.structs import asdict

from edge_iris.protocol.card_number import Card
from edge_iris.protocol.names import name_key, staff_key
from edge_iris.protocol.rules import Schedule
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site

_HASH_LETTERS = 6
_ENCODER = msgpack.Encoder(order="deterministic")


class PersonTerms(Struct, frozen=True):
    """Stamps list these in order, so a new term goes last."""

    staff_number: str | None
    status: PersonStatus
    consent: date | None
    groups: tuple[str, ...]
    start: date | None
    end: date | None
    doors: dict[str, Schedule]
    bars: tuple[str, ...]
    card: Card | None

    @classmethod
    def of(cls, person: PersonRecord) -> Self:
        return cls(
            person.staff_number,
            person.status,
            person.consent_on,
            person.groups,
            person.dates.first,
            person.dates.last,
            standalone_rules(person),
            person.barred,
            person.card,
        )

    def comparable(self) -> dict[str, object]:
        """Equal for terms that differ only as a spreadsheet might change them."""
        return asdict(self) | {
            "staff_number": staff_key(self.staff_number or ""),
            "groups": sorted(map(name_key, self.groups)),
            "bars": sorted(self.bars),
        }

    def hashes(self) -> dict[str, str]:
        return {
            term: _letters(hashlib.sha256(_ENCODER.encode(value)).digest())
            for term, value in self.comparable().items()
        }


def standalone_rules(person: PersonRecord) -> dict[str, Schedule]:
    """The own rules that a roster can state: those that open a door with no group's help."""
    rules = person.own_rules.items()
    return {door: rule.schedule for door, rule in rules if not rule.through_groups}


def stamp_of(site: Site, person: PersonRecord) -> str:
    return f"{_signed_id(site, person.id)}-{''.join(PersonTerms.of(person).hashes().values())}"


def stamped_id(site: Site, stamp: str) -> int | None:
    """Whose stamp this is, if it is one of this site's."""
    signed = stamp.rpartition("-")[0]
    number = signed.rpartition("-")[2]
    known = number.isdecimal() and len(number) < 19 and signed == _signed_id(site, int(number))
    return int(number) if known else None


def stamped_hashes(stamp: str) -> dict[str, str]:
    letters = stamp.rpartition("-")[2]
    starts = range(0, len(letters), _HASH_LETTERS)
    hashes = (letters[start : start + _HASH_LETTERS] for start in starts)
    return dict(zip(PersonTerms.__struct_fields__, hashes, strict=False))


def _signed_id(site: Site, person: int) -> str:
    return f"{_letters(site.vault.tag('roster stamp', str(person).encode()))}-{person}"


def _letters(digest: bytes) -> str:
    return digest.hex()[:_HASH_LETTERS]
