"""Captures that came over the link and wait to be enrolled: sealed files in the site's folder.

A backup leaves them out. Their door keeps them too, and sends them again to a site that lacks them.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.messages import Capture
from edge_iris.protocol.names import name_key
from edge_iris.protocol.sealing import SealError, capture_id, seal
from edge_iris.protocol.stick import CAPTURE_SUFFIX, CAPTURES_FOLDER, find_captures
from edge_iris.site.doors.captures import DealtWith, dealt_with, record_capture
from edge_iris.site.doors.opening import ReplacedKeyError, opener
from edge_iris.site.records import DoorRecord, PersonRecord
from edge_iris.site.site import NotFoundError, Site


@dataclass(frozen=True, slots=True)
class WaitingCapture:
    """`path` is enrolled like any capture. `taken_at` is by the door's clock."""

    id: bytes
    path: Path
    door: str
    door_id: int
    person: str
    taken_at: float


def folder(site: Site) -> Path:
    return site.path / CAPTURES_FOLDER


def lacks(site: Site, capture: bytes) -> bool:
    return not _path(site, capture).exists() and dealt_with(site, capture) is None


def put(site: Site, data: bytes) -> bool:
    """Stores a sealed capture, and returns whether it is new."""
    with site.transaction():
        if new := lacks(site, name := capture_id(data)):
            folder(site).mkdir(mode=0o700, exist_ok=True)
            write_atomically(_path(site, name), data)
        return new


def waiting(site: Site) -> list[WaitingCapture]:
    """Oldest first. Deletes those that the site has dealt with, or that a replaced key sealed."""
    if not (paths := find_captures(folder(site))):
        return []
    found = []
    with site.reading():
        open_sealed = opener(site)
        for path in paths:
            # The file is missing if another program has just deleted it.
            with suppress(FileNotFoundError, SealError):
                data = path.read_bytes()
                with suppress(ReplacedKeyError):
                    opened, name = open_sealed(data, path.name), capture_id(data)
                    if isinstance(it := opened.message, Capture) and not dealt_with(site, name):
                        door = opened.door
                        found.append(
                            WaitingCapture(name, path, door.name, door.id, it.name, it.taken_at)
                        )
                        continue
                if path == _path(site, capture_id(data)):
                    path.unlink()
    return sorted(found, key=lambda each: each.taken_at)


def named(site: Site, name: str) -> WaitingCapture:
    """The waiting capture whose id, in hex, is `name`."""
    for each in waiting(site):
        if each.id.hex() == name:
            return each
    raise NotFoundError("That capture has been enrolled or discarded already.")


def discard(site: Site, capture: WaitingCapture) -> None:
    """Deletes a capture. Its door deletes its own copy when it gets its next bundle."""
    with site.transaction():
        record_capture(site, capture.id, DealtWith(capture.door_id, discarded=True))
        site.note("discarded 1 capture")
    capture.path.unlink(missing_ok=True)


def tidy(site: Site) -> None:
    """Deletes the captures that the site has dealt with, without opening any."""
    for path in find_captures(folder(site)):
        with suppress(ValueError, OSError):
            if dealt_with(site, bytes.fromhex(path.stem)):
                path.unlink()


def content(site: Site, capture: WaitingCapture) -> Capture:
    message = opener(site)(capture.path.read_bytes(), capture.path.name).message
    assert isinstance(message, Capture)
    return message


def seal_again(site: Site, door: DoorRecord, secret: bytes) -> None:
    """Keeps a door's waiting captures when its key is about to become `secret`.

    The old files stay until `tidy`, so nothing is lost if the transaction fails.
    """
    key = site.settings.keys.door_key(door.name, secret)
    for each in waiting(site):
        if each.door_id == door.id:
            put(site, seal(key, content(site, each)))
            record_capture(site, each.id, DealtWith(door.id, discarded=True))


def those_of(site: Site, people: Collection[PersonRecord]) -> list[WaitingCapture]:
    names = {name_key(name) for person in people for name in (person.name, *person.former_names)}
    return [each for each in waiting(site) if name_key(each.person) in names]


def discard_those_of(site: Site, people: Collection[PersonRecord]) -> None:
    for each in those_of(site, people):
        discard(site, each)


def _path(site: Site, capture: bytes) -> Path:
    return folder(site) / f"{capture.hex()}{CAPTURE_SUFFIX}"
