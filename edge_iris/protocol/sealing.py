"""Sealed files: only the site can open one, and only the door that it names can have made it.

The key comes from a fresh X25519 exchange with the site's sealing key, mixed with the door's
secret. A thief who has the door can therefore read nothing that it sealed earlier.
"""

import hashlib
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.keys import DoorKey, SiteKeys, derive
from edge_iris.protocol.link.dialogue import Response
from edge_iris.protocol.messages import Message
from edge_iris.protocol.recording import Recording

MAGIC = b"EISEALED"
SEALED_VERSION = 2
MAX_SEALED_BYTES = 2**28

Sealable = Message | Response | Recording

_HEADER = struct.Struct(">8sH32s16s32s")  # Magic, version, site, door's key id, one-time key.
_NONCE = bytes(12)  # Each key seals one message.


class SealError(EdgeIrisError):
    """A sealed file that the site cannot open or must not trust."""


class Address(NamedTuple):
    """Whom a sealed file claims to be for and from: a site's public key, and a door's key id."""

    site_sealing: bytes
    key_id: bytes


def seal(key: DoorKey, message: Sealable) -> bytes:
    once = X25519PrivateKey.generate()
    header = _HEADER.pack(
        MAGIC, SEALED_VERSION, key.site_sealing, key.key_id, once.public_key().public_bytes_raw()
    )
    shared = once.exchange(X25519PublicKey.from_public_bytes(key.site_sealing))
    body = msgspec.msgpack.encode(message)
    return header + _cipher(shared, key, header).encrypt(_NONCE, body, header)


def read_sealed(path: Path) -> bytes:
    if path.stat().st_size > MAX_SEALED_BYTES:
        raise SealError(f"{path.name} is larger than {MAX_SEALED_BYTES // 2**20} MiB.")
    return path.read_bytes()


def capture_id(data: bytes) -> bytes:
    """Names a sealed capture, to the site and to its door, which cannot open it."""
    return hashlib.sha256(data).digest()[:16]


def address_of(data: bytes, name: str) -> Address:
    if not data.startswith(MAGIC) or len(data) < _HEADER.size:
        raise SealError(f"{name} is not a door's sealed file, or is cut short.")
    _, version, recipient, key_id, _ = _HEADER.unpack_from(data)
    if version > SEALED_VERSION:
        raise SealError(f"{name} was sealed by a newer Edge Iris. Upgrade this one.")
    return Address(recipient, key_id)


def unseal(
    data: bytes, name: str, site: SiteKeys, doors: Iterable[DoorKey]
) -> tuple[DoorKey, Sealable]:
    """Open `data`, and say which of `doors` sealed it. Messages call the file `name`."""
    recipient, key_id = address_of(data, name)
    if recipient != site.public_sealing:
        raise SealError(f"{name} was sealed for another site.")
    key = next((door for door in doors if door.key_id == key_id), None)
    if key is None:
        raise SealError(
            f"{name} was sealed with a key that none of this site's doors has now. "
            "Files from a replaced key or a removed door are not trusted."
        )
    header = data[: _HEADER.size]
    try:
        once = X25519PublicKey.from_public_bytes(_HEADER.unpack(header)[-1])
        shared = X25519PrivateKey.from_private_bytes(site.sealing).exchange(once)
        body = _cipher(shared, key, header).decrypt(_NONCE, data[_HEADER.size :], header)
        message: Sealable = msgspec.msgpack.decode(body, type=Sealable)
    except (InvalidTag, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise SealError(f"{name} was altered or is cut short.") from error
    return key, message


def _cipher(shared: bytes, key: DoorKey, header: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(derive(shared + key.secret, "seal", header))
