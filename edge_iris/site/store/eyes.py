"""The rows of eyes, of their images and of the images' files. Values come and go encrypted."""

from collections.abc import Sequence

from edge_iris.site.store.database import Database


def add_eye(database: Database, person: int, pipeline_version: int) -> int:
    return database.run(
        "INSERT INTO eyes (person, fingerprint) VALUES (?, ?)", person, pipeline_version
    )


def templates(database: Database, eyes: Sequence[int]) -> dict[int, bytes]:
    marks = ",".join("?" * len(eyes))
    return dict(database.rows(f"SELECT id, template FROM eyes WHERE id IN ({marks})", *eyes))


def set_template(database: Database, eye: int, stored: bytes) -> None:
    database.run("UPDATE eyes SET template = ? WHERE id = ?", stored, eye)


def count(database: Database) -> int:
    eyes: int = database.value("SELECT count(*) FROM eyes")
    return eyes


def person_of(database: Database, eye: int) -> int | None:
    person: int | None = database.value("SELECT person FROM eyes WHERE id = ?", eye)
    return person


def made_by_another(database: Database, pipeline_version: int) -> list[tuple[int, int]]:
    """(person, eye) of each eye that another version of the pipeline derived."""
    sql = "SELECT person, id FROM eyes WHERE fingerprint < ?1 OR fingerprint > ?1"
    return database.rows(sql, pipeline_version)


def templates_after(
    database: Database, eye: int, pipeline_version: int, limit: int
) -> list[tuple[int, int, bytes]]:
    """(eye, person, template) of the next eyes that were stored after `eye`."""
    sql = (
        "SELECT id, person, template FROM eyes "
        "WHERE id > ? AND +fingerprint = ? AND template NOTNULL ORDER BY id LIMIT ?"
    )
    return database.rows(sql, eye, pipeline_version, limit)


def hand_over(database: Database, old: int, new: int) -> None:
    """Give one eye's images to another, and delete the first."""
    database.run("UPDATE images SET eye = ? WHERE eye = ?", new, old)
    delete_eye(database, old)


def delete_eye(database: Database, eye: int) -> None:
    delete_images(database, [image for image, _, _ in images(database, eye)])
    database.run("DELETE FROM eyes WHERE id = ?", eye)


def add_image(database: Database, eye: int) -> int:
    return database.run("INSERT INTO images (eye) VALUES (?)", eye)


def images(database: Database, eye: int) -> list[tuple[int, bytes, bytes | None]]:
    """(image, record, template), oldest first."""
    return database.rows("SELECT id, record, template FROM images WHERE eye = ? ORDER BY id", eye)


def set_image(database: Database, image: int, record: bytes, stored: bytes | None) -> None:
    database.run("UPDATE images SET record = ?, template = ? WHERE id = ?", record, stored, image)


def owner_of(database: Database, image: int) -> tuple[int, int] | None:
    """(person, eye)."""
    sql = "SELECT person, eye FROM images JOIN eyes ON eyes.id = eye WHERE images.id = ?"
    return next(iter(database.rows(sql, image)), None) if image.bit_length() < 64 else None


def delete_images(database: Database, numbers: Sequence[int]) -> None:
    database.run_many("DELETE FROM files WHERE image = ?", [(n,) for n in numbers])
    database.run_many("DELETE FROM images WHERE id = ?", [(n,) for n in numbers])


def file(database: Database, image: int) -> bytes:
    data: bytes = database.value("SELECT data FROM files WHERE image = ?", image)
    return data


def add_file(database: Database, image: int, data: bytes) -> None:
    database.run("INSERT INTO files VALUES (?, ?)", image, data)
