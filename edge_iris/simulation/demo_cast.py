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
    Sight,
    SimulatedCamera,
    nobody,
    photographed,
    simulated_doorway,
)
from edge_iris.simulation.face import Face
from edge_iris.simulation.fields import Field
from edge_iris.simulation.head import LEFT, RIGHT, Head
from edge_iris.simulation.reader_head import FOCAL_PIXELS, FRAME_SIZE
from edge_iris.simulation.visitors import Traits
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.tracking.picture import Grey, Region

EYES = {"Ada": (11, 12), "Ben": (21, 22), "Chloe": (31, 32)}  # Left and right identities.
STRANGER = 91
_SEED = 4


def _owner(name: str, seed: int, traits: Traits) -> Sight:
    head = Head(seed)
    sides = zip(EYES[name], (LEFT, RIGHT), strict=True)
    faces = [Face(identity, seed, head.eye_place(side)) for identity, side in sides]
    return head.showing([(face, visitors.living(face, head, traits)) for face in faces])


CAST: dict[str, Callable[[], Sight]] = {
    "Ada": partial(_owner, "Ada", _SEED, Traits()),
    "Ben": partial(_owner, "Ben", 2, Traits(glasses=True)),
    "stranger": partial(visitors.person, STRANGER, 3),
    "print": partial(fakes.paper_print, EYES["Ada"][0], _SEED),
    "cut-out": partial(fakes.print_over_an_eye, EYES["Ada"][0], _SEED, hole="narrow"),
}


def mark_of(config: Config, who: str) -> Path:
    """While this file exists, `who` stands at the door. The scanner is another process."""
    return config.door.state_dir / f"{who}.at-the-door"


def open_demo_doorway(config: Config) -> Doorway:
    present: dict[str, Sight] = {}

    def sight(seconds: float, conditions: Conditions, region: Region) -> Field:
        for who, make in CAST.items():
            if not mark_of(config, who).exists():
                present.pop(who, None)
            elif who not in present:
                present[who] = visitors.arriving(seconds, make())
        return next(iter(present.values()), nobody)(seconds, conditions, region)

    return simulated_doorway(SimulatedCamera(sight, real_time=True))


def film_strip() -> Grey:
    """Ada's eye above two prints of it: under each lamp, and after a second of white light."""
    moments = {
        "left light": Conditions(Lamp.LEFT),
        "right light": Conditions(Lamp.RIGHT),
        "white LED": Conditions(Lamp.RIGHT, white=((-1.0, math.inf),)),
    }
    x, y, z = Head(_SEED).eye_place(LEFT)
    across, down = (
        half / 2 + FOCAL_PIXELS * at / z for half, at in zip(FRAME_SIZE, (x, y), strict=True)
    )
    region = Region(round(across) - 150, round(down) - 110, 300, 220)
    rng, rows = np.random.default_rng(0), []
    for who, label in (("Ada", "live eye"), ("print", "print"), ("cut-out", "cut-out print")):
        sight = CAST[who]()
        tiles = [
            _captioned(photographed(sight(0.4, conditions, region), rng), f"{label}, {light}")
            for light, conditions in moments.items()
        ]
        rows.append(np.hstack(tiles))
    return np.vstack(rows)


def _captioned(frame: Grey, caption: str) -> Grey:
    tile = cv2.copyMakeBorder(frame, 30, 4, 2, 2, cv2.BORDER_CONSTANT, value=255)
    cv2.putText(tile, caption, (6, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 0, 1, cv2.LINE_AA)
    return np.asarray(tile, np.uint8)
