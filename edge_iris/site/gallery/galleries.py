"""The one way from stored eyes to a gallery, which is tightened as the whole site requires."""

import hashlib
import time
from collections.abc import Sequence

import numpy as np
from msgspec import msgpack

from edge_iris.errors import EdgeIrisError
from edge_iris.site.gallery.eyes import fused_templates, stale_eyes
from edge_iris.site.gallery.tightened import StrangersCheck, TightenedEyes, last_check, save_check
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import OvertakenError, Progress, Site
from edge_iris.vision.encoding.template import EYE_RECORD, EyeRecords
from edge_iris.vision.matching.tightening import Tightening, tightened, tightenings
from edge_iris.vision.search import Gallery

_PEOPLE_AT_ONCE = 100
_PAUSE_SECONDS = 0.0002  # Lets another thread take the site, whose lock keeps no queue.


def gallery_of(site: Site, people: Sequence[PersonRecord]) -> Gallery:
    """A gallery of these people's usable eyes, in order. Call it inside a transaction."""
    return Gallery(tightened_records(site, people, check_strangers(site)))


def tightened_records(
    site: Site,
    people: Sequence[PersonRecord],
    check: StrangersCheck,
    progress: Progress | None = None,
) -> EyeRecords:
    """Outside a transaction, it raises OvertakenError if their eyes change meanwhile."""
    origins = _origins(people)
    needed = [
        Tightening(np.flatnonzero(np.isin(origins, list(group.origins))), group.kept, group.factor)
        for group in check.groups
    ]
    return tightened(_records(site, people, progress), needed)


def check_strangers(site: Site) -> StrangersCheck:
    """Compares the site's eyes with each other again if any has changed, revoked ones included."""
    return site.with_retry(lambda: _check(site))


def current_check(site: Site) -> StrangersCheck:
    """The last check. Raises OvertakenError if any eye has changed since."""
    with site.reading():
        if (check := last_check(site)).basis != _evidence(site)[1]:
            raise OvertakenError
        return check


def _check(site: Site) -> StrangersCheck:
    with site.reading():
        if stale_eyes(site):
            raise EdgeIrisError(
                "Another version of Edge Iris is using this site. Close it, and retry."
            )
        (people, basis), last = _evidence(site), last_check(site)
    if basis == last.basis:
        return last
    origins = _origins(people)
    found = tuple(
        TightenedEyes(frozenset(origins[n] for n in each.eyes), each.kept, each.factor)
        for each in tightenings(_records(site, people))
    )
    check = StrangersCheck(basis, found + _left_behind(last, found, set(origins)))
    with site.transaction():
        if (_evidence(site)[1], last_check(site)) != (basis, last):
            raise OvertakenError
        save_check(site, check)
    return check


def _evidence(site: Site) -> tuple[list[PersonRecord], bytes]:
    """Everybody with an eye, and a checksum that changes whenever one of their templates does."""

    def work_out() -> tuple[list[PersonRecord], bytes]:
        entries = sorted(filter(None, site.of_each_person(_with_eyes)), key=lambda entry: entry[0])
        templates = [number for _, numbers, _ in entries for number in numbers]
        return [person for *_, person in entries], hashlib.sha256(
            msgpack.encode(templates)
        ).digest()

    return site.derived("evidence", work_out)


def _left_behind(
    last: StrangersCheck, found: tuple[TightenedEyes, ...], present: set[int]
) -> tuple[TightenedEyes, ...]:
    """The earlier tightenings that this check did not find again, for the eyes that remain.

    An eye still has its reflection after the eyes that revealed it are deleted or outnumbered.
    """
    unexplained = present.difference(*(group.origins for group in found))
    return tuple(
        TightenedEyes(group.origins - (present - unexplained), group.kept, group.factor)
        for group in last.groups
        if group.origins & unexplained
    )


def _with_eyes(person: PersonRecord) -> tuple[int, list[int], PersonRecord] | None:
    """Their latest eye's origin, which gives the order of enrolment, and their templates' ids."""
    eyes = person.usable_eyes
    return (max(eye.origin for eye in eyes), [eye.id for eye in eyes], person) if eyes else None


def _origins(people: Sequence[PersonRecord]) -> list[int]:
    return [eye.origin for person in people for eye in person.usable_eyes]


def _records(
    site: Site, people: Sequence[PersonRecord], progress: Progress | None = None
) -> EyeRecords:
    data = bytearray()
    for first in range(0, len(people), _PEOPLE_AT_ONCE):
        some = people[first : first + _PEOPLE_AT_ONCE]
        with site.reading():
            now = site.people_by_id()
            if any(each.id not in now or now[each.id].eyes != each.eyes for each in some):
                raise OvertakenError
            data += b"".join(fused_templates(site, *some))
        if progress:
            progress(first + len(some), len(people))
        time.sleep(_PAUSE_SECONDS)
    return np.frombuffer(data, EYE_RECORD)
