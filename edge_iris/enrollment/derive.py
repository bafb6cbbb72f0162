"""Deriving an eye's templates again from its stored images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.enrollment.pictures import BadPicture, GoodPicture, examine
from edge_iris.enrollment.sorting import largest_group
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.parallel import map_in_parallel
from edge_iris.site import eyes
from edge_iris.site.records import EyeRecord, ImageRecord, PersonRecord
from edge_iris.site.site import Progress, Site
from edge_iris.site.store.eyes import made_by_another
from edge_iris.vision import fingerprint
from edge_iris.vision.iris_code import distance
from edge_iris.vision.template import Template
from edge_iris.vision.threshold import threshold

_LARGEST_GALLERY = 200_000


@dataclass(frozen=True, slots=True)
class _Stored:
    person: int
    eye: EyeRecord
    files: list[tuple[ImageRecord, bytes]]


@dataclass(frozen=True, slots=True)
class _Derived:
    person: int
    eye: EyeRecord
    images: list[tuple[ImageRecord, bytes | None]]
    fused: bytes | None


def belong_together(one: Template, other: Template, opposite_sides: bool = False) -> bool:
    """A person's two eyes share lids, lashes and glints, and one chance match would cost an eye.

    So pictures that are said to be of opposite sides must match as at the strictest of doors.
    """
    return distance(one.code, other.code) <= threshold(_LARGEST_GALLERY if opposite_sides else 1)


def stale_eyes(site: Site) -> list[tuple[int, int]]:
    """(person, eye) of each template that another pipeline made."""
    return made_by_another(site.database, fingerprint.FINGERPRINT)


def refresh_templates(site: Site, progress: Progress | None = None) -> int:
    """Bring every template up to this pipeline, and say how many eyes that took.

    Each eye is saved as it is done. One that no longer passes keeps its images and gets a
    `problem`; a later pipeline tries it again.
    """
    stale = stale_eyes(site)
    for done, derived in enumerate(map_in_parallel(_derive, _load_all(site, stale), few=50), 1):
        _save(site, derived)
        if progress:
            progress(done, len(stale))
    if stale:
        with site.transaction():
            site.note(f"derived {len(stale):,} eyes again for pipeline {fingerprint.FINGERPRINT}")
    return len(stale)


def remove_image(site: Site, image: int) -> PersonRecord:
    """Delete one image and derive its eye from the rest. An eye goes with its last image."""
    with site.transaction():
        person, eye = eyes.owner_of(site, image)
        eyes.delete_images(site, [image])
        stored = _load(site, person.id, eye)
        if stored.files:
            _save(site, _derive(stored))
            return site.save_person(site.person(person.id), f"removed an image of the {eye.label}")
        eyes.delete_eye(site, eye)
        others = tuple(other for other in person.eyes if other != eye)
        return site.save_person(replace(person, eyes=others), f"removed the {eye.label}")


def _load_all(site: Site, stale: Sequence[tuple[int, int]]) -> Iterator[_Stored]:
    for number, eye in stale:
        with site.reading():
            person = site.find_person(number)
            found = [_load(site, number, e) for e in (person.eyes if person else ()) if e.id == eye]
        yield from found


def _load(site: Site, person: int, eye: EyeRecord) -> _Stored:
    records = [image.record for image in eyes.images_of(site, person, eye)]
    return _Stored(person, eye, [(record, eyes.image_file(site, record.id)) for record in records])


def _derive(stored: _Stored) -> _Derived:
    results = [
        examine(data, record.file_name, centre=record.centre) for record, data in stored.files
    ]
    good = [(n, r.template) for n, r in enumerate(results) if isinstance(r, GoodPicture)]
    agreed = dict(
        good[n] for n in largest_group([template for _, template in good], belong_together)
    )
    images: list[tuple[ImageRecord, bytes | None]] = []
    for n, ((record, _), result) in enumerate(zip(stored.files, results, strict=True)):
        if n in agreed:
            images.append((replace(record, problem=""), agreed[n].to_bytes()))
        else:
            problem = result.reason if isinstance(result, BadPicture) else "does not match the rest"
            images.append((replace(record, problem=problem), None))
    fused = enrol_eye(list(agreed.values())).to_bytes() if agreed else None
    return _Derived(stored.person, stored.eye, images, fused)


def _save(site: Site, derived: _Derived) -> None:
    with site.transaction():
        person, eye = site.find_person(derived.person), derived.eye
        if person is None or eye not in person.eyes:
            return  # Another program has erased or derived it meanwhile.
        for record, template in derived.images:
            eyes.update_image(site, person, record, template)
        problems = sorted({record.problem for record, _ in derived.images})
        problem = "" if derived.fused else ", ".join(problems)
        eyes.store_eye(site, person.id, eye.side, derived.fused, replaces=eye, problem=problem)
        if problem and not eye.problem:
            site.note(f"the {eye.label} no longer passes: {problem}", person.id)
