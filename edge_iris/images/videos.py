"""The one video reader."""

import io
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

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
        file.seek(0)
        # As a stream, so that no file's name is ever taken for an address or a pattern.
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            yield from _sampled(capture, name, per_second, about)
        finally:
            capture.release()


def _sampled(
    capture: cv2.VideoCapture, name: str, per_second: float, about: int | None
) -> Iterator[VideoFrame]:
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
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
