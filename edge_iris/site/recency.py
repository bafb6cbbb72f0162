"""Works out which of a door's receipts, or configs, is the latest. It does no I/O.

The order in which sticks are read says nothing, and a door's clock may be wrong. So the order rests
on the door's own counts and on the site's serials. Where those leave it open, several may be the
latest, and the site must allow for each.
"""

from collections.abc import Sequence

from msgspec import Struct

from edge_iris.protocol.messages import Stamp

_CLOCKS_DIFFER_SECONDS = 120


class Heard(Struct, frozen=True):
    """A message from a door, and what the site knew when it read it.

    `serial_then` is the last serial that had been exported, and `serial_at_first` the same for the
    first message from that SD card. `written_at` is None if the door's clock was plainly wrong.
    """

    stamp: Stamp
    written_at: float | None
    serial_then: int
    serial_at_first: int
    holds: int | None = None
    problem: str = ""
    site_keys: int = 0  # How often the site's keys had changed, as far as the door knew.


def believable(written_at: float, stamp: Stamp, now: float) -> float | None:
    """`written_at`, unless it lies before the export of the door's bundle or in the future."""
    exported_at = stamp.lowest_serial / 1000
    return written_at if exported_at < written_at <= now + _CLOCKS_DIFFER_SECONDS else None


def last_of(known: Sequence[Heard], new: Heard, *, live: bool = False) -> tuple[Heard, ...]:
    """Every message that may be the door's latest, with the likeliest at the end.

    A `live` message has just come from the door. It is kept even if its counts are old, as they
    are when an earlier image of the SD card has been put back.
    """
    kept = [old for old in known if not _precedes(old, new)]
    if live or not any(_precedes(new, old) for old in kept):
        kept.append(new)
    if len({each.stamp.sd_card for each in kept}) == 1 and new.stamp.known:
        kept.sort(key=lambda each: each.stamp.number)
    elif all(each.written_at for each in kept):
        kept.sort(key=lambda each: each.written_at or 0)
    return tuple(kept)


def _precedes(first: Heard, then: Heard) -> bool:
    one, other = first.stamp, then.stamp
    if first.serial_then < other.lowest_serial:
        return True  # It had been read before the other's bundle existed.
    if first.written_at and then.written_at and first.written_at > then.written_at:
        # An old SD card that was put back can have lower counts and still be the latest.
        return False
    both_timed = bool(first.written_at and then.written_at)
    if not one.known:
        rise = other.lowest_serial - one.lowest_serial
        return other.known or rise == 0 or (rise > 0 and both_timed)
    if one.sd_card == other.sd_card:
        return one.number < other.number
    if first.serial_at_first < other.lowest_serial:
        return True  # Its SD card was in use before the other's bundle existed.
    return both_timed and one.lowest_serial < other.key_serial
