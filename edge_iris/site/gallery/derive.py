"""Deriving an eye's templates again from its stored images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.enrollment.comparing import belong_together, eyes_in
from edge_iris.enrollment.pictures import BadPicture, GoodPicture, examine
from edge_iris.enrollment.sorting import largest_group
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.images.parallel import map_in_parallel
from edge_iris.site.gallery import eyes
from edge_iris.site.records import EyeRecord, ImageRecord, PersonRecord
from edge_iris.site.site import Progress, Site
from edge_iris.site.store.eyes import made_by_another
from edge_iris.vision import pipeline_version


@dataclass(frozen=True, slots=True)
class _Stored:
    person: int
    eye: EyeRecord
    files: list[tuple[ImageRecord, bytes]]
    template: bytes


@dataclass(frozen=True, slots=True)
class _Derived:
    person: int
    eye: EyeRecord
    images: list[tuple[ImageRecord, bytes | None]]
    template: bytes
    problem: str


def stale_eyes(site: Site) -> list[tuple[int, int]]:
    """(person, eye) of each template that another pipeline made."""
    return made_by_another(site.database, pipeline_version.PIPELINE_VERSION)


def refresh_templates(site: Site, progress: Progress | None = None) -> int:
    """Bring every template up to this pipeline, and say how many eyes that took.

    Each eye is saved as it is done. One that no longer passes keeps its images and gets a
    `problem`; a later pipeline tries it again. `eyes.refused_eyes` lists those.
    """
    stale = stale_eyes(site)
    for done, derived in enumerate(map_in_parallel(_derive, _load_all(site, stale), few=50), 1):
        _save(site, derived)
        if progress:
            progress(done, len(stale))
    if stale:
        with site.transaction():
            site.note(
                f"derived {len(stale):,} eyes again for pipeline "
                f"{pipeline_version.PIPELINE_VERSION}"
            )
    return len(stale)


def remove_image(site: Site, image: int) -> PersonRecord:
    """Delete one image and derive its eye from the rest. An eye goes with its last image."""
    with site.transaction():
        person, eye = eyes.owner_of(site, image)
        if len(eyes.images_of(site, person.id, eye)) == 1:
            return eyes.remove_eye(site, person.id, eye)
        eyes.remove_image(site, person, eye, image)
        # The old template holds something of the removed image, so a refused eye does not keep it.
        _save(site, _derive(_load(site, person, eye, b"")))
        return site.save_person(site.person(person.id), f"removed an image of the {eye.label}")


def _load_all(site: Site, stale: Sequence[tuple[int, int]]) -> Iterator[_Stored]:
    for number, wanted in stale:
        with site.reading():
            person = site.find_person(number)
            found = [
                _load(site, person, eye, eyes.stored_template(site, person, eye))
                for eye in (person.eyes if person else ())
                if person and eye.id == wanted
            ]
        yield from found


def _load(site: Site, person: PersonRecord, eye: EyeRecord, template: bytes) -> _Stored:
    records = [image.record for image in eyes.images_of(site, person.id, eye)]
    files = [(record, eyes.image_file(site, record.id)) for record in records]
    return _Stored(person.id, eye, files, template)


def _derive(stored: _Stored) -> _Derived:
    results = [
        examine(data, record.file_name, centre=record.centre) for record, data in stored.files
    ]
    good = [(n, r.template) for n, r in enumerate(results) if isinstance(r, GoodPicture)]
    codes = [template.code for _, template in good]
    agreed = dict(good[n] for n in largest_group(codes, belong_together))
    images: list[tuple[ImageRecord, bytes | None]] = []
    for n, ((record, _), result) in enumerate(zip(stored.files, results, strict=True)):
        if n in agreed:
            images.append((replace(record, problem=""), agreed[n].to_bytes()))
        else:
            problem = (
                result.objection.reason
                if isinstance(result, BadPicture)
                else "does not match the rest"
            )
            images.append((replace(record, problem=problem), None))
    if agreed:
        fused = enrol_eye(list(agreed.values()))
        return _Derived(stored.person, stored.eye, images, fused.to_bytes(), "")
    # No door gets a refused eye, but enrolment must still know it under any other name: by what
    # can be read of it now, and by the last template that passed.
    poor = [result.template for result in results if result.template]
    traces = ([enrol_eye(poor)] if poor else []) + eyes_in(stored.template)[-1:]
    problem = ", ".join(sorted({record.problem for record, _ in images}))
    template = b"".join(trace.to_bytes() for trace in traces)
    return _Derived(stored.person, stored.eye, images, template, problem)


def _save(site: Site, derived: _Derived) -> None:
    with site.transaction():
        person, eye = site.find_person(derived.person), derived.eye
        if person is None or eye not in person.eyes:
            return  # Another program has erased or derived it meanwhile.
        for record, template in derived.images:
            eyes.update_image(site, person, record, template)
        problem = derived.problem
        eyes.store_eye(site, person.id, eye.side, derived.template, replaces=eye, problem=problem)
        if problem and not eye.problem:
            site.note(f"the {eye.label} no longer passes: {problem}", person.id)
