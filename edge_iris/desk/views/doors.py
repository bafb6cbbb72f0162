"""Doors: pairing, bundles, keys, what comes back on the stick, and their log."""

from flask import Blueprint, render_template, request
from werkzeug import Response

from edge_iris.bundle.bundle import BUNDLE_SUFFIX
from edge_iris.bundle.keys import DoorKey
from edge_iris.bundle.names import name_key
from edge_iris.bundle.stick import CAPTURE_SUFFIX, REPORT_SUFFIX
from edge_iris.desk.exchange import (
    Pager,
    back,
    day_field,
    field,
    go,
    notify,
    offer,
    session,
    site,
    uploads,
)
from edge_iris.desk.views.enrol import captures_among
from edge_iris.desk.wording import for_page
from edge_iris.errors import EdgeIrisError
from edge_iris.site import doors
from edge_iris.site.access import admitted
from edge_iris.site.backup import needs_confirmation
from edge_iris.site.door_status import door_status, door_statuses
from edge_iris.site.exchange.collect import collect
from edge_iris.site.exchange.export import export_bundle
from edge_iris.site.logs import AuditEntry, audit_log
from edge_iris.site.plain_words import counted, listed
from edge_iris.site.search import search_people

pages = Blueprint("doors", __name__)

_TONE_OF_EVENT = {"unlocked": "good", "denied": "warn", "alarm": "bad"}


@pages.get("/doors")
def index() -> str:
    return render_template(
        "doors.html",
        statuses=door_statuses(site()),
        captures=len(session().held.captures),
        door_files=f"{REPORT_SUFFIX} {CAPTURE_SUFFIX}",
        settings=site().settings,
        zones=doors.time_zones(),
        local_zone=doors.local_time_zone(),
    )


@pages.post("/doors")
def pair() -> Response:
    with site().transaction():
        # Pairing again would apply this form's settings to a door that is in use.
        if name_key(field("name")) in site().settings.doors:
            raise EdgeIrisError(f'The site already has a door called "{field("name")}".')
        key = doors.pair(
            site(),
            field("name"),
            everyone=field("admits") == "everyone",
            time_zone=field("zone"),
            infrared=field("camera") != "visible",
        )
    _offer_key(f'"{key.door}" is paired.', key)
    return back()


@pages.get("/doors/<name>")
def show(name: str) -> str:
    pager = Pager()
    with site().reading():
        people = sorted(admitted(site(), name), key=lambda pair: pair[0].name.casefold())
        return render_template(
            "door.html",
            status=door_status(site(), name),
            people=pager.cut(people),
            pager=pager,
            zones=doors.time_zones(),
        )


@pages.post("/doors/<name>/settings")
def configure(name: str) -> Response:
    # Only what was touched, so that a page left open undoes no change made meanwhile.
    admits, camera, zone = (
        field(setting) if field(setting) != field(f"{setting}-was") else ""
        for setting in ("admits", "camera", "zone")
    )
    doors.set_door(
        site(),
        name,
        everyone=admits == "everyone" if admits else None,
        infrared=camera == "infrared" if camera else None,
        time_zone=zone,
    )
    return back("The settings are saved.")


@pages.post("/doors/<name>/export")
def export(name: str) -> Response:
    if needs_confirmation(site()):
        notify("Nothing was exported. Confirm this list first.", "warn")
        return go("site.confirm")
    made = export_bundle(site(), name, session().report)
    door = made.status.door.name
    text = (
        f'The bundle for "{door}" holds {counted(made.status.people, "person")}. '
        "Copy it to a USB stick, plug that into the door, then read the stick here."
    )
    offer(text, door + BUNDLE_SUFFIX, made.bundle)
    if names := made.status.visible_light:
        notify(
            f'"{door}" has an infrared camera, and may not recognise these people from their '
            f"visible-light pictures: {listed(names)}.",
            "warn",
        )
    return back()


@pages.post("/doors/<name>/key")
def key(name: str) -> Response:
    _offer_key("This is the key that the door has now.", site().door_key(name))
    return back()


@pages.post("/doors/<name>/replace-key")
def replace_key(name: str) -> Response:
    _offer_key("The key is replaced; export a new bundle too.", doors.replace_key(site(), name))
    return back()


@pages.post("/doors/<name>/config")
def config(name: str) -> Response:
    text = "This is the config that the door last wrote to a stick."
    offer(text, f"{site().door(name).name}.toml", doors.saved_config(site(), name).encode())
    return back()


@pages.post("/doors/<name>/remove")
def remove(name: str) -> Response:
    doors.remove_door(site(), name)
    notify(f'"{name}" is removed from the site.')
    return go("doors.index")


@pages.post("/stick")
def read_stick() -> Response:
    files = uploads()
    collected = collect(site(), files)
    session().held.captures = captures_among(files)
    if not (collected.doors or collected.refused or session().held.captures):
        raise EdgeIrisError("No door has written to that stick. Plug it into a door first.")
    if collected.doors:
        receipts = counted(collected.receipts, "new receipt")
        notify(f"Read {receipts} and {counted(collected.log_entries, 'log entry')}.")
    for reason in collected.refused:
        notify(for_page(reason), "warn")
    return go("doors.index")


@pages.get("/log")
def log() -> str:
    pager, problem = Pager(), ""
    entries: list[AuditEntry] = []
    # Links go by number, which keeps names out of the browser's history.
    number = request.args.get("number", type=int)
    person = field("person") if number is None else site().person(number).name
    try:
        entries, pager.total = audit_log(
            site(),
            person=_person_named(person),
            door=field("door") or None,
            day=day_field("day"),
            limit=pager.size,
            offset=pager.offset,
        )
    except EdgeIrisError as error:
        problem = str(error)
    return render_template(
        "log.html",
        entries=entries,
        pager=pager,
        person=person,
        problem=problem,
        tones=_TONE_OF_EVENT,
        doors=site().doors(),
        filtered=any(request.args.values()),
    )


def _offer_key(text: str, key: DoorKey) -> None:
    advice = "Copy the key file to the door, then delete it here: it is the door's secret."
    offer(f"{text} {advice}", f"{key.door}.key", key.to_bytes())


def _person_named(text: str) -> int | None:
    """Part of a name will do, if it fits only one person."""
    if not text:
        return None
    found = [] if site().find_person(text) else search_people(site(), text)
    if len(found) > 1:
        raise EdgeIrisError(f"That could be any of: {listed([person.name for person in found])}.")
    return found[0].id if found else site().person(text).id
