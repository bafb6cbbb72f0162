"""From the paths and arrays that callers hold to templates, and to a picture of what was found."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from edge_iris.errors import ImageError
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import from_array, read_images
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.inspection import draw_sheet
from edge_iris.vision.pipeline import Reading, read_eyes, refusal_of

EyeImage = str | os.PathLike[str] | NDArray[Any] | Image.Image

UNREADABLE = "unreadable"


class UnusableImage(ImageError, ValueError):
    """`reason` is in the words of `edge-iris identify`: "no eye", "blurred", "unreadable: ..."."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


# An image, or what `read_templates` made of it, so that its results can go into any other call.
EyeSource = EyeImage | Template | UnusableImage


def read_template(image: EyeSource) -> Template:
    """The template of the best eye in an image file, or in a grey or RGB array.

    An array that is not uint8 is spread over the range that it uses. Raises UnusableImage for
    whatever a door would refuse.
    """
    return templates_in(image)[0]


def read_templates(images: Iterable[EyeSource]) -> list[Template | UnusableImage]:
    """Reads many images on all cores. One that cannot be used gives its error in its place."""
    return [each if isinstance(each, UnusableImage) else each[0] for each in read_many(images)]


def draw(image: EyeImage) -> Image.Image:
    """A picture of what was found: the boundaries, the mask, the verdict, the strip and the code.

    An image that a door would refuse is drawn too, with the reason.
    """
    found = _readings(image)
    picture, reading = found[0] if found else (pictures_in(image)[0], None)
    return Image.fromarray(draw_sheet(picture, reading))


def templates_in(image: EyeSource, array_name: str = "the array") -> list[Template]:
    """The template of each usable eye in an image, best first."""
    if isinstance(image, UnusableImage):
        raise image
    if isinstance(image, Template):
        return [image]
    readings = [reading for _, reading in _readings(image)]
    if refusal := refusal_of(readings[0] if readings else None):
        name = name_of(image, array_name)
        raise UnusableImage(f"Cannot use {name}: {refusal}. {refusal.advice}", refusal.value)
    return [reading.template for reading in readings if not reading.refusal]


def read_many(images: Iterable[EyeSource]) -> list[list[Template] | UnusableImage]:
    """What `templates_in` gives or raises for each image."""
    listed = list(enumerate(each_image(images)))
    # Starting other processes would cost more than it saves if all have been read already.
    done = all(isinstance(image, Template | UnusableImage) for _, image in listed)
    return list((map if done else map_in_parallel)(_templates_or_error, listed))


def each_image(images: EyeSource | Iterable[EyeSource]) -> Iterable[EyeSource]:
    """One image counts as a list of one, and not as the letters or rows that it iterates over."""
    if isinstance(images, np.ndarray) and images.dtype.kind not in "OU":
        is_stack = images.ndim > 3 or (images.ndim == 3 and images.shape[2] > 4)
        return images if is_stack else [images]
    if isinstance(images, str | bytes | os.PathLike) or not isinstance(images, Iterable):
        return [images]
    return images


def pictures_in(image: EyeImage) -> list[NDArray[np.uint8]]:
    """The image as 8-bit grey or RGB. Only an ISO/IEC 19794-6 record can hold more than one."""
    try:
        if isinstance(image, str | os.PathLike):
            return list(read_images(os.fspath(image)))
        return [from_array(_pixels(image))]
    except ImageError as error:
        raise UnusableImage(str(error), f"{UNREADABLE}: {error}") from error


def name_of(image: EyeSource, otherwise: str) -> str:
    return os.fspath(image) if isinstance(image, str | os.PathLike) else otherwise


def _templates_or_error(numbered: tuple[int, EyeSource]) -> list[Template] | UnusableImage:
    index, image = numbered
    try:
        return templates_in(image, f"image {index}")
    except UnusableImage as error:
        # A new error has no traceback, which would keep the image's pixels in memory.
        return UnusableImage(str(error), error.reason)


def _readings(image: EyeImage) -> list[tuple[NDArray[np.uint8], Reading]]:
    """Each eye that was found, best first, with the picture that holds it."""
    found = [(picture, each) for picture in pictures_in(image) for each in read_eyes(picture)]
    return sorted(found, key=lambda pair: (pair[1].refusal is not None, -pair[1].score))


def _pixels(image: object) -> NDArray[Any]:
    if hasattr(image, "__array__"):
        return np.asarray(image)
    if not isinstance(image, Image.Image):
        raise TypeError(f"An image is a path or an array, not {type(image).__name__}.")
    try:
        upright = ImageOps.exif_transpose(image)  # Pillow only now decodes the file.
    except OSError as error:
        raise ImageError("the image is damaged or cut short") from error
    # Without the conversion, palette indices or CMYK inks would be read as brightness.
    return np.asarray(upright if upright.mode.startswith(("I", "F")) else upright.convert("RGB"))
