"""The stored eyes: their images, each image's template, and the template fused from those."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Protocol

from msgspec import msgpack
from msgspec.structs import replace

from edge_iris.protocol.messages import Side
from edge_iris.site.people import tombstones
from edge_iris.site.records import EyeRecord, ImageRecord, PersonRecord
from edge_iris.site.site import NotFoundError, Site, Who
from edge_iris.site.store import eyes as rows
from edge_iris.vision import pipeline_version

if TYPE_CHECKING:
    from edge_iris.vision.encoding.template import Template


@dataclass(frozen=True, slots=True)
class StoredImage:
    """`template` is None for an image that the current pipeline refuses."""

    record: ImageRecord
    side: Side | None
    template: bytes | None


class Storable(Protocol):
    """What storing needs of a picture that enrolment has examined."""

    sha256: bytes
    template: "Template | None"
    centre: tuple[float, float]
    visible_light: bool

    @property
    def file_name(self) -> str: ...

    def contents(self) -> bytes: ...


def images_of(site: Site, who: Who, eye: EyeRecord | None = None) -> list[StoredImage]:
    """A person's images, or those of one of their eyes."""
    with site.reading():
        person = site.person(who)
        cipher = site.cipher_of(person.id)
        return [
            StoredImage(
                msgpack.decode(cipher.decrypt(record, f"image {n}"), type=ImageRecord),
                each.side,
                template and cipher.decrypt(template, f"template {n}"),
            )
            for each in ([eye] if eye else person.eyes)
            for n, record, template in rows.images(site.database, each.id)
        ]


def image_file(site: Site, image: int) -> bytes:
    """An image's file, byte for byte as it was enrolled."""
    with site.reading():
        person, _ = owner_of(site, image)
        data = rows.file(site.database, image)
        return site.cipher_of(person.id).decrypt(data, f"file {image}")


def owner_of(site: Site, image: int) -> tuple[PersonRecord, EyeRecord]:
    with site.reading():
        if owner := rows.owner_of(site.database, image):
            person = site.person(owner[0])
            return person, next(eye for eye in person.eyes if eye.id == owner[1])
    raise NotFoundError(f"The site has no image number {image}.")


def fused_templates(site: Site, *people: PersonRecord) -> list[bytes]:
    """The template of each usable eye, in order, as `EnrolledEye.from_bytes` reads it."""
    ciphers = site.ciphers_of([person.id for person in people])
    owners = {eye.id: person.id for person in people for eye in person.usable_eyes}
    stored = rows.templates(site.database, list(owners))
    return [ciphers[owner].decrypt(stored.get(n, b""), f"eye {n}") for n, owner in owners.items()]


def stored_template(site: Site, person: PersonRecord, eye: EyeRecord) -> bytes:
    """What is stored for the eye, even if it is refused."""
    stored = rows.templates(site.database, [eye.id]).get(eye.id)
    return site.cipher_of(person.id).decrypt(stored, f"eye {eye.id}") if stored else b""


def stale_eyes(site: Site) -> list[tuple[int, int]]:
    """The person's id and the eye's id for each template that another pipeline made."""
    return rows.made_by_another(site.database, pipeline_version.PIPELINE_VERSION)


def refused_eyes(site: Site) -> list[tuple[PersonRecord, EyeRecord]]:
    """The eyes that were usable when they were enrolled and no longer are. No door gets them."""
    return site.derived(
        "refused eyes", lambda: [(p, eye) for p in site.people() for eye in p.eyes if eye.problem]
    )


def refused_eyes_warning(site: Site) -> str | None:
    names = [
        f"{site.label(person)}'s {eye.label} ({eye.problem})" for person, eye in refused_eyes(site)
    ]
    if not names:
        return None
    return (
        f"No longer good enough, and given to no door: {'; '.join(names)}. "
        "The images are kept. Enrol new ones."
    )


def store_eye(
    site: Site,
    who: Who,
    side: Side | None,
    fused: bytes,
    new: Iterable[Storable] = (),
    *,
    replaces: EyeRecord | None = None,
    problem: str = "",
    change: str | None = None,
) -> PersonRecord:
    """Store an eye as given, unchecked. It takes over the images of the eye that it `replaces`."""
    with site.transaction():
        person, database = site.person(who), site.database
        cipher = site.cipher_of(person.id)
        number = rows.add_eye(database, person.id, pipeline_version.PIPELINE_VERSION)
        rows.set_template(database, number, cipher.encrypt(fused, f"eye {number}"))
        if replaces:
            rows.hand_over(database, replaces.id, number)
        for image in new:
            n = rows.add_image(database, number)
            record = ImageRecord(
                n, image.file_name, image.sha256, date.today(), image.centre, image.visible_light
            )
            update_image(
                site, person, record, image.template.to_bytes() if image.template else None
            )
            rows.add_file(database, n, cipher.encrypt(image.contents(), f"file {n}"))
            tombstones.unmark_file(site, image.sha256)

        stored = images_of(site, person.id, EyeRecord(number, side, 0, False))
        good = [image.record for image in stored if image.template]
        visible_light, origin = (
            any(r.visible_light for r in good),
            replaces.origin if replaces else number,
        )
        eye = EyeRecord(number, side, len(good), visible_light, problem, origin)
        eyes = sorted(
            (*(e for e in person.eyes if e != replaces), eye), key=lambda e: e.side or "~"
        )
        return site.save_person(replace(person, eyes=tuple(eyes)), change)


def update_image(
    site: Site, person: PersonRecord, record: ImageRecord, template: bytes | None
) -> None:
    cipher = site.cipher_of(person.id)
    rows.set_image(
        site.database,
        record.id,
        cipher.encrypt(msgpack.encode(record), f"image {record.id}"),
        template and cipher.encrypt(template, f"template {record.id}"),
    )


def remove_image(site: Site, person: PersonRecord, eye: EyeRecord, image: int) -> None:
    """The eye's template is left for the caller to derive again."""
    records = (stored.record for stored in images_of(site, person.id, eye))
    tombstones.mark_removed_files(site, person.id, [r.sha256 for r in records if r.id == image])
    rows.delete_images(site.database, [image])


def remove_eye(site: Site, who: Who, eye: EyeRecord) -> PersonRecord:
    with site.transaction():
        person = site.person(who)
        digests = [image.record.sha256 for image in images_of(site, person.id, eye)]
        tombstones.mark_removed_files(site, person.id, digests)
        rows.delete_eye(site.database, eye.id)
        others = tuple(other for other in person.eyes if other != eye)
        return site.save_person(replace(person, eyes=others), f"removed the {eye.label}")
