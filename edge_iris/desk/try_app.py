"""The page of `edge-iris try`. It has no site, and holds each open page's eye in memory alone."""

import base64
import threading
from dataclasses import asdict

import cv2
from flask import Blueprint, Flask, Response, abort, current_app, render_template, request, url_for

from edge_iris.desk.feed import Feed, Json, advice_on, view_of
from edge_iris.desk.outlines import close_up, shrunk
from edge_iris.desk.scaffold import FAILURES, guarded_app, in_words
from edge_iris.enrollment.tryout import Aim, Shown, Tryout
from edge_iris.images.formats import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.names import printable
from edge_iris.simulation.eyes import photograph
from edge_iris.site.site import NotFoundError
from edge_iris.vision.pipeline import refusal_of
from edge_iris.vision.tracking.portraits import IMAGES_PER_EYE

pages = Blueprint("try", __name__)

_MOST_PAGES = 8
_SHOWN_WIDTH = 1280
_RENDERED = {"Rendered eye A": (1, 0), "Eye A again": (1, 1), "Rendered eye B": (2, 0)}


class _OpenPages:
    """A page says when it closes. Those that could not are pushed out by newer ones."""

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
        view = view_of(shown.glance, shown.reading, refusal_of(shown.reading))
        view["picture"] = _jpeg(shrunk(shown.glance.image, _SHOWN_WIDTH))
        return _state(tryout) | {"view": view, "outcome": _outcome(shown, name)}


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


def _jpeg(image: cv2.typing.MatLike) -> str:
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return base64.b64encode(cv2.imencode(".jpg", pixels)[1].tobytes()).decode()
