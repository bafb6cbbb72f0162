"""Enrolling at the PC's own camera.

Frames and steps are PUT: they are no forms, change nothing at the site, and never wait for it.
"""

from flask import Blueprint, render_template, request
from werkzeug import Response

from edge_iris.desk.feed import Feed, Json, advice
from edge_iris.desk.http import session, site
from edge_iris.desk.views.enrol import enrol_and_show, given_name
from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.messages import Side
from edge_iris.site.site import NotFoundError
from edge_iris.vision.tracking.guided_capture import SIDES, GuidedCapture, Prompt
from edge_iris.vision.tracking.portraits import IMAGES_PER_EYE

pages = Blueprint("camera", __name__)

PASSIVE = {"camera.frame", "camera.close"}  # The page sends these with nobody there.

_ADVICE = {
    Prompt.LEAN_BACK: advice(
        "plain", "Lean back", "Then show the same eye again, for a fresh try."
    ),
    Prompt.OTHER_EYE: advice("warn", "That eye is taken already", "Show the other eye."),
}


@pages.get("/enrol/camera")
@pages.get("/people/<int:number>/camera")
def start(number: int | None = None) -> str:
    person = None if number is None else site().person(number)
    session().held.sitting = feed, sitting = Feed(), GuidedCapture()
    return render_template(
        "enrol_camera.html",
        token=feed.token,
        state=_state(sitting),
        person=person,
        known_as=person and site().label(person),
        sides=SIDES,
        images=IMAGES_PER_EYE,
    )


@pages.put("/enrol/camera/<token>/frame")
def frame(token: str) -> Json:
    feed, sitting = _sitting(token)
    with feed.mutex:
        glance = feed.glance()
        guidance = sitting.see(glance.seconds, glance.readings, glance.shots)
        eye = sitting.eyes[sitting.side or "left"]
        view = feed.view(glance, guidance.wanted, eye, _ADVICE.get(guidance.prompt))
        return _state(sitting) | {"view": view}


@pages.put("/enrol/camera/<token>/<any(left, right):side>")
def step(token: str, side: Side) -> Json:
    feed, sitting = _sitting(token)
    with feed.mutex:
        (sitting.skip if "skip" in request.args else sitting.take)(side)
        return _state(sitting)


@pages.post("/enrol/camera/<token>")
def enrol(token: str) -> Response:
    feed, sitting = _sitting(token)
    with feed.mutex:
        files = [
            (f"{side}/camera-{n}.png", encode_png(portrait.image))
            for side, eye in sitting.passed.items()
            for n, portrait in enumerate(eye.kept, 1)
        ]
    if not files:
        raise EdgeIrisError("No eye has passed its fresh try yet.")
    response = enrol_and_show(files, given_name())
    session().held.sitting = None
    return response


@pages.delete("/enrol/camera/<token>")
def close(token: str) -> Response:
    _sitting(token)
    session().held.sitting = None
    return Response(status=204)


def _sitting(token: str) -> tuple[Feed, GuidedCapture]:
    held = session().held.sitting
    if held is None or held[0].token != token:
        raise NotFoundError("The desk no longer holds these pictures. Reload the page.")
    return held


def _state(sitting: GuidedCapture) -> Json:
    eyes = {s: {"stage": sitting.stages[s], "kept": len(sitting.eyes[s].kept)} for s in SIDES}
    return {"side": sitting.side, "eyes": eyes}
