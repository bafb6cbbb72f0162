"""Commands on people."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.bundle.rules import Schedule
from edge_iris.cli.arguments import AsJson, PersonName, SitePath, open_site
from edge_iris.cli.reports import export_command, eye_counts, name_doors_to_export
from edge_iris.cli.terminal import next_step, print_json, say, table
from edge_iris.site import people as operations
from edge_iris.site.access import access_of
from edge_iris.site.door_status import doors_needing_export, doors_that_may_admit
from edge_iris.site.eyes import images_of
from edge_iris.site.plain_words import counted
from edge_iris.site.privacy import summary
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.schedules import describe
from edge_iris.site.search import search_people
from edge_iris.site.site import Site, Who

app = typer.Typer()
PANEL = "People"


@app.command(rich_help_panel=PANEL)
def people(
    path: SitePath,
    search: Annotated[str, Argument(metavar="[SEARCH]", help="Part of a name or group.")] = "",
    group: Annotated[str | None, Option(help="Only this group's members.")] = None,
    status: Annotated[
        PersonStatus | None, Option(case_sensitive=False, help="Only those with this status.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List or search the people."""
    with open_site(path) as site, site.reading():
        found = search_people(site, search, group=group, status=status)
        # Worked out first, so that a slow reader of the output does not hold up the site.
        summaries = [summary(site, person) for person in found] if as_json else []
        rows = [] if as_json else [_row(site, person) for person in found]
    for line in summaries:
        print_json(line)
    if not as_json:
        if rows:
            table(("Name", "Status", "Images", "Consent", "Groups", "Doors"), rows)
        say(f"{counted(len(found), 'person')}.")
        next_step("show", path, "PERSON", why="for all about one")


@app.command(rich_help_panel=PANEL)
def show(path: SitePath, name: PersonName) -> None:
    """Show one person: status, consent, groups, doors and images."""
    with open_site(path) as site, site.reading():
        person = site.person(name)
        doors, images = access_of(site, person.id), images_of(site, person.id)
    since = f" since {person.revoked_on}" if person.revoked_on else ""
    say(f"{person.name}: {person.status}{since}", "bold")
    say(f"Added: {person.added_on}")
    if person.former_names:
        say(f"Formerly: {', '.join(person.former_names)}")
    if person.card:
        say(f"Card number: {person.card}")
    say(f"Consent: {_consent(person)}")
    say(f"Valid: {describe(Schedule(person.first_day, person.last_day))}")
    say(f"Groups: {', '.join(person.groups) or 'none'}")
    rules = [(d.door, " or ".join(map(describe, d.schedules)), d.through) for d in doors]
    rules += [(door, "never", "own rule") for door in person.barred]
    if rules:
        say()
        table(("Door", "When", "Through"), rules)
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
    next_step("history", path, "--person", person.name, why="for their changes")


@app.command(rich_help_panel=PANEL)
def add(
    path: SitePath,
    name: PersonName,
    again: Annotated[bool, Option("--again", help="Even if they were erased.")] = False,
) -> None:
    """Add a person who has no images yet."""
    with open_site(path) as site:
        person = operations.add_person(site, name, again=again)
    say(f"Added {person.name}.", "green")
    next_step("enroll", path, "FOLDER", "--person", person.name)


@app.command(rich_help_panel=PANEL)
def rename(
    path: SitePath,
    name: PersonName,
    new: Annotated[str, Argument(metavar="NEW_NAME", help="Their new name.")],
) -> None:
    """Give a person another name."""
    with open_site(path) as site:
        say(f"{name} is now called {operations.rename(site, name, new).name}.", "green")
        name_doors_to_export(site)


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
    with open_site(path) as site:
        person = change(site, name)
        say(f"{person.name} {done}.", "green")
        name_doors_that_may_admit(site, [person], [d.door for d in access_of(site, person.id)])


def name_doors_that_may_admit(site: Site, gone: list[PersonRecord], theirs: list[str]) -> None:
    admitting = doors_that_may_admit(site, *(person.id for person in gone))
    if admitting:
        say(
            f"Until a new bundle is installed, they may still get in at: {', '.join(admitting)}.",
            "bold red",
        )
    behind = [door for door in doors_needing_export(site) if door in (*admitting, *theirs)]
    if admitting and not behind:
        next_step(*export_command(site, admitting[0]), why="unless the last bundle is on its way")
    else:
        name_doors_to_export(site, behind)


def _give_back(path: Path, name: str, change: Callable[[Site, Who], PersonRecord]) -> None:
    with open_site(path) as site:
        person = change(site, name)
        doors = ", ".join(access.door for access in access_of(site, person.id)) or "none"
        say(f"{person.name} is active. Their doors: {doors}.", "green")
        name_doors_to_export(site)


def _row(site: Site, person: PersonRecord) -> tuple[object, ...]:
    doors = ", ".join(access.door for access in access_of(site, person.id))
    groups = ", ".join(person.groups)
    return person.name, person.status, eye_counts(person), _consent(person), groups, doors


def _consent(person: PersonRecord) -> str:
    if person.consent_withdrawn_on:
        return f"withdrawn {person.consent_withdrawn_on}"
    return str(person.consent_on or "not recorded")
