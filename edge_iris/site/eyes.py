"""The stored eyes: their images, each image's template, and the template fused from those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from msgspec import msgpack
from msgspec.structs import replace

from edge_iris.bundle.messages import Side
from edge_iris.site.history import MAX_ROW
from edge_iris.site.records import EyeRecord, ImageRecord, PersonRecord
from edge_iris.site.site import NotFoundError, Site, Who
from edge_iris.vision import fingerprint


@dataclass(frozen=True, slots=True)
class StoredImage:
    """`template` is None for an image that the current pipeline refuses."""

    record: ImageRecord
    side: Side | None
    template: bytes | None


@dataclass(frozen=True, slots=True)
class NewImage:
    file_name: str
    data: bytes
    sha256: bytes
    template: bytes
    centre: tuple[float, float]
    visible_light: bool


def images_of(site: Site, who: Who, eye: EyeRecord | None = None) -> list[StoredImage]:
    """A person's images, or those of one of their eyes."""
    with site.reading():
        person = site.person(who)
        cipher = site.cipher_of(person.id)
        sql = "SELECT id, record, template FROM images WHERE eye = ? ORDER BY id"
        return [
            StoredImage(
                msgpack.decode(cipher.decrypt(record, f"image {n}"), type=ImageRecord),
                each.side,
                template and cipher.decrypt(template, f"template {n}"),
            )
            for each in ([eye] if eye else person.eyes)
            for n, record, template in site.database.rows(sql, each.id)
        ]


def image_file(site: Site, image: int) -> bytes:
    """An image's file, byte for byte as it was enrolled."""
    with site.reading():
        person, _ = owner_of(site, image)
        data = site.database.value("SELECT data FROM files WHERE image = ?", image)
        return site.cipher_of(person.id).decrypt(data, f"file {image}")


def owner_of(site: Site, image: int) -> tuple[PersonRecord, EyeRecord]:
    with site.reading():
        sql = "SELECT person, eye FROM images JOIN eyes ON eyes.id = eye WHERE images.id = ?"
        for number, eye in site.database.rows(sql, image) if 0 < image < MAX_ROW else ():
            person = site.person(number)
            return person, next(each for each in person.eyes if each.id == eye)
    raise NotFoundError(f"The site has no image number {image}.")


def fused_templates(site: Site, person: PersonRecord) -> list[bytes]:
    """Of each usable eye, in order: what `EnrolledEye.from_bytes` reads."""
    cipher = site.cipher_of(person.id)
    sql = "SELECT template FROM eyes WHERE id = ?"
    return [
        cipher.decrypt(site.database.value(sql, eye.id), f"eye {eye.id}")
        for eye in person.usable_eyes
    ]


def store_eye(
    site: Site,
    who: Who,
    side: Side | None,
    fused: bytes | None,
    new: Iterable[NewImage] = (),
    *,
    replaces: EyeRecord | None = None,
    problem: str = "",
    change: str | None = None,
) -> PersonRecord:
    """Store an eye as given, unchecked. It takes over the images of the eye that it `replaces`."""
    with site.transaction():
        person, database = site.person(who), site.database
        cipher = site.cipher_of(person.id)
        sql = "INSERT INTO eyes (person, fingerprint) VALUES (?, ?)"
        number = database.run(sql, person.id, fingerprint.FINGERPRINT)
        if fused is not None:
            template = cipher.encrypt(fused, f"eye {number}")
            database.run("UPDATE eyes SET template = ? WHERE id = ?", template, number)
        if replaces:
            database.run("UPDATE images SET eye = ? WHERE eye = ?", number, replaces.id)
            database.run("DELETE FROM eyes WHERE id = ?", replaces.id)
        for image in new:
            n = database.run("INSERT INTO images (eye) VALUES (?)", number)
            record = ImageRecord(
                n, image.file_name, image.sha256, date.today(), image.centre, image.visible_light
            )
            update_image(site, person, record, image.template)
            database.run(
                "INSERT INTO files VALUES (?, ?)", n, cipher.encrypt(image.data, f"file {n}")
            )

        stored = images_of(site, person.id, EyeRecord(number, side, 0, False))
        good = [image.record for image in stored if image.template]
        eye = EyeRecord(number, side, len(good), any(r.visible_light for r in good), problem)
        eyes = sorted(
            (*(e for e in person.eyes if e != replaces), eye), key=lambda e: e.side or "~"
        )
        return site.save_person(replace(person, eyes=tuple(eyes)), change)


def update_image(
    site: Site, person: PersonRecord, record: ImageRecord, template: bytes | None
) -> None:
    cipher = site.cipher_of(person.id)
    site.database.run(
        "UPDATE images SET record = ?, template = ? WHERE id = ?",
        cipher.encrypt(msgpack.encode(record), f"image {record.id}"),
        template and cipher.encrypt(template, f"template {record.id}"),
        record.id,
    )


def delete_images(site: Site, images: Sequence[int]) -> None:
    site.database.run_many("DELETE FROM files WHERE image = ?", [(n,) for n in images])
    site.database.run_many("DELETE FROM images WHERE id = ?", [(n,) for n in images])


def delete_eye(site: Site, eye: EyeRecord) -> None:
    rows = site.database.rows("SELECT id FROM images WHERE eye = ?", eye.id)
    delete_images(site, [n for (n,) in rows])
    site.database.run("DELETE FROM eyes WHERE id = ?", eye.id)
