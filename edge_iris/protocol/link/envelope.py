"""The link's topics, and the envelope in which everything crosses the broker.

A bundle's header names its door, and a sealed file its site. The envelope hides both, and lets
either end drop a forgery before it parses anything. It proves only that the sender has the door's
secret, and says nothing of when: see dialogue.py for that.
"""

import secrets
import struct
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from edge_iris.protocol.bundle import MAX_BUNDLE_BYTES
from edge_iris.protocol.keys import DoorKey, derive

TOPIC_ROOT = "edge-iris"
PART_BYTES = 2**17
MOST_PARTS = MAX_BUNDLE_BYTES // PART_BYTES + 1

_NONCE_BYTES = 12
_LENGTH = struct.Struct(">I")
_PADDED_TO = 2048  # So that a message's length does not tell an entry from a refusal.


class Topics:
    """One door's topics. They contain its key id, so a new key means new topics."""

    def __init__(self, key_id: bytes) -> None:
        self.root = f"{TOPIC_ROOT}/{key_id.hex()}"
        self.to_site = f"{self.root}/to-site"
        self.questions = f"{self.root}/to-door/question"
        self.offers = f"{self.root}/to-door/offer/+"

    def offer(self, label: str) -> str:
        return f"{self.root}/to-door/offer/{label}"

    def part(self, label: str, number: int) -> str:
        return f"{self.root}/to-door/part/{label}/{number}"

    def label_in(self, topic: str) -> str | None:
        """The label, if `topic` is that of an offer."""
        label = topic.removeprefix(self.offer(""))
        return label if label != topic and parts_of(label) else None


def new_label(size: int) -> str:
    """Names one upload. It counts the parts, so that they can be cleared without the door's key."""
    return f"{secrets.token_hex(8)}-{-(-size // PART_BYTES)}"


def parts_of(label: str) -> int:
    """The number of parts that a label names, or 0 if it is not a label."""
    name, _, count = label.partition("-")
    sound = len(label) < 24 and label.isascii() and name.isalnum() and count.isdecimal()
    return int(count) if sound and int(count) <= MOST_PARTS else 0


class Envelope:
    """A message opens only under the topic for which it was wrapped."""

    def __init__(self, key: DoorKey) -> None:
        self._cipher = ChaCha20Poly1305(derive(key.secret, "link"))

    def wrap(self, topic: str, message: object) -> bytes:
        body, nonce = msgspec.msgpack.encode(message), secrets.token_bytes(_NONCE_BYTES)
        padded = _LENGTH.pack(len(body)) + body + bytes(-len(body) % _PADDED_TO)
        return nonce + self._cipher.encrypt(nonce, padded, topic.encode())

    def unwrap(self, topic: str, data: bytes, kind: Any) -> Any:
        """A message of the type `kind`, or None."""
        try:
            padded = self._cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], topic.encode())
            (length,) = _LENGTH.unpack_from(padded)
            return msgspec.msgpack.decode(padded[_LENGTH.size :][:length], type=kind)
        except (InvalidTag, ValueError, RecursionError, struct.error, msgspec.DecodeError):
            return None
