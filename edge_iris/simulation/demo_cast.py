"""The demo's rendered people, and the doorway that they step up to."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edge_iris.door.config import Config
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.simulation import fakes, visitors
from edge_iris.simulation.doorway import (
    Conditions,
    Pixels,
    Sight,
    SimulatedCamera,
    nobody,
    photographed,
    simulated_doorway,
)
from edge_iris.simulation.fields import Field
from edge_iris.vision.liveness.glint_sequence import Lamp

EYES = {"Ada": (11, 12), "Ben": (21, 22), "Chloe": (31, 32)}  # Left and right identities.
STRANGER = 91

CAST: dict[str, Callable[[], Sight]] = {
    "Ada": partial(visitors.person, EYES["Ada"][0], 4),
    "Ben": partial(visitors.person, EYES["Ben"][1], 2, glasses=True),
    "stranger": partial(visitors.person, STRANGER, 3),
    "print": partial(fakes.paper_print, EYES["Ada"][0], 4),
    "cut-out": partial(fakes.print_over_an_eye, EYES["Ada"][0], 4, hole="wide"),
}


def mark_of(config: Config, who: str) -> Path:
    """While this file exists, `who` stands at the door. The scanner is another process."""
    return config.door.state_dir / f"{who}.at-the-door"


def open_demo_doorway(config: Config) -> Doorway:
    present: dict[str, Sight] = {}

    def sight(seconds: float, conditions: Conditions) -> Field:
        for who, make in CAST.items():
            if not mark_of(config, who).exists():
                present.pop(who, None)
            elif who not in present:
                present[who] = visitors.arriving(seconds, make())
        return next(iter(present.values()), nobody)(seconds, conditions)

    return simulated_doorway(SimulatedCamera(sight, real_time=True))


def film_strip() -> Pixels:
    """Ada's eye above two prints of it: under each lamp, and after a second of white light."""
    moments = {
        "left light": Conditions(Lamp.LEFT),
        "right light": Conditions(Lamp.RIGHT),
        "white LED": Conditions(Lamp.RIGHT, white=((-1.0, math.inf),)),
    }
    rng, rows = np.random.default_rng(0), []
    for who, label in (("Ada", "live eye"), ("print", "print"), ("cut-out", "cut-out print")):
        sight = CAST[who]()
        tiles = [
            _captioned(photographed(sight(0.4, conditions), rng), f"{label}, {light}")
            for light, conditions in moments.items()
        ]
        rows.append(np.hstack(tiles))
    return np.vstack(rows)


def _captioned(frame: Pixels, caption: str) -> Pixels:
    tile = cv2.copyMakeBorder(frame[70:290, 100:380], 30, 4, 2, 2, cv2.BORDER_CONSTANT, value=255)
    cv2.putText(tile, caption, (6, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 0, 1, cv2.LINE_AA)
    return np.asarray(tile, np.uint8)
