"""An eye image with its boundaries drawn, made in memory for each request."""

import cv2
import numpy as np
from flask import Response, request
from numpy.typing import NDArray

from edge_iris.images.pictures import decode_image, encode_png
from edge_iris.protocol.messages import Side
from edge_iris.vision.overlay import draw_boundaries
from edge_iris.vision.pipeline import Reading, choose_eye, read_eyes

_THUMBNAIL_WIDTH, _WHOLE_WIDTH = 400, 1600
# Half the width and height of a thumbnail, in iris radii.
_CLOSE_UP = np.array([2.0, 1.5])


def outlined(
    data: bytes, *, side: Side | None = None, centre: tuple[float, float] | None = None
) -> Response:
    """A close-up of the eye that enrolment takes from the file; with `?whole`, the whole frame."""
    image = decode_image(data, "The image")
    reading = choose_eye(read_eyes(image), side=side, centre=centre)
    if "whole" in request.args:
        picture = shrunk(draw_boundaries(image, reading), _WHOLE_WIDTH)
    else:
        picture = close_up(image, reading)
    return Response(encode_png(picture), mimetype="image/png")


def close_up(image: NDArray[np.uint8], reading: Reading | None) -> NDArray[np.uint8]:
    picture = draw_boundaries(image, reading)
    if reading:
        iris = reading.eye.iris
        half = np.minimum(_CLOSE_UP * iris.radius, np.array(picture.shape[1::-1]) / 2)
        middle = np.clip([iris.x, iris.y], half, picture.shape[1::-1] - half)
        (left, top), (right, bottom) = (middle - half).astype(int), (middle + half).astype(int)
        picture = picture[top:bottom, left:right]
    return shrunk(picture, _THUMBNAIL_WIDTH)


def shrunk(picture: NDArray[np.uint8], longest_side: int) -> NDArray[np.uint8]:
    scale = longest_side / max(picture.shape)
    if scale < 1:
        size = [max(1, round(length * scale)) for length in picture.shape[1::-1]]
        picture = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
    return picture
