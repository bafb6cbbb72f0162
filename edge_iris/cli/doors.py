"""Commands on doors: their keys, bundles and state."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from edge_iris.cli import reports
from edge_iris.cli.arguments import (
    AsJson,
    DoorName,
    FileOrFolder,
    SitePath,
    Yes,
    file_name,
    make_way,
    open_site,
    output_file,
)
from edge_iris.cli.changes import change_site, reported
from edge_iris.cli.link_reports import roll_call
from edge_iris.cli.terminal import (
    command,
    next_step,
    print_json,
    progress,
    require_yes,
    say,
    table,
    warn,
)
from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.bundle import BUNDLE_SUFFIX
from edge_iris.protocol.header import MAGIC
from edge_iris.protocol.keys import KEY_FILE_START
from edge_iris.protocol.stick import READABLE
from edge_iris.site.access.rules import recognisable
from edge_iris.site.doors import inbox
from edge_iris.site.doors import pairing as operations
from edge_iris.site.doors.broker import certificates_warning, is_linked
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.doors.modes import locked_down_at_door
from edge_iris.site.doors.status import DoorState, DoorStatus, door_status, door_statuses
from edge_iris.site.link.words import presence_words
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.text.command_advice import advised
from edge_iris.text.lists import counted, listed

if TYPE_CHECKING:
    from edge_iris.site.doors.export import Export
    from edge_iris.site.link.session import SiteLink

PANEL = "Doors"
app = typer.Typer()
door_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    door_app,
    name="door",
    help="Change a door, replace its key, or get its config back.",
    rich_help_panel=PANEL,
)


class CameraLight(StrEnum):
    INFRARED = "infrared"
    VISIBLE = "visible"


KeyOut = Annotated[
    Path, Option("--out", metavar="KEY", parser=file_name, help="The key file to write.")
]
Everyone = Annotated[
    bool | None, Option("--everyone/--only-allowed", help="Admit all who are or will be enrolled.")
]
TimeZone = Annotated[
    str | None, Option(metavar="ZONE", help="Like Europe/Berlin. A new door gets this computer's.")
]
CameraKind = Annotated[
    CameraLight | None,
    Option(case_sensitive=False, help="The door's camera. A new door's is infrared."),
]


@app.command(rich_help_panel=PANEL)
def pair(
    path: SitePath,
    name: DoorName,
    out: KeyOut,
    everyone: Everyone = None,
    time_zone: TimeZone = None,
    camera: CameraKind = None,
) -> None:
    """Add a door and write its key file. For a door that the site has, the same key again."""
    with change_site(path) as site, output_file(out, ".key", KEY_FILE_START, secret=True) as file:
        pairing = operations.pair(
            site, name, everyone=everyone, time_zone=time_zone, infrared=_infrared(camera)
        )
        file.write(pairing.key.to_bytes())
        if not pairing.new:
            say(operations.paired_again(pairing.door))
        _say_settings(pairing.door)
        _say_key_written(out)
        if pairing.new and not pairing.door.everyone:
            say(f"Let people through it with: {command('allow', path, 'PERSON', name)}")


@app.command(rich_help_panel=PANEL)
def export(
    path: SitePath,
    out: Annotated[
        FileOrFolder,
        Option(metavar="BUNDLE", parser=FileOrFolder, help="A file, or a stick's folder."),
    ],
    name: Annotated[str | None, Argument(metavar="DOOR", help="The door's name.")] = None,
    every_door: Annotated[bool, Option("--all", help="Every door's, into a folder.")] = False,
) -> None:
    """Write a door's bundle: the eyes and rules of those who may pass it."""
    from edge_iris.site.doors.export import export_all, export_to_file

    if every_door == (name is not None):
        raise EdgeIrisError("Either name a door, or give --all.")
    with open_site(path) as site, progress("Exporting") as report:
        if name is None:
            existed = (folder := Path(out.text)).exists()
            for file, exported in export_all(site, folder, report):
                _say_exported(site, file, exported)
            if not existed:
                say(f"{folder} is a new folder. If you meant a stick, it is not there.", "yellow")
        elif bundle := operations.farewell_bundle(site, name):
            file = out.file(f"{name}{BUNDLE_SUFFIX}")
            with output_file(file, BUNDLE_SUFFIX, MAGIC, mode=READABLE) as written:
                written.write(bundle)
            say(
                f'Wrote {file}, which admits nobody. Take it to the removed door "{name}".', "green"
            )
            return
        else:
            file = out.file(f"{site.door(name).name}{BUNDLE_SUFFIX}")
            make_way(file, BUNDLE_SUFFIX, MAGIC)
            _say_exported(site, file, export_to_file(site, name, file, report))
    say(
        "Next: take it to the door on a stick, or run there: edge-iris-door install BUNDLE",
        "bold",
    )
    say(f"The door is up to date once its receipt is back: {command('collect', path, 'STICK')}")


@app.command(rich_help_panel=PANEL)
def doors(path: SitePath, as_json: AsJson = False) -> None:
    """List the doors, and whether each is up to date."""
    with open_site(path) as site:
        statuses = door_statuses(site)
        for status in statuses:
            (_print_door_json if as_json else reports.warn_of_leftovers)(status)
        if not as_json:
            show_doors(site, statuses)


@door_app.command("set")
def set_door(
    path: SitePath,
    name: DoorName,
    everyone: Everyone = None,
    time_zone: TimeZone = None,
    camera: CameraKind = None,
) -> None:
    """Change whom a door admits, its time zone or its kind of camera."""
    with change_site(path) as site:
        _say_settings(
            operations.set_door(
                site, name, everyone=everyone, time_zone=time_zone, infrared=_infrared(camera)
            )
        )


@door_app.command()
def replace_key(path: SitePath, name: DoorName, out: KeyOut) -> None:
    """Give a door a new key, because the door or its key file was lost or stolen."""
    with open_site(path) as site:
        door = site.door(name)
        with reported(site), output_file(out, ".key", KEY_FILE_START, secret=True) as file:
            file.write(operations.replace_key(site, name).to_bytes())
            say(
                f'"{door.name}" has a new key. The old one opens no new bundle, and the site no '
                "longer trusts what it sealed. A door with the new key refuses the old bundles.",
                "green",
            )
            _say_key_written(out)
            reports.warn_of_leftovers(door_status(site, name))
        _tell_what_outlives_the_key(site, door.name)
        say("The new bundle goes to the door together with the new key file.", "bold")


@door_app.command()
def config(
    path: SitePath,
    name: DoorName,
    out: Annotated[Path, Option(metavar="FILE.toml", parser=file_name, help="The file to write.")],
) -> None:
    """Write out the config that a door last put on a stick, to set up a new SD card."""
    with open_site(path) as site:
        text = operations.saved_config(site, name)
    with output_file(out, ".toml", mode=READABLE) as file:
        file.write(text.encode())
    say(f"Wrote {out}.", "green")
    next_step("pair", path, name, "--out", f"{name}.key", why="for the same key again")


@door_app.command()
def remove(path: SitePath, name: DoorName, yes: Yes = False) -> None:
    """Empty a door that is taken out of use, and forget it."""
    from edge_iris.site.link.removal import retire_door

    with open_site(path) as site:
        name = site.door(name).name
        require_yes(f'{operations.REMOVAL_PLAN} Remove "{name}"?', yes)
        with roll_call(site) as link:
            removal = retire_door(site, name, link)
        say(f'Removed "{name}". Its log is kept.', "green")
        say(removal.text, "green" if removal.is_empty else "bold red")
        _tell_what_outlives_the_key(site, name)
        if removal.bundle:
            why = "to empty it by stick"
            next_step("export", path, name, "--out", f"{name}{BUNDLE_SUFFIX}", why=why)


def _tell_what_outlives_the_key(site: Site, name: str) -> None:
    if people := [each.person for each in inbox.waiting(site) if each.door == name]:
        say(f"Its captures still wait to be enrolled or discarded: {listed(people)}.")
    if text := certificates_warning(site):
        say(advised(text, Remedy(Step.REWRITE_BROKER)), "yellow")


def show_doors(site: Site, statuses: Sequence[DoorStatus], link: "SiteLink | None" = None) -> None:
    """The table of doors, and the step that would bring them up to date."""
    if not statuses:
        say("There are no doors.")
        next_step("pair", site.path, "DOOR", "--out", "KEY")
        return
    rows = (
        (
            s.door.name,
            s.state,
            f"{s.people:,}",
            reports.when(s.door.exported_at),
            reports.when(s.door.confirmed_at),
            s.door.time_zone,
            *([presence_words(link.presence(s.door.name))] if link else []),
        )
        for s in statuses
    )
    headings = "Door", "State", "People", "Exported", "Last receipt", "Time zone"
    table((*headings, "Link") if link else headings, rows)
    reports.tell_lockdowns(statuses)
    for status in statuses:
        if locked_down_at_door(site, status.door):
            say(f'"{status.door.name}" last reported a lockdown that was set at the door.', "bold")
        if status.door.problem:
            warn(f'"{status.door.name}" reports: {status.door.problem}')
    states = {status.state for status in statuses}
    if needs_confirmation(site):
        next_step("confirm", site.path, why="since this copy may be out of date")
    elif any(status.needs_export for status in statuses):
        reports.name_doors_to_export(site)
    elif DoorState.UNCONFIRMED in states and is_linked(site):
        next_step("sync", site.path, why="once the doors are on")
    elif DoorState.UNCONFIRMED in states:
        next_step("collect", site.path, "STICK", why="once the stick has been in the door")
    else:
        next_step("log", site.path, why="to see who came and went")


def _print_door_json(status: DoorStatus) -> None:
    door = status.door
    print_json(
        {
            "door": door.name,
            "state": status.state,
            "people": status.people,
            "may_still_admit": [
                {"person": left.name, "why": left.why, "id": left.person_id}
                for left in status.may_still_admit
            ],
            "warnings": [text for text, _ in status.cautions],
            "needs_key_file": door.awaits_key,
            "trusts_old_key": door.trusts_former_key,
            "visible_light": status.visible_light,
            "lockdown": status.lockdown,
            "in_lockdown": status.in_lockdown,
            "everyone": door.everyone,
            "time_zone": door.time_zone,
            "serial": door.serial or None,
            "confirmed_serial": door.confirmed_serial,
            "problem": door.problem or None,
            "software": door.software or None,
            "clock_trusted": door.clock_trusted,
        }
    )


def _say_exported(site: Site, file: Path, exported: "Export") -> None:
    status, door = exported.status, exported.status.door
    held = f"{counted(status.people, 'person')}, {counted(exported.eyes, 'eye')}"
    say(f'Wrote {file} for "{door.name}": {held}, serial {exported.serial}.', "green")
    if not status.people:
        if recognisable(site):
            allow = command("allow", site.path, "PERSON", door.name)
            warn(f"It admits nobody. To change that: {allow}")
        else:
            cause = "It admits nobody, since no active person has a usable eye."
            warn(advised(cause, Remedy(Step.ENROL)))
    for text, remedy in exported.warnings:
        warn(advised(text, remedy))


def _infrared(camera: CameraLight | None) -> bool | None:
    return None if camera is None else camera == CameraLight.INFRARED


def _say_settings(door: DoorRecord) -> None:
    whom = "everyone who is enrolled" if door.everyone else "only those allowed through it"
    camera = "an infrared" if door.infrared else "a visible-light"
    say(
        f'"{door.name}" admits {whom}, keeps {door.time_zone} time, and has {camera} camera.',
        "green",
    )


def _say_key_written(out: Path) -> None:
    say(f"Wrote its key to {out}. It is secret: move it to the door, and leave no copy.")
