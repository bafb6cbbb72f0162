"""What the link adds: how the doors stand now, unlocking one, and captures that come by it."""

from contextvars import copy_context
from dataclasses import dataclass

from flask import Blueprint, render_template
from werkzeug import Response

from edge_iris.desk.http import back, field, go, session, site
from edge_iris.desk.session import RemoteCapture
from edge_iris.errors import EdgeIrisError, Remedy
from edge_iris.protocol.names import clean_name
from edge_iris.site.actor import actor
from edge_iris.site.doors import inbox
from edge_iris.site.doors.broker import require_link
from edge_iris.site.doors.status import door_status, door_statuses, lockdowns
from edge_iris.site.link.health import Concern, concerns, reminders
from edge_iris.site.link.home_assistant import exposure, home_assistant_words
from edge_iris.site.link.orders import capture_at, unlock_once
from edge_iris.site.link.session import Presence

pages = Blueprint("link", __name__)


@dataclass(frozen=True, slots=True)
class LinkState:
    url: str
    connected: bool
    problem: EdgeIrisError | None
    home_assistant: list[str]
    doors: dict[str, Presence]


@pages.app_template_global()
def link_state() -> LinkState | None:
    syncer = session().syncer
    link = syncer.link
    with site().reading():
        if (broker := site().settings.link.broker) is None:
            return None
        doors = {door.name: link.presence(door.name) for door in site().doors()}
        home = [home_assistant_words(site()), *exposure(site())]
    connected = bool(link.connection and link.connection.connected)
    return LinkState(broker.url, connected, syncer.problem, home, doors)


@dataclass(frozen=True, slots=True)
class HealthView:
    concerns: list[Concern]
    reminders: list[tuple[str, Remedy | None]]
    lockdowns: dict[str, list[str]]


@pages.app_template_global()
def health(door: str | None = None) -> HealthView:
    """What `edge-iris status` says of the whole site, or of one door."""
    link = session().syncer.link
    with site().reading():
        found = [
            each for each in concerns(site(), link) if door is None or each.door in (door, None)
        ]
        statuses = [door_status(site(), door)] if door else door_statuses(site())
        return HealthView(found, reminders(site(), link, door), lockdowns(statuses))


@pages.get("/alerts")
def alerts() -> str:
    return render_template("frame.html", title="Alerts", section="")


@pages.post("/doors/<name>/unlock")
def unlock(name: str) -> Response:
    unlock_once(session().syncer.link, name, _who())
    return back(f'Unlocked "{site().door(name).name}". It locks again by itself.')


@pages.post("/captures")
def capture() -> Response:
    """Returns at once, so that the page can show the door's guidance."""
    require_link(site())
    syncer, held = session().syncer, session().held
    if held.capturing and not held.capturing.over:
        raise EdgeIrisError(f'The capture at "{held.capturing.door}" is still going on.')
    job = held.capturing = RemoteCapture(
        site().door(field("door")).name, clean_name(field("person"))
    )

    def guide(text: str) -> None:
        job.guidance = text
        syncer.announce()

    def take() -> None:
        try:
            capture_at(syncer.link, job.door, job.person, _who(), guide)
        except EdgeIrisError as error:
            job.failure = str(error)
        finally:
            job.over = True
            syncer.announce()

    session().workers.submit(copy_context().run, take)  # The context says who is acting.
    return go("enrol.start")


@pages.post("/captures/<name>/discard")
def discard(name: str) -> Response:
    inbox.discard(site(), inbox.named(site(), name))
    return back("The capture is discarded. Its door deletes it with the next bundle.")


def _who() -> str:
    return f"{actor().name} at the desk"
