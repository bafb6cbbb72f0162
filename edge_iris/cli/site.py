"""Commands on the site as a whole."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli import terminal
from edge_iris.cli.arguments import (
    AsJson,
    FileOrFolder,
    SitePath,
    Yes,
    open_site,
    output_file,
)
from edge_iris.cli.changes import send_to_doors, tell_gains_and_losses
from edge_iris.cli.doors import show_doors
from edge_iris.cli.link_reports import roll_call
from edge_iris.cli.reports import (
    name_doors_to_export,
    tell_concerns,
    warn_of_failed_eyes,
    warn_of_tightening,
    when,
)
from edge_iris.cli.terminal import command, next_step, print_json, say, table
from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.site.access.people_list import StatusFilter, list_people, tally_people
from edge_iris.site.access.schedules import describe
from edge_iris.site.changes.saving import effect_of_restore
from edge_iris.site.changes.wording import sentences
from edge_iris.site.doors import confirmation
from edge_iris.site.doors.broker import certificates_warning, is_linked
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.link.health import Concern, concerns, reminders
from edge_iris.site.records import PersonStatus
from edge_iris.site.site import Site, require_room_for_site, require_site
from edge_iris.site.team.operators import restored_operators_warning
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
def status(
    path: SitePath,
    as_json: AsJson = False,
    check: Annotated[bool, Option("--check", help="Exit 1 if anything needs a person.")] = False,
) -> None:
    """Show how the site and its doors stand, and what needs doing."""
    with open_site(path) as site, roll_call(site) as link:
        found = concerns(site, link)
        if as_json:
            for concern in found:
                print_json(_concern_json(concern))
        else:
            tell_concerns(found)
            _tell_of_people(site)
            say(f"Last backup: {when(site.settings.backed_up_at)}.")
            if site.settings.backup_outdated:
                say(advised(BACKUPS_OUTDATED, Remedy(Step.BACK_UP)), "yellow")
            for text, remedy in reminders(site, link):
                say(advised(text, remedy), "yellow")
            show_doors(site, door_statuses(site), link)
    if check and found:
        raise EdgeIrisError(
            f"{counted(len(found), 'thing')} need{'s' * (len(found) == 1)} a person."
        )


def _concern_json(concern: Concern) -> dict[str, object]:
    since = concern.since
    return {
        "kind": concern.kind,
        "door": concern.door,
        "detail": concern.detail or None,
        "since": None if since is None else datetime.fromtimestamp(since, UTC),
        "text": concern.text,
        "remedy": advised("", concern.remedy) or None,
    }


def _tell_of_people(site: Site) -> None:
    tally = tally_people(site)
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
        say(f"Due for erasure: {len(due):,}. See: {command('retention', site.path)}", "yellow")
    warn_of_failed_eyes(site)
    warn_of_tightening(site)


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
            warning = backups.write_backup(site, file, report)
    say(f"Wrote {out}. The site's passphrase of today opens it.", "green")
    if warning:
        say(warning, "yellow")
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
        tell_gains_and_losses(site, effect_of_restore(site))
        if warning := restored_operators_warning(site):
            say(warning)
    say("Anyone revoked or erased since then is back, so it exports nothing until you confirm it.")
    say("If the passphrase was changed after this backup, each door needs a new key file.")
    next_step("confirm", path)


@app.command(rich_help_panel=PANEL)
def confirm(path: SitePath, yes: Yes = False) -> None:
    """Let a restored site, or an out-of-date copy, take the doors over."""
    with open_site(path) as site:
        with roll_call(site) as link:
            answering = link.answering() if link else []
        if not needs_confirmation(site):
            say("There is nothing to confirm: no door has reported a bundle from another copy.")
            # A door that goes by stick can refuse this copy before the site has heard of it.
            if len(answering) < len(site.doors()):
                if yes:
                    token = confirmation.who_may_enter(site).token
                    confirmation.confirm_restore(site, token, answering)
                    say("If a door does hold one, this copy's next bundle replaces it.")
                else:
                    say("If a door has refused this copy's bundle, collect its stick or add --yes.")
            name_doors_to_export(site)
            return
        entrants = confirmation.who_may_enter(site)
        rows = [
            (site.label(person), door.door, " or ".join(map(describe, door.schedules)))
            if door
            else (site.label(person), "none", "" if person.usable_eyes else "no usable eye")
            for person, doors in entrants.people
            for door in doors or (None,)
        ]
        table(("Person", "Door", "When"), rows)
        takeover = confirmation.takeover_changes(site)
        for text in (
            *sentences(site, takeover.gains, "gain"),
            *sentences(site, takeover.losses, "lose"),
            *confirmation.takeover_warnings(takeover),
        ):
            say(text, "yellow")
        if made_at := site.settings.restored_from:
            say(
                f"This is the site of {when(made_at)}. Revocations, erasures, lockdowns and "
                "replaced door keys since then are undone: repeat those before you confirm. If the "
                "passphrase was changed since, each door needs its key file again."
            )
        else:
            say(
                "This copy of the site is out of date. If it takes over, whatever was done only in "
                "the other copy is undone, so repeat any revocation or lockdown here first. The "
                "doors then refuse the other copy."
            )
        terminal.require_yes("Should everyone on this list still get in?", yes)
        confirmation.confirm_restore(site, entrants.token, answering)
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
        if is_linked(site):
            send_to_doors(site)
        waiting = [door.name for door in site.doors() if door.trusts_former_key]
        certificates = certificates_warning(site)
    if doors:
        say(handover_warning(waiting), "bold red")
    if waiting:
        say(f"Hand them over with: {command('export', path, '--all', '--out', 'STICK')}")
    if doors:
        say(f"Replace a key with: {command('door', 'replace-key', path, 'DOOR', '--out', 'KEY')}")
    if certificates:
        say(advised(certificates, Remedy(Step.REWRITE_BROKER)), "bold red")
    say(BACKUPS_OUTDATED)
    next_step("backup", path, "--out", "site.backup")
