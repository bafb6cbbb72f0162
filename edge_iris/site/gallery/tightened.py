"""What the last check of the site's strangers' pairs found, and how to say it."""

import heapq

from msgspec import Struct

from edge_iris.site.site import Site
from edge_iris.text.lists import NAMES_SHOWN, counted, listed

_NAME = "strangers check"


class TightenedEyes(Struct, frozen=True):
    """A `vision.matching.tightening.Tightening`, with each eye known by its origin."""

    origins: frozenset[int]
    kept: bytes
    factor: float


class StrangersCheck(Struct, frozen=True):
    """`basis` is a checksum of which templates were checked."""

    basis: bytes = b""
    groups: tuple[TightenedEyes, ...] = ()

    @property
    def origins(self) -> frozenset[int]:
        return frozenset().union(*(group.origins for group in self.groups))


def last_check(site: Site) -> StrangersCheck:
    return site.derived(_NAME, lambda: site.value(_NAME, StrangersCheck) or StrangersCheck())


def save_check(site: Site, check: StrangersCheck) -> None:
    site.save_value(_NAME, check)


def tightening_warning(site: Site) -> str:
    """Empty if the site's eyes differ from each other as much as the threshold assumes."""
    return site.derived("tightening warning", lambda: _warning(site))


def _warning(site: Site) -> str:
    origins = last_check(site).origins
    people = site.people() if origins else []
    affected = [p for p in people for eye in p.usable_eyes if eye.origin in origins]
    if not affected:
        return ""
    whose = {person.id: person for person in affected}
    shown = heapq.nsmallest(NAMES_SHOWN, whose.values(), key=lambda person: person.name)
    names = listed([site.label(person) for person in shown], len(whose))
    return (
        f"The threshold is tightened for {counted(len(affected), 'eye')}, because different eyes "
        "look too alike, as when all of them reflect one window or lamp. That keeps strangers "
        f"out, but these people may be refused more often: {names}. Capture them again at "
        "a door, which removes reflections, or away from the light, and replace their images."
    )
