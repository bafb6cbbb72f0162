"""Whom a door's bundle admits, without their eyes. A door sends this with a receipt.

An out-of-date copy of the site reads it to show what taking the door over would change.
"""

import zlib

import msgspec

from edge_iris.protocol.bundle import Bundle
from edge_iris.protocol.rules import Calendar, Person

_MOST_BYTES = 2**26


class DoorRoster(msgspec.Struct, frozen=True):
    people: tuple[Person, ...]
    calendar: Calendar
    lockdown: bool


def pack_roster(bundle: Bundle) -> bytes:
    people, terms = tuple(dict.fromkeys(bundle.owners)), bundle.terms
    return zlib.compress(msgspec.msgpack.encode(DoorRoster(people, terms.calendar, terms.lockdown)))


def unpack_roster(data: bytes) -> DoorRoster | None:
    try:
        unpacked = zlib.decompressobj().decompress(data, _MOST_BYTES)
        return msgspec.msgpack.decode(unpacked, type=DoorRoster)
    except (zlib.error, msgspec.DecodeError):
        return None
