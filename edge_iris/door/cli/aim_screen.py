"""Draws a glimpse for a terminal: two pixels to a character, in the 24 greys of 256 colours."""

import textwrap
from itertools import groupby, zip_longest

import numpy as np
from PIL import Image

from edge_iris.door.ipc.glimpse import Glimpse, Thumbnail

_CAPTIONS = ("lit", "unlit")
_BLACK, _GREYS = 232, 24
_WORD_ROWS = 10
_SMALLEST, _LARGEST = 8, 64  # Pixels down a picture.


def screen(glimpse: Glimpse, columns: int, rows: int) -> str:
    """Paints over the last screen, since clearing it first would flicker."""
    columns -= 1  # Erasing from a full line's end would take its last character.
    advice = [f"\x1b[1m{line}\x1b[0m" for line in textwrap.wrap(glimpse.advice, max(columns, 1))]
    words = [f"{name:<16}{value}"[:columns] for name, value in _measures(glimpse)]
    lines = [
        *_pictures(glimpse.pictures, columns, rows - _WORD_ROWS),
        "",
        *(*advice, "")[:2],
        *words,
        "",
        "Ctrl-C ends this. Until then no eye opens the door."[:columns],
    ]
    return "\x1b[H" + "\x1b[K\n".join(lines[:rows]) + "\x1b[J"


def summary(glimpse: Glimpse) -> str:
    measures = (f"{name}: {value}." for name, value in _measures(glimpse) if glimpse.eye)
    return " ".join([glimpse.advice, *measures])


def _measures(glimpse: Glimpse) -> list[tuple[str, str]]:
    names = "Iris", "Sharpness", "Brightness", "Glints", "Mirrored scene"
    wanted = f"{glimpse.wanted_iris_pixels} px wanted"
    values = [wanted]
    if eye := glimpse.eye:
        values = [
            f"{eye.iris_pixels} px across, {wanted}",
            f"{eye.sharpness:.2f} of 1",
            f"{eye.brightness:.0f} of 255, at gain {glimpse.gain:.1f}",
            ", ".join(f"{side} {'yes' if seen else 'NO'}" for side, seen in eye.glints.items())
            or "no lights",
            f"{eye.mirrored:.0%} of the iris's light",
        ]
    return list(zip_longest(names, values, fillvalue="-"))


def _pictures(pictures: list[Thumbnail], columns: int, rows: int) -> list[str]:
    """The frame, and beside it the eye lit above the eye unlit."""
    frame, *eyes = pictures
    shape = frame.width**2 / len(frame.greys)
    height = int(min(2 * rows, (columns - 3 - len(_CAPTIONS[1])) / (shape + 0.5), _LARGEST))
    height -= height % 4
    if height < _SMALLEST:
        return []
    left = _painted(frame, round(shape * height), height)
    right = [
        f"{line} {caption * (number == 0)}"
        for eye, caption in zip(eyes, _CAPTIONS, strict=False)
        for number, line in enumerate(_painted(eye, height // 2, height // 2))
    ]
    return [" ".join(pair) for pair in zip_longest(left, right, fillvalue="")]


def _painted(picture: Thumbnail, width: int, height: int) -> list[str]:
    whole = Image.fromarray(np.frombuffer(picture.greys, np.uint8).reshape(-1, picture.width))
    greys = np.asarray(whole.resize((width, height), Image.Resampling.BOX), int)
    colours = (_BLACK + greys * _GREYS // 256).tolist()
    return [
        "".join(
            f"\x1b[38;5;{upper};48;5;{lower}m{'▀' * len(list(run))}"
            for (upper, lower), run in groupby(zip(above, below, strict=True))
        )
        + "\x1b[0m"
        for above, below in zip(colours[::2], colours[1::2], strict=True)
    ]
