"""The one way from stored eyes to a gallery, which is tightened as the whole site requires."""

import hashlib
from collections.abc import Sequence

import numpy as np
from msgspec import msgpack

from edge_iris.enrollment.derive import stale_eyes
from edge_iris.errors import EdgeIrisError
from edge_iris.site.eyes import fused_templates
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Progress, Site
from edge_iris.site.tightened import StrangersCheck, TightenedEyes, last_check, save_check
from edge_iris.vision.search import Gallery
from edge_iris.vision.template import EYE_RECORD, EyeRecords
from edge_iris.vision.tightening import Tightening, tightened, tightenings


def gallery_of(
    site: Site, people: Sequence[PersonRecord], progress: Progress | None = None
) -> Gallery:
    """Their usable eyes, in order. Call it inside a transaction."""
    check, origins = check_strangers(site), _origins(people)
    needed = [
        Tightening(np.flatnonzero(np.isin(origins, list(group.origins))), group.kept, group.factor)
        for group in check.groups
    ]
    return Gallery(tightened(_records(site, people, progress), needed))


def check_strangers(site: Site) -> StrangersCheck:
    """Look at the site's pairs again if its eyes have changed. The revoked are evidence too."""
    with site.transaction():
        if stale_eyes(site):
            raise EdgeIrisError(
                "Another version of Edge Iris is using this site. Close it, and retry."
            )
        people = sorted((p for p in site.people() if p.usable_eyes), key=_latest_origin)
        templates = [eye.id for person in people for eye in person.usable_eyes]
        basis, last = hashlib.sha256(msgpack.encode(templates)).digest(), last_check(site)
        if basis == last.basis:
            return last
        origins = _origins(people)
        found = tuple(
            TightenedEyes(frozenset(origins[n] for n in each.eyes), each.kept, each.factor)
            for each in tightenings(_records(site, people))
        )
        check = StrangersCheck(basis, found + _left_behind(last, found, set(origins)))
        save_check(site, check)
        return check


def _left_behind(
    last: StrangersCheck, found: tuple[TightenedEyes, ...], present: set[int]
) -> tuple[TightenedEyes, ...]:
    """An eye keeps its reflection when the eyes that showed it up are erased or replaced."""
    unexplained = present.difference(*(group.origins for group in found))
    return tuple(
        TightenedEyes(group.origins - (present - unexplained), group.kept, group.factor)
        for group in last.groups
        if group.origins - present and group.origins & unexplained
    )


def _latest_origin(person: PersonRecord) -> int:
    return max(eye.origin for eye in person.usable_eyes)


def _origins(people: Sequence[PersonRecord]) -> list[int]:
    return [eye.origin for person in people for eye in person.usable_eyes]


def _records(
    site: Site, people: Sequence[PersonRecord], progress: Progress | None = None
) -> EyeRecords:
    data = bytearray()
    for done, person in enumerate(people, 1):
        data += b"".join(fused_templates(site, person))
        if progress:
            progress(done, len(people))
    return np.frombuffer(data, EYE_RECORD)
