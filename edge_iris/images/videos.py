"""The one video reader."""

import io
import math
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.errors import ImageError
from edge_iris.images.formats import MAX_VIDEO_FRAMES, MAX_VIDEO_PIXELS, MAX_VIDEO_SECONDS
from edge_iris.images.pictures import check_length, opened

# A damaged file is reported once, in our words.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"

_QUICKTIME_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_MATROSKA = b"\x1a\x45\xdf\xa3"
_USUAL_RATE = 25.0
_MOST_BOXES = 1000
_TRACK_HEADER_END = struct.Struct(">9i2I")  # The display matrix, then the width and height.

# A video shows its stored point (x, y) at (a x + c y, b x + d y). This holds a, b, c and d.
_Matrix = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class VideoFrame:
    """`pixels` are upright and RGB, and `seconds` count from the video's start."""

    seconds: float
    pixels: NDArray[np.uint8]


def frames(
    video: Path | bytes, name: str, per_second: float = 14, about: int | None = None
) -> Iterator[VideoFrame]:
    """At most `per_second` frames a second; fewer, if that spreads `about` so many over the whole.

    Raises ImageError before the first frame, unless the video's header understates its length.
    """
    if isinstance(video, bytes):
        check_length(len(video), name)
    with io.BytesIO(video) if isinstance(video, bytes) else opened(video) as file:
        _check_container(file.read(12), name)
        mirror = _mirroring_matrix(file)
        file.seek(0)
        # As a stream, so that no file's name is ever taken for an address or a pattern.
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            # OpenCV applies only the rotation of a matrix, and would leave the eye mirrored.
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, int(mirror is None))
            for frame in _sampled(capture, name, per_second, about):
                yield VideoFrame(frame.seconds, _shown(frame.pixels, mirror)) if mirror else frame
        finally:
            capture.release()


def _sampled(
    capture: cv2.VideoCapture, name: str, per_second: float, about: int | None
) -> Iterator[VideoFrame]:
    rate = capture.get(cv2.CAP_PROP_FPS)
    rate = rate if 0 < rate < math.inf else _USUAL_RATE
    stated = max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 1)  # A browser's recording states none.
    area = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    if area > MAX_VIDEO_PIXELS:
        limit = MAX_VIDEO_PIXELS // 10**6
        raise ImageError(f"{name} has frames of more than the limit of {limit} megapixels")
    # Where frames come unevenly, their number is only a guess from the length.
    _check_duration(0, stated / rate, name)
    if about:
        per_second = min(per_second, about * rate / stated)
    last_turn = None
    for number in count(1):
        if not capture.grab():
            break
        seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or (number - 1) / rate
        _check_duration(number, seconds, name)
        # Times are rounded to milliseconds, which must not put two frames into one turn.
        if (turn := math.floor((seconds + 0.002) * per_second)) != last_turn:
            decoded, pixels = capture.retrieve()
            if decoded:
                last_turn = turn
                rgb = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
                yield VideoFrame(seconds, np.asarray(rgb, np.uint8))
    if last_turn is None:
        raise ImageError(f"{name} is damaged or cut short, or holds no video that can be decoded")


def _mirroring_matrix(file: BinaryIO) -> _Matrix | None:
    """The display matrix of an MP4's or MOV's picture track, if it mirrors the picture."""
    for end in _box_ends(file, 0, file.seek(0, io.SEEK_END), b"moov", b"trak", b"tkhd"):
        file.seek(max(0, end - _TRACK_HEADER_END.size))
        if len(data := file.read(_TRACK_HEADER_END.size)) == _TRACK_HEADER_END.size:
            a, b, _, c, d, *_, width, _ = _TRACK_HEADER_END.unpack(data)
            if width:  # A sound track has none.
                return (a, b, c, d) if a * d < b * c else None
    return None


def _box_ends(file: BinaryIO, start: int, end: int, wanted: bytes, *inner: bytes) -> Iterator[int]:
    """Where each box ends that lies at this path of box types."""
    for _ in range(_MOST_BOXES):
        file.seek(start)
        head = file.read(16)
        size, body = int.from_bytes(head[:4]) or end - start, start + 8
        if size == 1:
            size, body = int.from_bytes(head[8:]), start + 16
        if not body <= start + size <= end:
            return
        start += size
        if head[4:8] == wanted:
            yield from _box_ends(file, body, start, *inner) if inner else [start]
            if wanted != b"trak":  # A file has one moov, and a track has one tkhd.
                return


def _shown(pixels: NDArray[np.uint8], matrix: _Matrix) -> NDArray[np.uint8]:
    across, b, c, down = matrix
    if abs(b) > abs(across):
        pixels, across, down = pixels.swapaxes(0, 1), c, b
    return np.ascontiguousarray(pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])


def _check_container(start: bytes, name: str) -> None:
    """FFmpeg would also take a playlist, and fetch whatever that names."""
    avi = start[:4] == b"RIFF" and start[8:] == b"AVI "
    if not (avi or start[:4] == _MATROSKA or start[4:8] in _QUICKTIME_BOXES):
        raise ImageError(f"{name} is not an MP4, MOV, MKV, WebM or AVI video")


def _check_duration(number: int, seconds: float, name: str) -> None:
    if seconds > MAX_VIDEO_SECONDS:
        raise ImageError(f"{name} is longer than the limit of {MAX_VIDEO_SECONDS // 60} minutes")
    if number > MAX_VIDEO_FRAMES:
        raise ImageError(f"{name} has more than the limit of {MAX_VIDEO_FRAMES:,} frames")
