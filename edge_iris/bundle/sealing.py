"""Sealed files: only the site can open one, and only the door that it names can have made it.

The key comes from a fresh X25519 exchange with the site's sealing key, mixed with the door's
secret. A thief who has the door can therefore read nothing that it sealed earlier.
"""

import struct
from collections.abc import Iterable
from pathlib import Path

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from edge_iris.bundle.keys import DoorKey, SiteKeys, derive
from edge_iris.bundle.messages import Message
from edge_iris.errors import EdgeIrisError

MAGIC = b"EISEALED"
SEALED_VERSION = 1
MAX_SEALED_BYTES = 2**28

_HEADER = struct.Struct(">8sH32s16s32s")  # Magic, version, site, door's key id, one-time key.
_NONCE = bytes(12)  # Each key seals one message.


class SealError(EdgeIrisError):
    """A sealed file that the site cannot open or must not trust."""


def seal(key: DoorKey, message: Message) -> bytes:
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


def unseal(
    data: bytes, name: str, site: SiteKeys, doors: Iterable[DoorKey]
) -> tuple[DoorKey, Message]:
    """Open `data`, and say which of `doors` sealed it. Messages call the file `name`."""
    if not data.startswith(MAGIC) or len(data) < _HEADER.size:
        raise SealError(f"{name} is not a door's sealed file, or is cut short.")
    header = data[: _HEADER.size]
    _, version, recipient, key_id, once = _HEADER.unpack(header)
    if version > SEALED_VERSION:
        raise SealError(f"{name} was sealed by a newer Edge Iris. Upgrade this one.")
    private = X25519PrivateKey.from_private_bytes(site.sealing)
    if recipient != private.public_key().public_bytes_raw():
        raise SealError(f"{name} was sealed for another site.")
    key = next((door for door in doors if door.key_id == key_id), None)
    if key is None:
        raise SealError(
            f"{name} was sealed with a key that none of this site's doors has now. "
            "Files from a replaced key or a removed door are not trusted."
        )
    try:
        shared = private.exchange(X25519PublicKey.from_public_bytes(once))
        body = _cipher(shared, key, header).decrypt(_NONCE, data[_HEADER.size :], header)
        message: Message = msgspec.msgpack.decode(body, type=Message)
    except (InvalidTag, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise SealError(f"{name} was altered or is cut short.") from error
    return key, message


def _cipher(shared: bytes, key: DoorKey, header: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(derive(shared + key.secret, "seal", header))
