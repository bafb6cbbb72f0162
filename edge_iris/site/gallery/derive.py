"""Deriving an eye's templates again from its stored images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.errors import ImageError
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import decode_image
from edge_iris.site.gallery import eyes
from edge_iris.site.gallery.stored_eye import templates_in
from edge_iris.site.records import EyeRecord, ImageRecord, PersonRecord
from edge_iris.site.site import Progress, Site
from edge_iris.vision import pipeline_version
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.matching.same_eye import group_by_eye
from edge_iris.vision.pipeline import Reading, choose_eye, read_eyes, refusal_of
from edge_iris.vision.refusal import Refusal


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
    images: Sequence[tuple[ImageRecord, bytes | None]]
    template: bytes
    problem: str


def refresh_templates(site: Site, progress: Progress | None = None) -> int:
    """Bring every template up to this pipeline, and say how many eyes that took.

    Each eye is saved as it is done. One that is no longer usable keeps its images and gets a
    `problem`, and the next pipeline tries it again. `eyes.refused_eyes` lists those.
    """
    stale = eyes.stale_eyes(site)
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
        # The old template was fused from the removed image too, so nothing of it may be kept.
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
    readings, problems = {}, {}
    for record, data in stored.files:
        try:
            image = decode_image(data, record.file_name)
        except ImageError:
            problems[record.id] = "unreadable"
            continue
        reading = choose_eye(read_eyes(image), centre=record.centre)
        problems[record.id] = str(refusal_of(reading) or "does not match the rest")
        if reading:
            readings[record.id] = reading
    kept = {number: readings[number].template for number in _still_usable(readings)}
    images = [
        (replace(record, problem=""), kept[record.id].to_bytes())
        if record.id in kept
        else (replace(record, problem=problems[record.id]), None)
        for record, _ in stored.files
    ]
    if kept:
        return _Derived(stored.person, stored.eye, images, fuse([*kept.values()]).to_bytes(), "")
    # No door gets a refused eye, but enrolment must still recognise it under another name. So it
    # keeps a template of what can be read now, and the last template that passed.
    poor = [reading.template for reading in readings.values()]
    traces = ([fuse(poor)] if poor else []) + templates_in(stored.template)[-1:]
    template = b"".join(trace.to_bytes() for trace in traces)
    problem = ", ".join(sorted(set(problems.values())))
    return _Derived(stored.person, stored.eye, images, template, problem)


def _still_usable(readings: dict[int, Reading]) -> list[int]:
    """The ids of the images that the eye's template is fused from.

    The quality gate only predicts whether an image will match. Images that do match each other
    need no prediction, so a stricter gate never takes such an eye off the doors.
    """

    def passing(group: list[int]) -> int:
        return sum(not readings[number].refusal for number in group)

    eyes_found = [n for n, reading in readings.items() if reading.refusal is not Refusal.NO_EYE]
    groups = group_by_eye(eyes_found, lambda number: readings[number].code)
    usable = [group for group in groups if passing(group) or len(group) > 1]
    return max(usable, key=lambda group: (passing(group), len(group)), default=[])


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
