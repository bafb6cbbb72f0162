"""Commands for consent, retention, erasure and a person's right to their data."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import PersonName, SitePath, Yes, file_name, open_site, output_file
from edge_iris.cli.changes import change_site, reported
from edge_iris.cli.people import take_access
from edge_iris.cli.terminal import next_step, require_yes, say, table
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.schedules import parse_day
from edge_iris.site.logs import age_limit
from edge_iris.site.people import editing
from edge_iris.site.site import Site
from edge_iris.site.upkeep import privacy
from edge_iris.text.lists import counted, listed

app = typer.Typer()
PANEL = "Privacy"


@app.command(rich_help_panel=PANEL)
def consent(
    path: SitePath,
    name: PersonName,
    on: Annotated[
        str, Option(metavar="DATE", help='When it was given; "none" clears a mistake.')
    ] = "today",
    withdraw: Annotated[
        bool, Option("--withdraw", help="Revoke them, and list them for erasure.")
    ] = False,
) -> None:
    """Record that a person has consented, or has withdrawn their consent."""
    if withdraw:
        if on != "today":
            raise EdgeIrisError("--on dates a consent. A withdrawal counts from now.")
        done = "has withdrawn consent, is revoked, and is due for erasure"
        take_access(path, name, editing.withdraw_consent, done)
        return
    day = None if on.lower() == "none" else parse_day(on)
    with change_site(path) as site:
        say(editing.consent_in_words(site, editing.record_consent(site, name, day)), "green")


@app.command(rich_help_panel=PANEL)
def retention(
    path: SitePath,
    days: Annotated[
        int | None, Option(help="Keep people this long after their access ends.")
    ] = None,
    off: Annotated[bool, Option("--off", help="Remove the rule.")] = False,
    log_days: Annotated[
        int | None, Option(help="Delete the doors' log entries once they are this old.")
    ] = None,
    keep_log: Annotated[bool, Option("--keep-log", help="Remove the log's age limit.")] = False,
    yes: Yes = False,
) -> None:
    """Set how long people and the log are kept, and list who is due for erasure."""
    if keep_log and log_days is not None:
        raise EdgeIrisError("Give either --log-days or --keep-log.")
    if off and days is not None:
        raise EdgeIrisError("Give either --days or --off.")
    with open_site(path) as site:
        if keep_log or log_days is not None:
            _limit_log(site, log_days, yes)
        if kept := age_limit.age_limit(site).days:
            say(f"Log entries are deleted after {counted(kept, 'day')}.")
        if off or days is not None:
            with reported(site):
                privacy.set_retention(site, days)
        rule, due = site.settings.retention_days, privacy.due_for_erasure(site)
    if rule is None:
        say("There is no retention rule. Set one with --days.")
    else:
        say(f"People are due for erasure {counted(rule, 'day')} after their access ends.")
    if due:
        table(("Name", "Why", "Since"), ((each.person.name, each.why, each.since) for each in due))
        next_step("erase", path, "--due")
    else:
        say("Nobody is due.")
        next_step("status", path, why="to be reminded when someone is")


def _limit_log(site: Site, days: int | None, yes: bool) -> None:
    if days is not None and (old := age_limit.entries_older_than(site, days)):
        require_yes(f"Delete {counted(old, 'log entry')} now? This cannot be undone.", yes)
    if deleted := age_limit.set_age_limit(site, days):
        say(f"Deleted {counted(deleted, 'log entry')}.", "green")
    if days is None:
        say("The log is kept for ever.")


@app.command(rich_help_panel=PANEL)
def erase(
    path: SitePath,
    names: Annotated[
        list[str] | None, Argument(metavar="[PERSON]...", help="Whom to erase.")
    ] = None,
    due: Annotated[bool, Option("--due", help="Everyone whom `retention` lists.")] = False,
    keep_name: Annotated[
        bool, Option("--keep-name", help="Erase their eyes, and keep the name in log and history.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Remove people's images, templates and names from the site for good."""
    if bool(names) == due:
        raise EdgeIrisError("Either name the people to erase, or give --due.")
    with open_site(path) as site:
        chosen = [site.person(name) for name in names or ()]
        chosen += [each.person for each in privacy.due_for_erasure(site)] if due else []
        if not chosen:
            say("Nobody is due.")
            return
        shown = ", ".join(map(site.label, chosen))
        what = "the eyes of " * keep_name
        require_yes(f"Erase {what}{shown}? This cannot be undone.", yes)
        with reported(site) as effect:
            erased = privacy.erase(site, [person.id for person in chosen], keep_name=keep_name)
            effect.kept_out.update(person.id for person in erased)
            say(f"Erased {what}{listed([person.name for person in erased])}.", "green")
            if keep_name:
                say("They stay on the site as revoked, so that the log and history can name them.")
            say("Older backups, bundles, sticks and original images still hold them: delete those.")


@app.command(rich_help_panel=PANEL)
def export_person(
    path: SitePath,
    name: PersonName,
    out: Annotated[Path, Option(metavar="FILE.zip", parser=file_name, help="The file to write.")],
) -> None:
    """Write everything that is held about one person into a zip file."""
    with open_site(path) as site:
        person = site.person(name)
        with output_file(out, ".zip", secret=True) as file:
            file.write(privacy.export_person(site, person.id))
    say(f"Wrote {out}. It is not encrypted, and holds {person.name}'s eye images.", "green")
    say("Next: hand it over, and delete your copy.", "bold")
