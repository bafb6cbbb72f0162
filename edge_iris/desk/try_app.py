"""The page of `edge-iris try`. It has no site, and holds each open page's eye in memory alone."""

import base64
import threading
from dataclasses import asdict

import cv2
import numpy as np
from flask import Blueprint, Flask, Response, abort, current_app, render_template, request, url_for
from numpy.typing import NDArray

from edge_iris.desk.feed import Feed, Json, advice, advice_on, view_of
from edge_iris.desk.outlines import close_up, shrunk
from edge_iris.desk.scaffold import FAILURES, guarded_app, in_words
from edge_iris.enrollment.shortfall import too_small
from edge_iris.enrollment.tryout import Aim, Shown, Tryout
from edge_iris.images.formats import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.names import printable
from edge_iris.simulation.eyes import photograph
from edge_iris.site.site import NotFoundError
from edge_iris.vision.channel import to_grey
from edge_iris.vision.encoding.quality import LEAST_IRIS_DIAMETER
from edge_iris.vision.pipeline import refusal_of
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.segment import find_eyes
from edge_iris.vision.tracking.portraits import IMAGES_PER_EYE

pages = Blueprint("try", __name__)

_MOST_PAGES = 8
_SHOWN_WIDTH = 1280
_MOST_PIXELS_TO_ENLARGE = 4_000_000
_SURELY_AN_EYE = 0.995
_CLOSE_UP = "Use a close-up of one open eye."
_RENDERED = {"Rendered eye A": (1, 0), "Eye A again": (1, 1), "Rendered eye B": (2, 0)}


class _OpenPages:
    """A page tells the server when it closes. If one fails to, newer pages push it out."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._pages: dict[str, tuple[Feed, Tryout]] = {}

    def open(self) -> str:
        feed = Feed()
        with self._mutex:
            self._pages[feed.token] = feed, Tryout()
            self._pages = dict(list(self._pages.items())[-_MOST_PAGES:])
        return feed.token

    def use(self, token: str) -> tuple[Feed, Tryout]:
        with self._mutex:
            if token not in self._pages:
                raise NotFoundError("This page is out of date. Reload it.")
            self._pages[token] = page = self._pages.pop(token)
            return page

    def close(self, token: str) -> None:
        with self._mutex:
            self._pages.pop(token, None)


def create_try_app() -> Flask:
    app = guarded_app()
    app.extensions["pages"] = _OpenPages()
    app.register_blueprint(pages)
    for kind in FAILURES:
        app.register_error_handler(kind, _explain)
    return app


def _explain(error: Exception) -> Response:
    return Response(*in_words(error), mimetype="text/plain")


def _open_pages() -> _OpenPages:
    found: _OpenPages = current_app.extensions["pages"]
    return found


@pages.get("/")
def start() -> str:
    return render_template(
        "try.html",
        token=_open_pages().open(),
        images=IMAGES_PER_EYE,
        suffixes=sorted(IMAGE_SUFFIXES | VIDEO_SUFFIXES),
        rendered=[(name, url_for("try.rendered", name=name)) for name in _RENDERED],
    )


@pages.get("/rendered/<name>")
def rendered(name: str) -> Response:
    """For someone with neither a camera that will do nor a picture of an eye."""
    if name not in _RENDERED:
        abort(404)
    return Response(encode_png(photograph(*_RENDERED[name])), mimetype="image/png")


@pages.put("/page/<token>/frame")
def frame(token: str) -> Json:
    feed, tryout = _open_pages().use(token)
    with feed.mutex:
        glance, aim = feed.glance(), tryout.aim
        shown = tryout.see(glance)
        here = shown.reading if shown.glance is glance else next(iter(glance.readings), None)
        outcome = _outcome(shown, "Camera") if aim is not tryout.aim else None
        view = feed.view(glance, here, tryout.portraits)
        return _state(tryout) | {"view": view, "outcome": outcome}


@pages.put("/page/<token>/file")
def file(token: str) -> Json:
    feed, tryout = _open_pages().use(token)
    name = printable(request.args["name"])
    with feed.mutex:
        shown = tryout.read_file(name, request.get_data())
        refusal, outcome = refusal_of(shown.reading), _outcome(shown, name)
        if outcome["refused"] and refusal in (Refusal.NO_EYE, Refusal.TOO_FAR):
            outcome["refused"] = _ask_for_a_close_up(shown)
        view = view_of(shown.glance, shown.reading, refusal)
        view["picture"] = _jpeg(shrunk(shown.glance.image, _SHOWN_WIDTH))
        return _state(tryout) | {"view": view, "outcome": outcome}


@pages.put("/page/<token>/<any(look, enrol, try, forget):step>")
def step(token: str, step: str) -> Json:
    feed, tryout = _open_pages().use(token)
    with feed.mutex:
        if step == "forget":
            tryout.forget()
        else:
            tryout.begin(Aim(step))
        return _state(tryout)


@pages.delete("/page/<token>")
def close(token: str) -> Response:
    _open_pages().close(token)
    return Response(status=204)


def _state(tryout: Tryout) -> Json:
    return {"aim": tryout.aim, "hasEye": tryout.has_eye, "kept": len(tryout.portraits.kept)}


def _outcome(shown: Shown, source: str) -> Json:
    refused = not (shown.enrolled or shown.tried)
    return {
        "source": source,
        "picture": _jpeg(close_up(shown.glance.image, shown.reading)),
        "enrolled": shown.enrolled,
        "tried": shown.tried and asdict(shown.tried),
        "refused": advice_on(refusal_of(shown.reading), shown.reading) if refused else None,
    }


def _ask_for_a_close_up(shown: Shown) -> Json:
    """A photograph of a whole face seldom has enough pixels across its iris, even to find it."""
    if shown.reading and shown.reading.refusal is Refusal.TOO_FAR:
        pixels: float | None = shown.reading.quality.iris_diameter
    else:
        pixels = _tiny_iris_diameter(shown.glance.image)
    if pixels:
        return advice("warn", "The iris is too small", f"{too_small(pixels)} {_CLOSE_UP}")
    text = (
        "If this shows a whole face, the iris is too small: it must be sharp, and at least "
        f"{LEAST_IRIS_DIAMETER:.0f} pixels across. {_CLOSE_UP}"
    )
    return advice("warn", "No iris found", text)


def _tiny_iris_diameter(image: NDArray[np.uint8]) -> float | None:
    """Enlarging the picture lets an iris be found and measured, though not recognised."""
    if image.shape[0] * image.shape[1] > _MOST_PIXELS_TO_ENLARGE:
        return None
    doubled = cv2.resize(to_grey(image), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    eyes = find_eyes(np.asarray(doubled, np.uint8))
    # A radius in the doubled picture is a diameter in the original.
    diameters = (eye.iris.radius for eye in eyes if eye.certainty > _SURELY_AN_EYE)
    return next((each for each in diameters if each < LEAST_IRIS_DIAMETER), None)


def _jpeg(image: cv2.typing.MatLike) -> str:
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return base64.b64encode(cv2.imencode(".jpg", pixels)[1].tobytes()).decode()
