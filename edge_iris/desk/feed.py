"""The server's half of static/camera.js: a frame comes in, and what to draw and say goes back."""

import secrets
import threading

import numpy as np
from flask import request

from edge_iris.desk.wording import sentence
from edge_iris.enrollment.shortfall import WHAT_WORKS, too_small
from edge_iris.enrollment.viewfinder import Glance, Viewfinder
from edge_iris.images.pictures import decode_image
from edge_iris.vision.encoding.quality import LEAST_IRIS_DIAMETER, LEAST_USABLE
from edge_iris.vision.eye import Boundary, directions
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.portraits import Portraits

Json = dict[str, object]

_OUTLINE_POINTS = 48
_TOO_LITTLE_PATTERN = "Hold still and come closer. If that does not help, use an infrared camera."


class Feed:
    """One page's frames. Only that page knows the `token`. Hold `mutex` while working on one."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe()
        self.mutex = threading.Lock()
        self._viewfinder, self._run = Viewfinder(), ""

    def glance(self) -> Glance:
        """The request's frame. Its `run` changes whenever a camera is switched on."""
        image = decode_image(request.get_data(), "The camera's picture")
        if (run := request.args["run"]) != self._run:
            self._viewfinder, self._run = Viewfinder(), run
        return self._viewfinder.see(request.args.get("ms", 0, int) / 1000, image)

    def view(
        self, glance: Glance, wanted: Reading | None, eye: Portraits, instead: Json | None = None
    ) -> Json:
        """`eye` is the one being taken. `instead` takes the place of the gate's advice."""
        self._viewfinder.judge(wanted)
        shortfall, trouble = self._viewfinder.shortfall, self._viewfinder.trouble
        if eye.disagree and not (instead or trouble):
            instead = advice("warn", "The frames do not match each other", _TOO_LITTLE_PATTERN)
        return view_of(glance, wanted, trouble) | {
            "shortfall": shortfall
            and {"title": shortfall.title, "text": shortfall.text, "works": WHAT_WORKS},
            **({"advice": instead} if instead else {}),
        }


def view_of(glance: Glance, wanted: Reading | None, trouble: Refusal | None) -> Json:
    height, width = glance.image.shape[:2]
    eyes = [
        {
            "iris": _outline(each.eye.iris),
            "pupil": _outline(each.eye.pupil),
            "wanted": each is wanted,
            "good": not each.refusal,
        }
        for each in glance.readings
        if each.refusal is not Refusal.NO_EYE
    ]
    shown = wanted if wanted and wanted.refusal is not Refusal.NO_EYE else None
    return {
        "width": width,
        "height": height,
        "eyes": eyes,
        "advice": advice_on(trouble, wanted),
        "gauges": shown and _gauges(shown),
    }


def advice(tone: str, title: str, text: str) -> Json:
    return {"tone": tone, "title": title, "text": text}


def advice_on(trouble: Refusal | None, reading: Reading | None) -> Json:
    if trouble is None:
        return advice("good", "Good", "This is a picture that a door could use.")
    text = trouble.advice
    if reading and trouble is reading.refusal is Refusal.TOO_FAR:
        text = f"{too_small(reading.quality.iris_diameter)} {text}"
    return advice("warn", sentence(trouble), text)


def _gauges(reading: Reading) -> Json:
    """Each `level` is 1 where the gate begins to pass."""
    quality = reading.quality
    return {
        "size": {
            "text": f"{int(quality.iris_diameter)} px",
            "level": quality.iris_diameter / LEAST_IRIS_DIAMETER,
        },
        "usable": {"text": f"{quality.usable:.0%}", "level": quality.usable / LEAST_USABLE},
        "sharpness": {"text": f"{quality.sharpness:.0%}", "level": 2 * quality.sharpness},
    }


def _outline(boundary: Boundary) -> object:
    points = boundary.points(*directions(_OUTLINE_POINTS)).T
    return points.astype(np.float64).round(1).tolist()
