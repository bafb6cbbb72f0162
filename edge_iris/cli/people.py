"""Commands on people."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import AsJson, PersonName, SitePath, open_site
from edge_iris.cli.changes import change_site, reported
from edge_iris.cli.reports import eye_counts
from edge_iris.cli.terminal import next_step, print_json, say, table, warn
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import parse_card
from edge_iris.site.access.people_list import StatusFilter, list_people
from edge_iris.site.access.rule_summary import AtDoor, at_each_door, waiver
from edge_iris.site.access.rules import Access
from edge_iris.site.access.schedules import describe, describe_own_rule
from edge_iris.site.access.validity import validity_of
from edge_iris.site.doors.card_numbers import set_card
from edge_iris.site.doors.why import admitted_at, on_the_clock
from edge_iris.site.gallery.eyes import images_of
from edge_iris.site.people import editing as operations
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site, Who
from edge_iris.site.upkeep.privacy import summary
from edge_iris.text.lists import counted

app = typer.Typer()
PANEL = "People"


@app.command(rich_help_panel=PANEL)
def people(
    path: SitePath,
    search: Annotated[str, Argument(metavar="[SEARCH]", help="Part of a name or group.")] = "",
    group: Annotated[str | None, Option(help="Only this group's members.")] = None,
    status: Annotated[
        StatusFilter | None, Option(case_sensitive=False, help="Only those with this status.")
    ] = None,
    door: Annotated[
        str | None, Option(help="Only those whom this door admits, now or later.")
    ] = None,
    at: Annotated[
        str | None,
        Option(metavar="TIME", help='With --door, whom it admits at "2031-06-30 15:00", or "now".'),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List or search the people."""
    if at is not None:
        if not door:
            raise EdgeIrisError("--at asks whom one door admits. Name it with --door DOOR.")
        _people_at(path, door, at, as_json, search, group, status)
        return
    with open_site(path) as site, site.reading():
        found = list_people(site, search, group=group, status=status, door=door)
        door = door and site.door(door).name
        # Worked out first, so that a slow reader of the output does not hold up the site.
        summaries = [summary(site, person) for person in found] if as_json else []
        rows = [] if as_json else [_row(site, person, door) for person in found]
    for line in summaries:
        print_json(line)
    if not as_json:
        if rows:
            table(
                ("Name", "Status", "Images", "Consent", "Groups", "When" if door else "Doors"), rows
            )
        say(f"{counted(len(found), 'person')}.")
        next_step("show", path, "PERSON", why="for all about one")


@app.command(rich_help_panel=PANEL)
def show(path: SitePath, name: PersonName) -> None:
    """Show one person: status, consent, groups, doors and images."""
    with open_site(path) as site, site.reading():
        person = site.person(name)
        doors, images = at_each_door(site, person), images_of(site, person.id)
        validity, reflex = validity_of(site, person), waiver(site, person)
        label = site.label(person)
    since = f" since {person.revoked_on}" if person.revoked_on else ""
    say(f"{person.name}: {validity.word}{since}", "bold")
    say(f"Added: {person.added_on}, as id:{person.id}")
    if person.staff_number:
        say(f"Staff number: {person.staff_number}")
    if person.former_names:
        say(f"Formerly: {', '.join(person.former_names)}")
    if person.card:
        say(f"Card number: {person.card}")
    say(f"Consent: {_consent(person)}")
    say(f"Valid: {describe(person.dates)}")
    say(f"Groups: {', '.join(person.groups) or 'none'}")
    if person.reflex_waived:
        say(reflex, "yellow")
    if doors := [at for at in doors if at.rule or at.own_rule or at.barred]:
        say()
        table(("Door", "When", "Through"), map(_door_row, doors))
    for at in doors:
        if at.obstacle and (at.rule or at.barred):
            say(f'"{at.door.name}" does not admit them: {label} {at.obstacle}.')
        own, is_cut = at.own_rule, at.rule != at.access or at.obstacle
        if own and (own.through_groups or own.not_everyone or is_cut):
            say(f'Their own rule for "{at.door.name}": {describe_own_rule(own)}.')
    if images:
        say()
        table(
            ("Image", "Eye", "File", "Added", "Note"),
            (
                (
                    r.id,
                    side or "",
                    r.file_name,
                    r.added_on,
                    r.problem or "visible light" * r.visible_light,
                )
                for r, side in ((image.record, image.side) for image in images)
            ),
        )
    say()
    next_step("history", path, "--person", label, why="for their changes")


@app.command(rich_help_panel=PANEL)
def add(
    path: SitePath,
    name: PersonName,
    number: Annotated[
        str | None, Option("--staff-number", help="It tells people of one name apart.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Even if they were erased.")] = False,
) -> None:
    """Add a person who has no images yet."""
    with change_site(path) as site:
        label = site.label(operations.add_person(site, name, number, again=again))
        say(f"Added {label}.", "green")
    next_step("enroll", path, "FOLDER", "--person", label)


@app.command(rich_help_panel=PANEL)
def staff_number(
    path: SitePath,
    name: PersonName,
    number: Annotated[str, Argument(metavar="NUMBER", help='Their staff number, or "none".')],
) -> None:
    """Give a person a staff number."""
    with change_site(path) as site:
        person = operations.set_staff_number(
            site, name, None if number.lower() == "none" else number
        )
        say(f"The staff number of {person.name} is {person.staff_number or 'removed'}.", "green")


@app.command(rich_help_panel=PANEL)
def rename(
    path: SitePath,
    name: PersonName,
    new: Annotated[str, Argument(metavar="NEW_NAME", help="Their new name.")],
) -> None:
    """Give a person another name."""
    with change_site(path) as site:
        say(f"{name} is now called {operations.rename(site, name, new).name}.", "green")


@app.command(rich_help_panel=PANEL)
def revoke(path: SitePath, name: PersonName) -> None:
    """Leave a person out of identify and of every later bundle."""
    take_access(path, name, operations.revoke, "is revoked")


@app.command(rich_help_panel=PANEL)
def reinstate(path: SitePath, name: PersonName) -> None:
    """Undo a revocation."""
    _give_back(path, name, operations.reinstate)


@app.command(rich_help_panel=PANEL)
def suspend(path: SitePath, name: PersonName) -> None:
    """Keep a person out for a while."""
    take_access(path, name, operations.suspend, "is suspended")


@app.command(rich_help_panel=PANEL)
def resume(path: SitePath, name: PersonName) -> None:
    """End a suspension."""
    _give_back(path, name, operations.resume)


def take_access(
    path: Path, name: str, change: Callable[[Site, Who], PersonRecord], done: str
) -> None:
    """Make a change that keeps someone out, and name the doors that do not know it yet."""
    with open_site(path) as site, reported(site) as effect:
        person = change(site, name)
        effect.kept_out.add(person.id)
        say(f"{site.label(person)} {done}.", "green")


@app.command(rich_help_panel=PANEL)
def card(
    path: SitePath,
    name: PersonName,
    number: Annotated[
        str | None, Argument(metavar="[FACILITY:NUMBER]", help="26-bit, like 12:3456.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Take their number away.")] = False,
) -> None:
    """Give a person the card number that a door sends to an access panel."""
    if remove == (number is not None):
        raise EdgeIrisError("Give either a card number, like 12:3456, or --remove.")
    given = None if number is None else parse_card(number)
    with change_site(path) as site:
        label = site.label(set_card(site, name, given))
        say(f"{label} has {f'the card number {given}' if given else 'no card number'}.", "green")


def _give_back(path: Path, name: str, change: Callable[[Site, Who], PersonRecord]) -> None:
    with change_site(path) as site:
        person = change(site, name)
        validity = validity_of(site, person)
        doors = ", ".join(access.door for access in validity.doors if person.usable_eyes) or "none"
        say(f"{site.label(person)} is {validity.word}. Their doors: {doors}.", "green")


def _people_at(
    path: Path,
    door: str,
    at: str,
    as_json: bool,
    search: str,
    group: str | None,
    status: StatusFilter | None,
) -> None:
    with open_site(path) as site, site.reading():
        admitted = admitted_at(site, door, at)
        matching = list_people(site, search, group=group, status=status)
        found = [person for person in matching if person.id in admitted.certain]
        lines = [summary(site, p) | {"certain": admitted.certain[p.id]} for p in found if as_json]
        rows = [(site.label(p), admitted.word(p.id), p.status, ", ".join(p.groups)) for p in found]
    for line in lines:
        print_json(line)
    if not as_json:
        if rows:
            table(("Name", "Admitted", "Status today", "Groups today"), rows)
        say(f"{counted(len(found), 'person')} {on_the_clock(admitted.at)}.")
    for note in admitted.notes:
        warn(note)


def _row(site: Site, person: PersonRecord, door: str | None) -> tuple[object, ...]:
    validity, groups = validity_of(site, person), ", ".join(person.groups)
    if door:
        doors = "".join(_when(access) for access in validity.doors if access.door == door)
    else:
        doors = ", ".join(access.door for access in validity.doors if person.usable_eyes)
    return site.label(person), validity.word, eye_counts(person), _consent(person), groups, doors


def _door_row(at: AtDoor) -> tuple[str, ...]:
    when = _when(at.access) if at.access and not at.obstacle else "never"
    return at.door.name, when, "a bar" if at.barred else at.rule.through if at.rule else "own rule"


def _when(access: Access) -> str:
    return " or ".join(map(describe, access.schedules))


def _consent(person: PersonRecord) -> str:
    if person.consent_withdrawn_on:
        return f"withdrawn {person.consent_withdrawn_on}"
    return str(person.consent_on or "not recorded")
