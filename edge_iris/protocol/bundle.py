"""The bundle: one door's gallery and rules, encrypted for that door and signed by its site.

A header of fixed size carries the site's signature and the SHA-256 of all that follows, so
every byte is vouched for before any is interpreted. docs/formats.md has the layout.
"""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol import refusals
from edge_iris.protocol.header import (
    Header,
    Lineage,
    check_header,
    decode_signed,
    pack_handover,
    pack_header,
)
from edge_iris.protocol.keys import DoorKey, SiteKeys, derive, new_secret
from edge_iris.protocol.refusals import BundleError, Fault
from edge_iris.protocol.rules import Person
from edge_iris.protocol.terms import Terms

BUNDLE_SUFFIX = ".bundle"
MAX_BUNDLE_BYTES = 2**30  # About 200,000 people.

_CHUNK_BYTES = 2**20
_NO_TERMS = Terms()


class _BundleRoster(msgspec.Struct, forbid_unknown_fields=True):
    people: list[Person]
    owner_of_eye: list[int]
    terms: Terms = _NO_TERMS
    dealt_with: frozenset[bytes] = frozenset()


@dataclass(frozen=True, slots=True)
class Bundle:
    """`owners[i]` is the person of eye `i` in `gallery`, which `Gallery.from_bytes` reads.

    `dealt_with` has the ids of the captures that the door may now delete.
    """

    header: Header
    owners: tuple[Person, ...]
    gallery: memoryview
    terms: Terms
    dealt_with: frozenset[bytes]


def pack_bundle(
    site: SiteKeys,
    key: DoorKey,
    *,
    serial: int,
    pipeline_version: int,
    owners: Sequence[Person],
    gallery: bytes | memoryview,
    exported_at: float = 0.0,
    tightened_eyes: int = 0,
    terms: Terms = _NO_TERMS,
    dealt_with: frozenset[bytes] = frozenset(),
    former_keys: Sequence[SiteKeys] = (),
    lineage: Lineage | None = None,
) -> bytes:
    """Without a `lineage`, the bundle replaces any with a lower serial."""
    places: dict[Person, int] = {}
    owner_of_eye = [places.setdefault(owner, len(places)) for owner in owners]
    roster = msgspec.msgpack.encode(_BundleRoster(list(places), owner_of_eye, terms, dealt_with))
    if len(roster) + len(gallery) > MAX_BUNDLE_BYTES:
        raise EdgeIrisError(
            f'{len(places):,} people are too many for door "{key.door}": a bundle holds at most '
            f"{MAX_BUNDLE_BYTES // 2**20:,} MiB. Allow fewer people through it."
        )
    salt, digest = new_secret(), hashlib.sha256()
    stream = _key_stream(key, salt)
    handover = pack_handover(former_keys, key)
    known = msgspec.msgpack.encode(lineage or Lineage(serial))
    rest = [handover, known, stream.update(roster)]
    # One long call to the cipher would keep the program's other threads waiting.
    for start in range(0, len(gallery), _CHUNK_BYTES):
        rest.append(stream.update(gallery[start : start + _CHUNK_BYTES]))
    for part in rest:
        digest.update(part)
    header = Header(
        door=key.door,
        key_id=key.key_id,
        serial=serial,
        pipeline_version=pipeline_version,
        exported_at=exported_at,
        people=len(places),
        eyes=len(owners),
        salt=salt,
        roster_bytes=len(roster),
        gallery_bytes=len(gallery),
        digest=digest.digest(),
        site_keys=(key.site_signing, key.site_sealing),
        lockdown=terms.lockdown,
        tightened_eyes=tightened_eyes,
    )
    return b"".join([pack_header(header, site, key, handover, known), *rest])


def read_header(path: Path, key: DoorKey) -> Header:
    """The signed header of a bundle for this door and key. The body is not read or checked."""
    try:
        with path.open("rb") as file:
            return check_header(file, key, path.name)[0]
    except OSError as error:
        raise refusals.unreadable(path, error) from error


def open_bundle(
    path: Path,
    key: DoorKey,
    pipeline_version: int,
    *,
    name: str | None = None,
    gallery: bool = True,
) -> Bundle:
    """Check and decrypt a bundle, holding one copy of it. Messages call the file `name`.

    Without `gallery`, that part is checked but not kept.
    """
    name = name or path.name
    try:
        with path.open("rb") as file:
            header, before_body = check_header(file, key, name)
            body = _read_body(file, header, before_body, key, name, gallery)
    except OSError as error:
        raise refusals.unreadable(path, error) from error
    if header.pipeline_version != pipeline_version:
        raise BundleError(
            Fault.OTHER_PIPELINE,
            f"{name} was made by another pipeline: its version is {header.pipeline_version}, and "
            f"this door's is {pipeline_version}. Run the same version of Edge Iris on the PC "
            "and the door, then export again.",
        )
    roster = decode_signed(body[: header.roster_bytes], _BundleRoster, name)
    owners = tuple(roster.people[place] for place in roster.owner_of_eye)
    return Bundle(header, owners, body[header.roster_bytes :], roster.terms, roster.dealt_with)


def refuse_older(header: Header, lowest_serial: int, name: str) -> None:
    """Refuses a bundle that would take the door backwards.

    `lowest_serial` is the highest serial that the door has had, or else the one in its key file.
    """
    if header.serial < lowest_serial:
        raise BundleError(
            Fault.OLDER,
            f"{name} is older than a bundle that this door has had, or that its key file names "
            f"(serial {header.serial}, against {lowest_serial}).",
            Remedy(Step.EXPORT, header.door),
        )
    if header.serial > lowest_serial and header.lineage and not header.lineage.knows(lowest_serial):
        raise refusals.from_old_copy(name, lowest_serial)


def _read_body(
    file: BinaryIO, header: Header, before_body: bytes, key: DoorKey, name: str, gallery: bool
) -> memoryview:
    size, start = header.roster_bytes + header.gallery_bytes, file.tell()
    found = file.seek(0, io.SEEK_END) - start
    if found != size:
        raise refusals.cut_short(name) if found < size else refusals.altered(name, key.door)
    file.seek(start)
    body = memoryview(bytearray(size if gallery else header.roster_bytes))
    stream, digest = _key_stream(key, header.salt), hashlib.sha256(before_body)
    for done in range(0, size, _CHUNK_BYTES):
        chunk = file.read(min(_CHUNK_BYTES, size - done))
        digest.update(chunk)
        if kept := chunk[: max(0, len(body) - done)]:
            body[done : done + len(kept)] = stream.update(kept)
    if digest.digest() != header.digest:
        raise refusals.altered(name, key.door)
    return body


def _key_stream(key: DoorKey, salt: bytes) -> CipherContext:
    # ChaCha20, because a Pi 4 has no AES instructions. Each salt gives a key that is used once,
    # so the nonce may be fixed; the signed digest is what protects the ciphertext.
    cipher = algorithms.ChaCha20(derive(key.secret, "bundle", salt), bytes(16))
    return Cipher(cipher, mode=None).encryptor()
