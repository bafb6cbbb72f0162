"""The one image reader."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from edge_iris.errors import ImageError
from edge_iris.images import iso_records
from edge_iris.images.formats import FORMAT_NAMES, FORMATS, MAX_PIXELS, byte_limit, is_video

# A damaged file is reported once, in our words.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
warnings.filterwarnings("ignore", module=r"PIL\.")

_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def read_image(path: Path | str) -> NDArray[np.uint8]:
    return next(read_images(path))


def read_images(path: Path | str) -> Iterator[NDArray[np.uint8]]:
    """The file's one picture, or each of an iris record's."""
    path = Path(path)
    if is_video(path):
        raise ImageError(f"{path.name} is a video, and a still image is needed here")
    with opened(path) as file:
        return _decoded(file.read(), path.name)


def decode_image(data: bytes, name: str) -> NDArray[np.uint8]:
    """An upright 8-bit picture, grey (H, W) or RGB (H, W, 3). `name` is for messages."""
    return next(_decoded(data, name))


def decode_record_image(image: iso_records.RecordImage, name: str) -> NDArray[np.uint8]:
    pixels = _decode_file(image.file, f"{name} holds an image that")
    return pixels[:: -1 if image.upside_down else 1, :: -1 if image.mirrored else 1].copy()


def side_in_record(path: Path) -> Literal["left", "right"] | None:
    """Of the image that `read_image` gives. None if the file does not say, or is damaged."""
    with suppress(ImageError), opened(path) as file:
        if (data := file.read()).startswith(iso_records.SIGNATURE):
            return iso_records.images_in(data, path.name)[0].side
    return None


def encode_png(image: NDArray[np.uint8]) -> bytes:
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(".png", pixels)[1].tobytes()


def from_array(array: NDArray[Any]) -> NDArray[np.uint8]:
    """As `decode_image` gives a file, from numbers of any depth. An alpha channel is dropped."""
    if array.dtype.kind not in "uif":
        raise ImageError(f"the array holds {array.dtype}, and an image holds integers or floats")
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise ImageError(
            f"the array's shape is {array.shape}, and an image's is (height, width) or "
            "(height, width, 3)"
        )
    _check_size(array.shape[:2], "the array")
    array = np.atleast_3d(array)
    return _eight_bits(
        np.ascontiguousarray(array[..., :3] if array.shape[2] > 2 else array[..., 0])
    )


def _eight_bits(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Spreads the range that a deep image really uses over 8 bits."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype != np.uint16:
        pixels = pixels.astype(np.float32)
        known = np.isfinite(pixels)
        # Not 0, which may lie far outside the range and would then widen it.
        pixels[~known] = pixels[known].min() if known.any() else 0
    # The median keeps a lone hot or dead pixel from setting the range.
    steady = cv2.medianBlur(pixels, 3)
    darkest, brightest = float(steady.min()), float(steady.max())
    gain = 255 / (brightest - darkest or 1)
    return np.asarray(
        cv2.convertScaleAbs(np.maximum(pixels, steady.min()), steady, gain, -darkest * gain)
    )


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """An image or a video, if it is an ordinary file within the limit."""
    try:
        if path.exists() and not path.is_file():
            raise ImageError(f"{path.name or path} is not an image file")
        check_length(path.stat().st_size, path.name)
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise ImageError(f"cannot read {path}: {error.strerror}") from error


def check_length(length: int, name: str) -> None:
    if length == 0:
        raise ImageError(f"{name} is empty")
    if length > byte_limit(name):
        raise ImageError(f"{name} is larger than the limit of {byte_limit(name) // 10**6} MB")


def _decoded(data: bytes, name: str) -> Iterator[NDArray[np.uint8]]:
    check_length(len(data), name)
    if data.startswith(iso_records.SIGNATURE):
        yield from (decode_record_image(each, name) for each in iso_records.images_in(data, name))
    else:
        yield _decode_file(data, name)


def _decode_file(data: bytes, name: str) -> NDArray[np.uint8]:
    """Refuses by the stated size before any memory is spent on pixels."""
    try:
        if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS:
            return _decode_heif(data, name)
        with Image.open(io.BytesIO(data), formats=FORMATS) as header:
            _check_size(header.size, name)
            header.verify()
        pixels = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        )
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except UnidentifiedImageError as error:
        raise ImageError(f"{name} is not a {FORMAT_NAMES} image") from error
    except (OSError, SyntaxError, ValueError, IndexError, EOFError, RuntimeError, cv2.error):
        pixels = None
    if pixels is None:
        raise ImageError(f"{name} is damaged or cut short")
    pixels = _eight_bits(pixels)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels)


def _decode_heif(data: bytes, name: str) -> NDArray[np.uint8]:
    try:
        import pi_heif  # Few files need it, and Windows on ARM has none.
    except ImportError:
        raise ImageError(f"{name} is HEIC, which this computer cannot read. Use JPEG") from None
    heif = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    _check_size(heif.size, name)
    return from_array(np.array(heif))


def _check_size(size: tuple[int, ...], name: str) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise _too_large(name)


def _too_large(name: str) -> ImageError:
    return ImageError(f"{name} has more than the limit of {MAX_PIXELS // 10**6} megapixels")
