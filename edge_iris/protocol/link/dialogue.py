"""What the site and a door say to each other over the link.

The site asks and the door answers. Only an answer that repeats a question's random `token`
counts, so a recording tells the site nothing. Only an order that repeats a random `challenge` of
the door's counts, and only once, so a recording makes the door do nothing. Neither needs a clock
that is right. Whatever is lost is asked for again.
"""

import msgspec
from msgspec import Struct

from edge_iris.protocol.header import Lineage, signed_by
from edge_iris.protocol.keys import DoorKey, SiteKeys

CHALLENGE_SECONDS = 5.0


class Offer(Struct, frozen=True):
    """Retained beside a bundle's parts. It is `whole` once the broker has them all.

    `lineage` and `signer` repeat the bundle's, so that another copy of the site can tell whether
    the door would take it.
    """

    serial: int
    whole: bool
    lineage: Lineage | None = None
    signer: bytes = b""


class LogMark(Struct, frozen=True):
    """How much of a log has been sent.

    Entries up to `settled` are final. `growing` has the (number, count) of later ones, which may
    still count more repeats. `anchor` is the (number, time) of a recent entry: a log that lacks it
    was put back from a copy, and is sent again from its start.
    """

    log_id: str = ""
    settled: int = 0
    growing: frozenset[tuple[int, int]] = frozenset()
    anchor: tuple[int, float] | None = None


class Order(Struct, frozen=True):
    """Take the eyes of the person named in `capture` or, with none, unlock once."""

    challenge: bytes
    by: str
    capture: str | None
    signature: bytes = b""

    def signed(self, site: SiteKeys, door: DoorKey) -> "Order":
        return msgspec.structs.replace(self, signature=site.sign(self._statement(door)))

    def is_from_site(self, door: DoorKey) -> bool:
        return signed_by(door.site_signing, self._statement(door), self.signature)

    def _statement(self, door: DoorKey) -> bytes:
        fields = door.key_id, self.challenge, self.by, self.capture
        return b"edge-iris order" + msgspec.msgpack.encode(fields)


class Query(Struct, frozen=True):
    """`serial` is the site's last bundle. `has` names the receipt and config that it has had.

    `piece` asks for part of a capture, by its id and an offset. `wants_roster` asks for a receipt
    that lists whom the door admits.
    """

    token: bytes
    serial: int
    log: LogMark
    has: frozenset[bytes] = frozenset()
    piece: tuple[bytes, int] | None = None
    order: Order | None = None
    wants_roster: bool = False


class Nudge(Struct, frozen=True, tag=True):
    """A door has news, or has gone. It only makes the site ask."""


class SealedResponse(Struct, frozen=True, tag=True):
    token: bytes
    sealed: bytes


class LiveState(Struct, frozen=True):
    """A running door. `door_open` is None without a contact. `lockdown` says where it was set."""

    locked: bool
    door_open: bool | None
    alarms: tuple[str, ...]
    faults: dict[str, str]
    lockdown: tuple[str, ...]
    is_reader: bool
    clock_trusted: bool | None = None


class OrderProgress(Struct, frozen=True):
    """`capture` is the id of the capture that an order has made."""

    notes: tuple[str, ...] = ()
    done: bool = False
    failure: str = ""
    capture: bytes | None = None


class Response(Struct, frozen=True, tag=True):
    """`state` is None while the daemon does not run. `files` are sealed as for the stick.

    The site puts `reports` and `log` in its next question, as `has` and `log`. `captures` has the
    size of each waiting capture, by its id. `orders` has the progress of the latest orders, by
    their challenge. `stalled` has the labels of offers that lack a part, and `refused` those of
    bundles that the door would not install. `trouble` says what the door's link cannot read.
    """

    token: bytes
    challenge: bytes
    state: LiveState | None
    files: tuple[bytes, ...]
    reports: frozenset[bytes]
    log: LogMark
    captures: dict[bytes, int]
    piece: bytes
    orders: dict[bytes, OrderProgress]
    stalled: frozenset[str]
    refused: frozenset[str]
    trouble: str
