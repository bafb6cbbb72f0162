"""The site's secrets, and the key file that ties one door to the site."""

import secrets
from pathlib import Path
from typing import Annotated, Self

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from msgspec import Meta, Struct

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.atomic import secret_writer
from edge_iris.protocol.names import clean_door_name

KEY_FILE_FORMAT = "edge-iris door key"
KEY_FILE_START = f'{{\n  "format": "{KEY_FILE_FORMAT}"'.encode()
KEY_FILE_VERSION = 2
MAX_KEY_FILE_BYTES = 4096
KEY_BYTES = 32
KEY_ID_BYTES = 16

Key = Annotated[bytes, Meta(min_length=KEY_BYTES, max_length=KEY_BYTES)]


def new_secret() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def derive(secret: bytes, purpose: str, salt: bytes = b"") -> bytes:
    """A key for one purpose, so that no secret is used in two ways (HKDF-SHA256)."""
    return HKDF(SHA256(), KEY_BYTES, salt, f"edge-iris {purpose}".encode()).derive(secret)


class DoorKey(Struct, frozen=True):
    """The site's public signing and sealing keys, and one door's secret.

    The door refuses bundles below `lowest_serial`, even on a new SD card. `written_at` is set by a
    restored site, so that its key file differs from each that the door has had.
    """

    door: str
    site_signing: Key
    site_sealing: Key
    secret: Key
    lowest_serial: int = 0
    written_at: float | None = None

    @property
    def key_id(self) -> bytes:
        """Public. Changes when the door's key is replaced."""
        return derive(self.secret, "key id")[:KEY_ID_BYTES]

    def to_bytes(self) -> bytes:
        fields = {"format": KEY_FILE_FORMAT, "version": KEY_FILE_VERSION}
        encoded = msgspec.json.encode(fields | msgspec.structs.asdict(self))
        return msgspec.json.format(encoded) + b"\n"

    def __repr__(self) -> str:
        return f"DoorKey(door={self.door!r}, key_id={self.key_id.hex()})"


class SiteKeys(Struct, frozen=True):
    """The private halves, which never leave the site."""

    signing: Key
    sealing: Key

    @classmethod
    def generate(cls) -> Self:
        return cls(new_secret(), new_secret())

    @property
    def public_sealing(self) -> bytes:
        return X25519PrivateKey.from_private_bytes(self.sealing).public_key().public_bytes_raw()

    def sign(self, data: bytes) -> bytes:
        return Ed25519PrivateKey.from_private_bytes(self.signing).sign(data)

    def door_key(self, door: str, secret: bytes | None = None) -> DoorKey:
        """The key of the door that holds `secret`, or a new key."""
        return DoorKey(
            door,
            Ed25519PrivateKey.from_private_bytes(self.signing).public_key().public_bytes_raw(),
            self.public_sealing,
            secret or new_secret(),
        )

    def __repr__(self) -> str:
        return "SiteKeys(...)"


class _Label(Struct):
    format: str
    version: int


def write_door_key(path: Path, key: DoorKey) -> None:
    with secret_writer(path) as file:
        file.write(key.to_bytes())


def read_door_key(path: Path) -> DoorKey:
    remedy = Remedy(Step.WRITE_KEY)
    try:
        with path.open("rb") as file:
            text = file.read(MAX_KEY_FILE_BYTES).decode("utf-8-sig")
        label = msgspec.json.decode(text, type=_Label)
        if label.format != KEY_FILE_FORMAT:
            raise EdgeIrisError(f"{path} is not a door key.", remedy)
        if label.version > KEY_FILE_VERSION:
            raise EdgeIrisError(f"{path} was written by a newer Edge Iris. Upgrade this one.")
        key = msgspec.json.decode(text, type=DoorKey)
    except OSError as error:
        raise EdgeIrisError(f"Cannot read the door key {path}: {error.strerror}.") from error
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError) as error:
        raise EdgeIrisError(f"{path} is not a door key, or is damaged.", remedy) from error
    clean_door_name(key.door)  # It names a folder on the stick.
    return key
