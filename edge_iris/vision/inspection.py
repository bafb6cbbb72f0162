"""One sheet that shows each stage of reading an eye."""

import textwrap

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip, sheet_points
from edge_iris.vision.overlay import draw_boundaries, tint
from edge_iris.vision.pipeline import Reading, refusal_of

Pixels = NDArray[np.uint8]

_WIDTH, _MOST_HEIGHT = 768, 576
_LETTERS_IN_A_LINE = 80
_PAPER, _INK, _GOOD, _BAD = (24, 26, 30), (225, 228, 232), (90, 220, 140), (255, 130, 110)


def draw_sheet(image: Pixels, reading: Reading | None) -> Pixels:
    """The eye with its boundaries and mask, the verdict and quality, the strip and the code."""
    parts = [_fitted(_around_the_eye(draw_boundaries(image, reading), reading))]
    if refusal := refusal_of(reading):
        verdict = f"{refusal.capitalize()}. {refusal.advice}"
        parts += [_line(text, _BAD) for text in textwrap.wrap(verdict, _LETTERS_IN_A_LINE)]
    else:
        parts.append(_line("Good enough to enrol or to open a door.", _GOOD))
    if reading:
        signs = reading.code.signs()
        code = (128 + 110 * signs.reshape(-1, signs.shape[-1]).astype(int)).astype(np.uint8)
        parts += [
            _line(reading.quality.describe().capitalize()),
            _line("Unwrapped, with the pupil at the top (red is hidden)"),
            _stretched(_strip_picture(reading.strip), 96, cv2.INTER_CUBIC),
            _line("Iris code (grey is unknown)"),
            _stretched(np.dstack([code] * 3), 96, cv2.INTER_NEAREST),
        ]
    return np.vstack(parts)


def bare_strip(reading: Reading | None) -> tuple[Pixels, Pixels]:
    """The strip's grey levels, and its mask with 255 on usable iris. Black with no eye."""
    if reading is None:
        blank = np.zeros((ROWS, COLUMNS), np.uint8)
        return blank, blank
    fine = reading.eye.detail.sample(*sheet_points(reading.eye))
    grey = np.rint(cv2.resize(fine, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)).clip(0, 255)
    return grey.astype(np.uint8), reading.strip.usable.astype(np.uint8) * np.uint8(255)


def _around_the_eye(picture: Pixels, reading: Reading | None) -> Pixels:
    if reading is None:
        return picture
    iris = reading.eye.iris
    left, top = max(0, int(iris.x - 4 * iris.radius)), max(0, int(iris.y - 3 * iris.radius))
    return picture[top : int(iris.y + 3 * iris.radius), left : int(iris.x + 4 * iris.radius)]


def _fitted(picture: Pixels) -> Pixels:
    scale = min(_WIDTH / picture.shape[1], _MOST_HEIGHT / picture.shape[0])
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    sheet = np.full((height, _WIDTH, 3), _PAPER, np.uint8)
    left = (_WIDTH - width) // 2
    sheet[:, left : left + width] = cv2.resize(picture, (width, height), interpolation=method)
    return sheet


def _strip_picture(strip: Strip) -> Pixels:
    spread = float(strip.pixels.std()) + 1e-3
    grey = np.clip(128 + 45 * (strip.pixels - strip.pixels.mean()) / spread, 0, 255)
    picture = np.dstack([grey.astype(np.uint8)] * 3)
    tint(picture, ~strip.usable)
    return picture


def _stretched(picture: Pixels, height: int, method: int) -> Pixels:
    return np.asarray(cv2.resize(picture, (_WIDTH, height), interpolation=method), np.uint8)


def _line(text: str, colour: tuple[int, int, int] = _INK) -> Pixels:
    line = np.full((30, _WIDTH, 3), _PAPER, np.uint8)
    cv2.putText(line, text, (10, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
    return line
