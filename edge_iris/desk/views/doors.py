"""Doors: pairing, bundles, keys, and what comes back on the stick."""

import io

from flask import Blueprint, render_template, request, send_file
from werkzeug import Response

from edge_iris.desk.http import (
    Pager,
    back,
    field,
    go,
    in_background,
    notify,
    offer,
    path_field,
    require_folder,
    session,
    site,
    uploads,
)
from edge_iris.protocol.bundle import BUNDLE_SUFFIX
from edge_iris.protocol.keys import DoorKey
from edge_iris.protocol.names import name_key
from edge_iris.protocol.stick import CAPTURE_SUFFIX, REPORT_SUFFIX
from edge_iris.site.access.people_list import on_access_list
from edge_iris.site.access.validity import has_times_left, minute_in
from edge_iris.site.doors import pairing
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.doors.card_numbers import missing_cards
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.doors.export import Export, export_all, export_bundle
from edge_iris.site.doors.status import door_status, door_statuses
from edge_iris.site.doors.stick import read_files
from edge_iris.site.doors.time_zones import local_time_zone, time_zones
from edge_iris.site.doors.why import admitted_at
from edge_iris.site.link.removal import retire_door
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import NotFoundError
from edge_iris.text.lists import counted

pages = Blueprint("doors", __name__)


@pages.get("/doors")
def index() -> str:
    return render_template(
        "doors.html",
        statuses=door_statuses(site()),
        captures=len(session().held.captures),
        door_files=f"{REPORT_SUFFIX} {CAPTURE_SUFFIX}",
        settings=site().settings,
        zones=time_zones(),
        local_zone=local_time_zone(),
    )


@pages.post("/doors")
def pair() -> Response:
    with site().transaction():
        # The form shows a new door's defaults, which must not replace the settings of one in use.
        if name_key(field("name")) in site().settings.doors:
            return key(field("name"))
        paired = pairing.pair(
            site(),
            field("name"),
            everyone=field("admits") == "everyone",
            time_zone=field("zone"),
            infrared=field("camera") != "visible",
        )
    _offer_key(f'"{paired.door.name}" is paired.', paired.key)
    return back()


@pages.get("/doors/<name>")
def show(name: str) -> str:
    pager = Pager()
    with site().reading():
        status = door_status(site(), name)
        now = minute_in(status.door.time_zone)
        holidays = site().settings.holidays
        asked, rows = None, list[tuple[PersonRecord, object]]()
        if not in_background():  # The list of people is not a live part of the page.
            if "at" in request.args:
                asked = admitted_at(site(), name, field("at"))
                rows += [(p, asked.word(p.id)) for p in site().people() if p.id in asked.certain]
            else:
                rows += on_access_list(site(), name)
        people = sorted(rows, key=lambda row: row[0].name.casefold())
        return render_template(
            "door.html",
            status=status,
            visible_light=pairing.visible_light_warning(site(), status.visible_light, name),
            missing_cards=missing_cards(site(), name),
            people=pager.cut(people),
            pager=pager,
            label=site().label,
            is_over=lambda access: not has_times_left(access.schedules, now, holidays),
            asked=asked,
            removal_plan=pairing.REMOVAL_PLAN,
            zones=time_zones(),
        )


@pages.post("/doors/<name>/settings")
def configure(name: str) -> Response:
    # Only what was touched, so that a page left open undoes no change made meanwhile.
    admits, camera, zone = (
        field(setting) if field(setting) != field(f"{setting}-was") else ""
        for setting in ("admits", "camera", "zone")
    )
    pairing.set_door(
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
    _warn_of(made)
    return back()


@pages.post("/bundles", endpoint="export_all")
def export_every() -> Response:
    require_folder(folder := path_field("folder"))
    for path, made in export_all(site(), folder, session().report):
        notify(f"Wrote {path}, which holds {counted(made.status.people, 'person')}.")
        _warn_of(made)
    if folder.stat().st_dev == site().path.stat().st_dev:  # As with an unused mount point.
        notify(
            f"{folder} is on the site's own disk. If you meant a stick, it is not there.", "warn"
        )
    return back("Plug the stick into each door, then read it here.")


@pages.post("/doors/<name>/key")
def key(name: str) -> Response:
    paired = pairing.pair(site(), site().door(name).name)
    _offer_key(f"{pairing.paired_again(paired.door)} Its settings are unchanged.", paired.key)
    return back()


@pages.post("/doors/<name>/replace-key")
def replace_key(name: str) -> Response:
    text = "The key is replaced. The door needs this key file, then a new bundle."
    _offer_key(text, pairing.replace_key(site(), name))
    return back()


@pages.post("/doors/<name>/config")
def config(name: str) -> Response:
    text = "This is the config that the door last wrote to a stick."
    offer(text, f"{site().door(name).name}.toml", pairing.saved_config(site(), name).encode())
    return back()


@pages.post("/doors/<name>/remove")
def remove(name: str) -> Response:
    name = site().door(name).name
    removal = retire_door(site(), name, session().syncer.link if is_linked(site()) else None)
    notify(f'"{name}" is removed from the site.')
    notify(removal.text, "good" if removal.is_empty else "bad")
    if removal.bundle:
        offer(
            "This bundle admits nobody. Take it to the door.", name + BUNDLE_SUFFIX, removal.bundle
        )
    return go("doors.index")


@pages.get("/doors/<name>/empty-bundle")
def empty_bundle(name: str) -> Response:
    if (bundle := pairing.farewell_bundle(site(), name)) is None:
        raise NotFoundError(f'No removed door "{name}" waits for an empty bundle.')
    return send_file(io.BytesIO(bundle), "application/octet-stream", True, name + BUNDLE_SUFFIX)


@pages.post("/stick")
def read_stick() -> Response:
    files = uploads()
    read = read_files(site(), files)
    session().held.captures = [file for file in files if file[0] in read.captures]
    if read.collected.doors:
        notify(read.summary)
    for text in read.warnings:
        notify(text, "warn")
    for error in read.collected.refused:
        notify(str(error), "warn", error.remedy)
    return go("doors.index")


def _warn_of(made: Export) -> None:
    for text, remedy in made.warnings:
        notify(text, "warn", remedy)


def _offer_key(text: str, key: DoorKey) -> None:
    advice = "Copy the key file to the door, then delete it here: it is the door's secret."
    offer(f"{text} {advice}", f"{key.door}.key", key.to_bytes())
