"""The one image reader."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from edge_iris.errors import ImageError
from edge_iris.image_formats import FORMATS, MAX_FILE_BYTES, MAX_PIXELS

# A damaged file is reported once, in our words.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_image(path: Path | str) -> NDArray[np.uint8]:
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise ImageError(f"{path.name} is not an image file")
        _check_length(path.stat().st_size, path.name)
        data = path.read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read {path}: {error.strerror}") from error
    return decode_image(data, path.name)


def decode_image(data: bytes, name: str) -> NDArray[np.uint8]:
    """An upright 8-bit picture, grey (H, W) or RGB (H, W, 3). `name` is for messages."""
    _check_length(len(data), name)
    _check_header(data, name)
    try:
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise ImageError(f"{name} is damaged or cut short")
    if pixels.dtype != np.uint8:
        pixels = _stretched(pixels)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    return np.asarray(pixels, np.uint8)


def encode_png(image: NDArray[np.uint8]) -> bytes:
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(".png", pixels)[1].tobytes()


def _check_length(length: int, name: str) -> None:
    if length == 0:
        raise ImageError(f"{name} is empty")
    if length > MAX_FILE_BYTES:
        raise ImageError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")


def _check_header(data: bytes, name: str) -> None:
    """Refuses by the stated size before any memory is spent on pixels."""
    too_large = f"{name} has more than the limit of {MAX_PIXELS // 10**6} megapixels"
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as header:
            if header.width * header.height > MAX_PIXELS:
                raise ImageError(too_large)
            header.verify()
    except Image.DecompressionBombError as error:
        raise ImageError(too_large) from error
    except UnidentifiedImageError as error:
        raise ImageError(f"{name} is not a PNG, JPEG, BMP, TIFF or WebP image") from error
    except (OSError, SyntaxError, ValueError, IndexError) as error:
        raise ImageError(f"{name} is damaged or cut short") from error


def _stretched(pixels: cv2.typing.MatLike) -> NDArray[np.uint8]:
    """Spreads the range that a deep image really uses over 8 bits."""
    if pixels.dtype != np.uint16:
        pixels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
    # The median keeps a lone hot or dead pixel from setting the range.
    steady = cv2.medianBlur(pixels, 3)
    darkest, brightest = float(steady.min()), float(steady.max())
    gain = 255 / (brightest - darkest or 1)
    return np.asarray(
        cv2.convertScaleAbs(np.maximum(pixels, steady.min()), steady, gain, -darkest * gain)
    )
