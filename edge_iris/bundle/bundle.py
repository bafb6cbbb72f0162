"""The bundle: one door's gallery and rules, encrypted for that door and signed by its site.

A header of fixed size carries the site's signature and the SHA-256 of the encrypted body, so
every byte is vouched for before any is interpreted. docs/formats.md has the layout.
"""

import hashlib
import io
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms

from edge_iris.bundle.keys import DoorKey, SiteKeys, derive, new_secret
from edge_iris.bundle.rules import Person
from edge_iris.errors import EdgeIrisError

MAGIC = b"EIBUNDLE"
BUNDLE_VERSION = 1
BUNDLE_SUFFIX = ".bundle"
MAX_BUNDLE_BYTES = 2**30  # About 200,000 people.

# Magic, signer, version, the fields in MessagePack padded with zeros; then the signature. Every
# version keeps this frame, which lets an old door tell a newer bundle from an altered one.
_FRAME = struct.Struct(">8s32sHH916s")
_HEADER_BYTES = _FRAME.size + 64
_CHUNK_BYTES = 2**20


class Fault(StrEnum):
    UNREADABLE = "unreadable"
    ALTERED = "altered"
    CUT_SHORT = "cut short"
    OLDER = "older"
    OTHER_DOOR = "another door"
    OTHER_KEY = "another key"
    OTHER_SITE = "another site"
    OTHER_PIPELINE = "another pipeline"
    NEWER_FORMAT = "newer format"


class BundleError(EdgeIrisError):
    """A bundle that a door must not use."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault


class Header(msgspec.Struct, frozen=True):
    """What the site signed. Two bundles are the same one exactly when their headers are equal."""

    door: str
    key_id: bytes
    serial: int
    fingerprint: int
    exported_at: float
    people: int
    eyes: int
    salt: bytes
    roster_bytes: int
    gallery_bytes: int
    digest: bytes


class _Roster(msgspec.Struct):
    people: list[Person]
    owner_of_eye: list[int]


@dataclass(frozen=True, slots=True)
class Bundle:
    """`owners[i]` is the person of eye `i` in `gallery`, which `Gallery.from_bytes` reads."""

    header: Header
    owners: tuple[Person, ...]
    gallery: memoryview


def pack_bundle(
    site: SiteKeys,
    key: DoorKey,
    *,
    serial: int,
    fingerprint: int,
    owners: Sequence[Person],
    gallery: bytes,
    exported_at: float = 0.0,
) -> bytes:
    places = {person: place for place, person in enumerate(dict.fromkeys(owners))}
    roster = msgspec.msgpack.encode(_Roster(list(places), [places[owner] for owner in owners]))
    if _HEADER_BYTES + len(roster) + len(gallery) > MAX_BUNDLE_BYTES:
        raise EdgeIrisError(
            f'{len(places):,} people are too many for door "{key.door}": a bundle holds at most '
            f"{MAX_BUNDLE_BYTES // 2**20:,} MiB. Allow fewer people through it."
        )
    salt = new_secret()
    stream = _key_stream(key, salt)
    body = stream.update(roster), stream.update(gallery)
    digest = hashlib.sha256(body[0])
    digest.update(body[1])
    fields = msgspec.msgpack.encode(
        Header(
            door=key.door,
            key_id=key.key_id,
            serial=serial,
            fingerprint=fingerprint,
            exported_at=exported_at,
            people=len(places),
            eyes=len(owners),
            salt=salt,
            roster_bytes=len(roster),
            gallery_bytes=len(gallery),
            digest=digest.digest(),
        )
    )
    frame = _FRAME.pack(MAGIC, key.site_signing, BUNDLE_VERSION, len(fields), fields)
    signature = Ed25519PrivateKey.from_private_bytes(site.signing).sign(frame)
    return b"".join([frame, signature, *body])


def read_header(path: Path, key: DoorKey) -> Header:
    """The signed header of a bundle for this door and key. The body is not read or checked."""
    try:
        with path.open("rb") as file:
            return _read_header(file, key, path.name)
    except OSError as error:
        raise _unreadable(path, error) from error


def open_bundle(path: Path, key: DoorKey, fingerprint: int, *, name: str | None = None) -> Bundle:
    """Check and decrypt a bundle, holding one copy of it. Messages call the file `name`."""
    name = name or path.name
    try:
        with path.open("rb") as file:
            header = _read_header(file, key, name)
            body = _read_body(file, header, key, name)
    except OSError as error:
        raise _unreadable(path, error) from error
    if header.fingerprint != fingerprint:
        raise BundleError(
            Fault.OTHER_PIPELINE,
            f"{name} was made by another pipeline: its fingerprint is {header.fingerprint}, and "
            f"this door's is {fingerprint}. Run the same version of Edge Iris on the PC and the "
            "door, then export again.",
        )
    roster = msgspec.msgpack.decode(body[: header.roster_bytes], type=_Roster)
    owners = tuple(roster.people[place] for place in roster.owner_of_eye)
    return Bundle(header, owners, body[header.roster_bytes :])


def refuse_older(header: Header, installed_serial: int, name: str) -> None:
    """`installed_serial` is the highest that the door has installed under the same `key_id`."""
    if header.serial < installed_serial:
        raise BundleError(
            Fault.OLDER,
            f"{name} is older than the bundle that this door has (serial {header.serial}, against "
            f"{installed_serial}). {_export_again(header.door)}",
        )


def _read_header(file: BinaryIO, key: DoorKey, name: str) -> Header:
    data = file.read(_HEADER_BYTES)
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise BundleError(Fault.ALTERED, f"{name} is not a bundle, or was altered.")
    if len(data) < _HEADER_BYTES:
        raise _cut_short(name)
    frame, signature = data[: _FRAME.size], data[_FRAME.size :]
    _, signer, version, length, fields = _FRAME.unpack(frame)
    if not _signed_by(key.site_signing, frame, signature):
        # The signer that the file names chooses between two refusals, and earns it nothing.
        if not _signed_by(signer, frame, signature):
            raise _altered(name, key)
        raise BundleError(
            Fault.OTHER_SITE,
            f"{name} was signed by another site than the one that this door is paired with.",
        )
    if version > BUNDLE_VERSION:
        raise BundleError(
            Fault.NEWER_FORMAT,
            f"{name} has a newer format (version {version}) than this door reads (version "
            f"{BUNDLE_VERSION}). Upgrade Edge Iris on the door.",
        )
    header = msgspec.msgpack.decode(fields[:length], type=Header)
    if header.door != key.door:
        raise BundleError(
            Fault.OTHER_DOOR,
            f'{name} was exported for another door, "{header.door}", but this is door '
            f'"{key.door}". {_export_again(key.door)}',
        )
    if header.key_id != key.key_id:
        raise BundleError(
            Fault.OTHER_KEY,
            f'{name} was made for another key of door "{key.door}": the key has been replaced. '
            "Give the door the site's current key file and a bundle exported since.",
        )
    return header


def _read_body(file: BinaryIO, header: Header, key: DoorKey, name: str) -> memoryview:
    size = header.roster_bytes + header.gallery_bytes
    found = file.seek(0, io.SEEK_END) - _HEADER_BYTES
    if found != size:
        raise _cut_short(name) if found < size else _altered(name, key)
    file.seek(_HEADER_BYTES)
    body = memoryview(bytearray(size))
    stream, digest = _key_stream(key, header.salt), hashlib.sha256()
    for start in range(0, size, _CHUNK_BYTES):
        chunk = file.read(min(_CHUNK_BYTES, size - start))
        digest.update(chunk)
        body[start : start + len(chunk)] = stream.update(chunk)
    if digest.digest() != header.digest:
        raise _altered(name, key)
    return body


def _key_stream(key: DoorKey, salt: bytes) -> CipherContext:
    # ChaCha20, because a Pi 4 has no AES instructions. Each salt gives a key that is used once,
    # so the nonce may be fixed; the signed digest is what protects the ciphertext.
    cipher = algorithms.ChaCha20(derive(key.secret, "bundle", salt), bytes(16))
    return Cipher(cipher, mode=None).encryptor()


def _signed_by(signer: bytes, frame: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(signer).verify(signature, frame)
    except InvalidSignature:
        return False
    return True


def _export_again(door: str) -> str:
    argument = f'"{door}"' if " " in door else door
    return f"Export one with: edge-iris export SITE {argument} --out BUNDLE"


def _altered(name: str, key: DoorKey) -> BundleError:
    return BundleError(
        Fault.ALTERED,
        f"{name} was altered or damaged: it does not match its signature. "
        + _export_again(key.door),
    )


def _cut_short(name: str) -> BundleError:
    return BundleError(
        Fault.CUT_SHORT, f"{name} is cut short. Copy it again, and eject a stick before pulling it."
    )


def _unreadable(path: Path, error: OSError) -> BundleError:
    return BundleError(Fault.UNREADABLE, f"Cannot read the bundle {path}: {error.strerror}.")
