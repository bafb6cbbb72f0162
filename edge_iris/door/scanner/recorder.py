"""Keeps the parts of each frame that a visit read, so that the same code can read them again."""

import secrets
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec
import numpy as np

from edge_iris import __version__
from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import read_key
from edge_iris.door.hardware.camera import Frame
from edge_iris.door.record_order import recordings_dir
from edge_iris.door.scanner.visit import Visit, VisitSettings
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.recording import (
    MOST_RECORDED_BYTES,
    MOST_RECORDED_FRAMES,
    RECORDING_SUFFIX,
    RecordedFrame,
    RecordedRegion,
    Recording,
)
from edge_iris.protocol.rules import Person
from edge_iris.protocol.sealing import seal
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.tracking.alignment import resampled
from edge_iris.vision.tracking.picture import FramePicture, Grey, Region


@dataclass(frozen=True, slots=True)
class _NotedPicture:
    picture: FramePicture
    note: Callable[[Region, Grey], None]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.picture.shape

    def read(self, region: Region) -> Grey:
        self.note(region, grey := self.picture.read(region))
        return grey


@dataclass(slots=True)
class _StoredPicture:
    """The regions that were read of one frame."""

    shape: tuple[int, ...]
    regions: dict[Region, Grey] = field(default_factory=dict)

    def read(self, region: Region) -> Grey:
        """Another processor may round otherwise and ask for a region nearby, which is made up."""
        if not self.regions:
            return np.zeros(region.shape, np.uint8)
        held = min(self.regions, key=lambda each: _unlikeness(each, region))
        if held == region:
            return self.regions[held]
        offset = (region.step - held.step) / 2
        left = (region.left - held.left + offset) / held.step
        top = (region.top - held.top + offset) / held.step
        return resampled(self.regions[held], left, top, region.step / held.step, region.shape[::-1])


def _unlikeness(one: Region, other: Region) -> tuple[int, int]:
    edges = (abs(a - b) for a, b in zip(_edges(one), _edges(other), strict=True))
    return abs(one.step - other.step), sum(edges)


def _edges(region: Region) -> tuple[int, ...]:
    return region.left, region.top, region.left + region.width, region.top + region.height


class _RegionStore:
    """Another core compresses each region at once, which saves memory and delays no visit.

    A visit's frames refer to this, so it must not refer to the visit: the circle would keep them.
    """

    def __init__(self) -> None:
        self.bytes = 0
        self._compressor = ThreadPoolExecutor(1)  # Its thread ends with the store.

    def keep(
        self, regions: dict[Region, Future[RecordedRegion]], region: Region, grey: Grey
    ) -> None:
        self.bytes += grey.size
        if self.bytes <= MOST_RECORDED_BYTES:
            place = region.left, region.top, region.width, region.height, region.step
            regions[region] = self._compressor.submit(
                lambda: RecordedRegion(*place, zlib.compress(grey.tobytes(), 1))
            )


class Recorder:
    """Give `attend` its `see`. A visit that outgrows the limits is kept only as far as they go."""

    def __init__(self, visit: Visit, now: Callable[[], float]) -> None:
        self._visit, self._now, self._store = visit, now, _RegionStore()
        self._frames: list[tuple[RecordedFrame, dict[Region, Future[RecordedRegion]]]] = []
        self._shape: tuple[int, ...] = (0, 0)

    def see(self, frame: Frame) -> None:
        if self._store.bytes >= MOST_RECORDED_BYTES or len(self._frames) == MOST_RECORDED_FRAMES:
            self._visit.see(frame)
            return
        regions: dict[Region, Future[RecordedRegion]] = {}
        self._shape, started = frame.picture.shape, self._now()
        picture = _NotedPicture(frame.picture, partial(self._store.keep, regions))
        self._visit.see(replace(frame, picture=picture))
        timing, lights = (frame.began, frame.ended, frame.gain), (int(frame.lamp or 0), frame.white)
        noted = RecordedFrame(*timing, *lights, frame.backlog, self._now() - started, ())
        self._frames.append((noted, regions))

    def save(self, config: Config, owners: Sequence[Person], beat: Callable[[], None]) -> None:
        """Seals the finished visit for the site. `owners` says whose each eye of the gallery is."""
        verdict, frames = self._visit.verdict, []
        assert verdict
        for frame, regions in self._frames:
            compressed = tuple(each.result() for each in regions.values())
            frames.append(msgspec.structs.replace(frame, regions=compressed))
            beat()
        known = {owner.id: owner for owner in owners if owner.id is not None}
        height, width = self._shape
        recording = Recording(
            recorded_at=time.time(),
            software=__version__,
            settings=msgspec.msgpack.encode(self._visit.settings),
            people=tuple(known),
            waived=tuple(number for number, owner in known.items() if owner.reflex_waived),
            shape=(height, width),
            frames=tuple(frames),
            person=owners[verdict.match.index].id if verdict.match else None,
            reason=str(verdict.reason),
        )
        recordings_dir(config).mkdir(parents=True, exist_ok=True)
        name = f"{int(recording.recorded_at)}-{secrets.token_hex(4)}{RECORDING_SUFFIX}"
        write_atomically(recordings_dir(config) / name, seal(read_key(config), recording))


def settings_of(recording: Recording) -> VisitSettings:
    try:
        return msgspec.msgpack.decode(recording.settings, type=VisitSettings)
    except msgspec.DecodeError:
        raise EdgeIrisError(
            f"It was recorded by Edge Iris {recording.software}, whose settings this version "
            "cannot read. Record again once the door and this PC have the same version."
        ) from None


def frames_of(recording: Recording) -> Iterator[Frame]:
    room = MOST_RECORDED_BYTES
    for each in recording.frames:
        picture = _StoredPicture(recording.shape)
        for held in each.regions:
            region = Region(held.left, held.top, held.width, held.height, held.step)
            room -= (size := region.shape[0] * region.shape[1])
            try:
                if room < 0 or not size:
                    raise ValueError
                greys = zlib.decompressobj().decompress(held.greys, size)
                picture.regions[region] = np.frombuffer(greys, np.uint8).reshape(region.shape)
            except (ValueError, zlib.error):
                raise EdgeIrisError("Its pictures are damaged.") from None
        lamp = Lamp(each.lamp) if each.lamp else None
        yield Frame(picture, each.began, each.ended, each.gain, lamp, each.white, each.backlog)
