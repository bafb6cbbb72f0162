"""The start of a bundle: what the site signed, and how a door comes to believe it.

The signed frame has a fixed size. The handover follows: a signature by each of the site's former
keys, which lets a door that still trusts one of them accept the present key. Then comes the
lineage, which is too long for the frame, so the frame holds its hash.
"""

import hashlib
import struct
from collections.abc import Sequence
from typing import BinaryIO, TypeVar

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from msgspec.structs import replace

from edge_iris.errors import Remedy, Step
from edge_iris.protocol import refusals
from edge_iris.protocol.keys import DoorKey, SiteKeys
from edge_iris.protocol.refusals import BundleError, Fault

MAGIC = b"EIBUNDLE"
BUNDLE_VERSION = 3
MOST_KNOWN_SERIALS = 10_000  # So that a header fits in the first part that the link carries.

# Magic, signer, version, the fields in MessagePack padded with zeros, the number of former keys;
# then the signature. Every version keeps this frame, so an old door can report a newer format.
_FRAME = struct.Struct(">8s32sHH915sB")
_SIGNATURE_BYTES = 64
_MOST_FORMER_KEYS = 255  # Counted in one byte.
_SUCCESSOR = b"edge-iris successor"

T = TypeVar("T")


class Lineage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The earlier bundles that a bundle's author knew: all up to `through`, and the `later` ones.

    A copy of a site does not know what the original has exported since, so a door that holds such
    a bundle can tell that the copy is out of date.
    """

    through: int
    later: tuple[int, ...] = ()

    def knows(self, serial: int) -> bool:
        return serial <= self.through or serial in self.later


class Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the site signed. Two bundles are the same one exactly when their headers are equal.

    `site_keys` are the public keys, signing then sealing, that the door is to trust from now on.
    `lockdown` repeats the body's terms for the controller, which never opens a body.
    `tightened_eyes` is only for display, since those eyes' records already ask for more evidence.
    Bundles before version 3 have no `lineage`.
    """

    door: str
    key_id: bytes
    serial: int
    pipeline_version: int = msgspec.field(name="fingerprint")
    exported_at: float
    people: int
    eyes: int
    salt: bytes
    roster_bytes: int
    gallery_bytes: int
    digest: bytes
    site_keys: tuple[bytes, bytes] | None = None
    lockdown: bool = False
    tightened_eyes: int = 0
    lineage: Lineage | None = None
    lineage_bytes: int = 0
    lineage_digest: bytes = b""


def pack_header(
    header: Header, site: SiteKeys, key: DoorKey, handover: bytes, lineage: bytes
) -> bytes:
    """The signed frame. `handover` and `lineage` are to follow it."""
    header = replace(
        header, lineage_bytes=len(lineage), lineage_digest=hashlib.sha256(lineage).digest()
    )
    fields = msgspec.msgpack.encode(header)
    former = len(handover) // _SIGNATURE_BYTES
    frame = _FRAME.pack(MAGIC, key.site_signing, BUNDLE_VERSION, len(fields), fields, former)
    return frame + site.sign(frame)


def pack_handover(former: Sequence[SiteKeys], key: DoorKey) -> bytes:
    statement = _SUCCESSOR + key.site_signing
    return b"".join(keys.sign(statement) for keys in former[-_MOST_FORMER_KEYS:])


def check_header(file: BinaryIO, key: DoorKey, name: str) -> tuple[Header, bytes]:
    """The header of a bundle for this door, and the bytes between its signature and its body.

    Leaves `file` at the body.
    """
    frame, signature = file.read(_FRAME.size), file.read(_SIGNATURE_BYTES)
    if not MAGIC.startswith(frame[: len(MAGIC)]):
        raise BundleError(Fault.ALTERED, f"{name} is not a bundle, or was altered.")
    if len(signature) < _SIGNATURE_BYTES:
        raise refusals.cut_short(name)
    _, signer, version, length, fields, former = _FRAME.unpack(frame)
    if not signed_by(signer, frame, signature):
        raise refusals.altered(name, key.door)
    signatures = [file.read(_SIGNATURE_BYTES) for _ in range(former)]
    if signatures and len(signatures[-1]) < _SIGNATURE_BYTES:
        raise refusals.cut_short(name)
    statement = _SUCCESSOR + signer
    if signer != key.site_signing and not any(
        signed_by(key.site_signing, statement, each) for each in signatures
    ):
        # These fields are not trusted. They only choose the wording of the refusal.
        raise _foreign(name, names_our_key=key.key_id in fields)
    if version > BUNDLE_VERSION:
        raise refusals.newer_format(name, f"version {version}, against {BUNDLE_VERSION}")
    header = decode_signed(fields[:length], Header, name)
    _require_ours(header, key, name)
    lineage = file.read(header.lineage_bytes)
    if len(lineage) < header.lineage_bytes:
        raise refusals.cut_short(name)
    if lineage:
        if hashlib.sha256(lineage).digest() != header.lineage_digest:
            raise refusals.altered(name, key.door)
        header = replace(header, lineage=decode_signed(lineage, Lineage, name))
    return header, b"".join([*signatures, lineage])


def decode_signed(data: bytes | memoryview, kind: type[T], name: str) -> T:
    """`data` is known to be the site's, so if it does not decode, a later version wrote it."""
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise refusals.newer_format(name, str(error)) from error


def _require_ours(header: Header, key: DoorKey, name: str) -> None:
    if header.door != key.door:
        raise BundleError(
            Fault.OTHER_DOOR,
            f'{name} was exported for another door, "{header.door}", but this is door '
            f'"{key.door}".',
            Remedy(Step.EXPORT, key.door),
        )
    if header.key_id != key.key_id:
        raise BundleError(
            Fault.OTHER_KEY,
            f'{name} was made for another key of door "{key.door}": the key has been replaced. '
            "Give the door the site's current key file and a bundle exported since.",
            exported_at=header.exported_at,
        )


def _foreign(name: str, *, names_our_key: bool) -> BundleError:
    if names_our_key:
        return BundleError(
            Fault.FORMER_SITE_KEY,
            f"{name} was signed with a former key of the site, which this door no longer trusts: "
            "it is older than the last change of passphrase, or comes from an older backup. Export "
            "it again. A site restored from such a backup must first give the door a new key file.",
        )
    return BundleError(
        Fault.OTHER_SITE,
        f"{name} was signed by another site than the one that this door is paired with.",
    )


def signed_by(signer: bytes, data: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(signer).verify(signature, data)
    except InvalidSignature:
        return False
    return True
