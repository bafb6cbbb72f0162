"""Commands on the site as a whole."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli import terminal
from edge_iris.cli.arguments import (
    FileOrFolder,
    SitePath,
    Yes,
    open_site,
    output_file,
)
from edge_iris.cli.changes import tell_shifts
from edge_iris.cli.doors import show_doors
from edge_iris.cli.reports import (
    name_doors_to_export,
    warn_of_failed_eyes,
    warn_of_leftovers,
    warn_of_tightening,
    when,
)
from edge_iris.cli.terminal import command, next_step, say, table
from edge_iris.errors import Remedy, Step
from edge_iris.site.access.people_list import StatusFilter, list_people, tally_people
from edge_iris.site.access.schedules import describe
from edge_iris.site.changes.saving import effect_of_restore
from edge_iris.site.doors import confirmation
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.records import PersonStatus
from edge_iris.site.site import Site, require_room_for_site, require_site
from edge_iris.site.upkeep import backup as backups
from edge_iris.site.upkeep.passphrase import BACKUPS_OUTDATED, change_passphrase, handover_warning
from edge_iris.site.upkeep.privacy import due_for_erasure
from edge_iris.text.command_advice import advised
from edge_iris.text.lists import counted

app = typer.Typer()
PANEL = "The site"


@app.command(rich_help_panel=PANEL)
def init(path: SitePath) -> None:
    """Create a site: the encrypted store of people, eyes and doors."""
    require_room_for_site(path)
    say(
        "Keep the passphrase somewhere safe. If it is lost, nobody can open this site or its "
        "backups: doors go on admitting the people they have, but nobody can be added or revoked "
        "until you make a new site, enrol everyone again and give each door a new key."
    )
    Site.create(path, terminal.ask_new_passphrase()).close()
    say(f"Created the site {path}.", "green")
    next_step("enroll", path, "FOLDER")


@app.command(rich_help_panel=PANEL)
def status(path: SitePath) -> None:
    """Show how the site stands, and what needs doing."""
    with open_site(path) as site:
        statuses, tally = door_statuses(site), tally_people(site)
        for door in statuses:
            warn_of_leftovers(door)
        by_status = (f"{tally.by_status[each]:,} {each}" for each in PersonStatus)
        say(f"{counted(tally.by_status.total(), 'person')}: {', '.join(by_status)}.")
        for lacking, what in (
            (len(list_people(site, status=StatusFilter.EXPIRED)), "Whose dates have ended"),
            (tally.without_eye, "Without a usable eye"),
            (tally.without_consent, "Without recorded consent"),
        ):
            if lacking:
                say(f"{what}: {lacking:,}.")
        if due := due_for_erasure(site):
            say(f"Due for erasure: {len(due):,}. See: {command('retention', path)}", "yellow")
        warn_of_failed_eyes(site)
        warn_of_tightening(site)
        say(f"Last backup: {when(site.settings.backed_up_at)}.")
        if site.settings.backup_outdated:
            say(advised(BACKUPS_OUTDATED, Remedy(Step.BACK_UP)), "yellow")
        show_doors(site, statuses)


@app.command(rich_help_panel=PANEL)
def backup(
    path: SitePath,
    to: Annotated[
        FileOrFolder,
        Option("--out", metavar="FILE", parser=FileOrFolder, help="A file, or a folder for it."),
    ],
) -> None:
    """Write the whole site into one encrypted file."""
    with open_site(path) as site:
        out = to.file(backups.backup_name(site))
        with (
            output_file(out, backups.BACKUP_SUFFIX, backups.MAGIC) as file,
            terminal.progress("Backing up") as report,
        ):
            backups.write_backup(site, file, report)
    say(f"Wrote {out}. The site's passphrase of today opens it.", "green")
    say("Keep it away from this computer.")
    next_step("restore", out, "NEW_FOLDER", why="if the site is ever lost")


@app.command(rich_help_panel=PANEL)
def restore(
    source: Annotated[Path, Argument(metavar="BACKUP", help="A file that `backup` wrote.")],
    path: Annotated[Path, Argument(metavar="SITE", help="A new folder for the site.")],
) -> None:
    """Make a site from a backup, in a new folder."""
    require_room_for_site(path)
    with source.open("rb") as file:
        passphrase = terminal.ask_passphrase("The passphrase on the day of the backup: ")
        with terminal.progress("Restoring") as report:
            site = backups.restore(file, path, passphrase, report)
    with site:
        say(f"Restored {path} as it was on {when(site.settings.restored_from)}.", "green")
        tell_shifts(site, effect_of_restore(site))
    say("Anyone revoked or erased since then is back, so it exports nothing until you confirm it.")
    next_step("confirm", path)


@app.command(rich_help_panel=PANEL)
def confirm(path: SitePath, yes: Yes = False) -> None:
    """After a restore: check the list of who may enter, so that exports can go on."""
    with open_site(path) as site:
        if not confirmation.needs_confirmation(site):
            say("There is nothing to confirm.")
            name_doors_to_export(site)
            return
        entrants = confirmation.who_may_enter(site)
        rows = [
            (site.label(person), door.door, " or ".join(map(describe, door.schedules)))
            if door
            else (site.label(person), "none", "")
            for person, doors in entrants.people
            for door in doors or (None,)
        ]
        table(("Person", "Door", "When"), rows)
        say(
            f"This is the site of {when(site.settings.restored_from)}. Revocations, erasures, "
            "lockdowns and replaced door keys since then are undone: repeat those before you "
            "confirm. If the passphrase was changed since, each door needs its key file again."
        )
        terminal.require_yes("Should everyone on this list still get in?", yes)
        confirmation.confirm_restore(site, entrants.token)
        say("Confirmed.", "green")
        name_doors_to_export(site)


@app.command(rich_help_panel=PANEL)
def passphrase(path: SitePath) -> None:
    """Change the passphrase. Scripts give the new one in EDGE_IRIS_NEW_PASSPHRASE."""
    require_site(path)
    old = terminal.ask_passphrase("Current passphrase: ")
    with Site.open(path, old) as site:
        new = terminal.ask_new_passphrase(terminal.NEW_PASSPHRASE_VARIABLE)
        with terminal.progress("Encrypting anew") as report:
            doors = change_passphrase(site, old, new, report)
    say("Changed the passphrase, and the site's keys with it.", "green")
    if doors:
        say(handover_warning(doors), "bold red")
        say(f"Hand them over with: {command('export', path, '--all', '--out', 'STICK')}")
        say(f"Replace a key with: {command('door', 'replace-key', path, 'DOOR', '--out', 'KEY')}")
    say(BACKUPS_OUTDATED)
    next_step("backup", path, "--out", "site.backup")
