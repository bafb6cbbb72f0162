"""The site's master key: kept under the passphrase, and the root of all encryption at rest."""

import hmac
import secrets
import unicodedata
from typing import Annotated, Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from msgspec import Meta, Struct

from edge_iris.errors import EdgeIrisError, Remedy, Step, WrongPassphraseError
from edge_iris.protocol.keys import KEY_BYTES, derive, new_secret

SCRYPT_COST = 17  # log2 of scrypt's N, with r = 8: 128 MiB for each guess.
SHORTEST_PASSPHRASE = 12
_NONCE_BYTES = 12


class DamagedError(EdgeIrisError):
    pass


class Cipher:
    """AES-256-GCM. `place` says where a value belongs, so that it cannot be moved to another."""

    def __init__(self, key: bytes) -> None:
        self._aead = AESGCM(key)

    def encrypt(self, data: bytes, place: str) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._aead.encrypt(nonce, data, place.encode())

    def decrypt(self, data: bytes, place: str) -> bytes:
        try:
            return self._aead.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], place.encode())
        except (InvalidTag, ValueError, TypeError) as error:
            raise DamagedError(
                f"The site is damaged or was altered ({place}).", Remedy(Step.RESTORE)
            ) from error


class WrappedKey(Struct, frozen=True):
    """The master key, encrypted under a passphrase. Safe to store in the open."""

    cost: Annotated[int, Meta(ge=1, le=20)]
    salt: bytes
    wrapped: bytes

    @classmethod
    def around(cls, master: bytes, passphrase: str, cost: int | None = None) -> Self:
        if len(unicodedata.normalize("NFKC", passphrase).strip()) < SHORTEST_PASSPHRASE:
            raise EdgeIrisError(
                f"The passphrase is too short: it needs at least {SHORTEST_PASSPHRASE} characters, "
                "or someone who copies the site could guess it. Four random words will do."
            )
        salt, cost = new_secret(), cost or SCRYPT_COST
        return cls(cost, salt, _stretch(passphrase, salt, cost).encrypt(master, "master key"))

    def open(self, passphrase: str) -> bytes:
        try:
            return _stretch(passphrase, self.salt, self.cost).decrypt(self.wrapped, "master key")
        except DamagedError:
            raise WrongPassphraseError("Wrong passphrase.") from None


class Vault:
    """The keys that derive from the master key. The key for tags never changes."""

    def __init__(self, master: bytes, tagging: bytes | None = None) -> None:
        self.master = master
        self.records = Cipher(derive(master, "records"))
        self.tagging = tagging or derive(master, "tags")

    def tag(self, kind: str, value: bytes) -> bytes:
        """A stand-in for `value` that can be looked up, yet tells nothing without the key."""
        return hmac.digest(self.tagging, kind.encode() + b":" + value, "sha256")[:16]


def _stretch(passphrase: str, salt: bytes, cost: int) -> Cipher:
    # Keyboards differ in how they encode an accent.
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
    return Cipher(Scrypt(salt, KEY_BYTES, 2**cost, 8, 1).derive(typed))
