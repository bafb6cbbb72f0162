"""What a door saw during one visit, as `edge-iris-door record` seals it for `edge-iris replay`."""

from typing import Annotated

from msgspec import Meta, Struct

RECORDING_SUFFIX = ".recording"
# Of pixels, before they are compressed. The longest visit reads about 12 MB, and the door holds
# three compressed copies for a moment while it seals them.
MOST_RECORDED_BYTES = 16 * 2**20
MOST_RECORDED_FRAMES = 2000

_Pixels = Annotated[int, Meta(ge=0, le=8192)]


class RecordedRegion(Struct, frozen=True, array_like=True):
    """A part of a frame that the visit read, at one pixel for each `step`, compressed by zlib."""

    left: _Pixels
    top: _Pixels
    width: _Pixels
    height: _Pixels
    step: Annotated[int, Meta(ge=1, le=256)]
    greys: bytes


class RecordedFrame(Struct, frozen=True, array_like=True):
    """`lamp` is 1 for the left, -1 for the right and 0 for neither."""

    began: float
    ended: float
    gain: Annotated[float, Meta(gt=0)]
    lamp: Annotated[int, Meta(ge=-1, le=1)]
    white: bool
    backlog: int
    busy_seconds: float  # How long the door worked on it.
    regions: tuple[RecordedRegion, ...]


class Recording(Struct, frozen=True, tag=True):
    """`people` are the ids in the door's bundle, and `waived` those excused from the reflex.

    `person` is whose iris the door recognised, and `reason` why it refused, if it did.
    """

    recorded_at: float
    software: str
    settings: bytes  # The visit's own, as MessagePack.
    people: tuple[int, ...]
    waived: tuple[int, ...]
    shape: tuple[_Pixels, _Pixels]
    frames: Annotated[
        tuple[RecordedFrame, ...], Meta(min_length=1, max_length=MOST_RECORDED_FRAMES)
    ]
    person: int | None
    reason: str
