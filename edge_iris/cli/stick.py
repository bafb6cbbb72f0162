"""Commands on what doors send back."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.bundle.stick import find_captures
from edge_iris.cli import reports
from edge_iris.cli.arguments import AsJson, Limit, SitePath, open_site
from edge_iris.cli.doors import PANEL, show_doors
from edge_iris.cli.terminal import (
    command,
    next_step,
    print_json,
    say,
    table,
    warn,
)
from edge_iris.errors import EdgeIrisError
from edge_iris.site.door_status import door_statuses
from edge_iris.site.exchange.collect import collect_stick
from edge_iris.site.logs import audit_log
from edge_iris.site.plain_words import counted
from edge_iris.site.schedules import parse_day

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def collect(
    path: SitePath,
    stick: Annotated[Path, Argument(metavar="STICK", help="The stick's folder or drive.")],
) -> None:
    """Read the receipts, logs and configs that doors wrote on a stick."""
    with open_site(path) as site:
        collected = collect_stick(site, stick)
        for reason in collected.refused:
            warn(reason)
        if not collected.doors:
            raise EdgeIrisError(f"Nothing on {stick} could be used.")
        say(
            f"New from {', '.join(collected.doors)}: {counted(collected.receipts, 'receipt')}, "
            f"{counted(collected.log_entries, 'log entry')}, "
            f"{counted(collected.configs, 'config')}.",
            "green",
        )
        if captures := find_captures(stick):
            say(f"Also {counted(len(captures), 'capture')}, for: {command('enroll', path, stick)}")
        statuses = door_statuses(site)
        for status in statuses:
            reports.warn_of_leftovers(status)
        show_doors(site, statuses)


@app.command(rich_help_panel=PANEL)
def log(
    path: SitePath,
    person: Annotated[str | None, Option(help="Only this person.")] = None,
    door: Annotated[str | None, Option(help="Only this door.")] = None,
    day: Annotated[str | None, Option(metavar="DATE", help="Only this day.")] = None,
    limit: Limit = 100,
    as_json: AsJson = False,
) -> None:
    """Browse the doors' audit logs, newest first. Times are each door's own."""
    date = None if day is None else parse_day(day)
    with open_site(path) as site:
        entries, total = audit_log(site, person=person, door=door, day=date, limit=limit or None)
    if total > len(entries):
        warn(f"The newest {len(entries):,} of {total:,}. For all, add --limit 0.")
    if as_json:
        for entry in entries:
            print_json(entry)
        return
    if entries:
        rows = (
            (
                f"{e.time:%Y-%m-%d %H:%M:%S}{'' if e.clock_trusted else '?'}",
                e.door,
                e.event,
                e.person or "",
                e.reason,
            )
            for e in entries
        )
        table(("Time", "Door", "Event", "Person", "Reason"), rows)
    else:
        say("There are no such entries.")
    if not all(entry.clock_trusted for entry in entries):
        say("A time with ? comes from a clock that the door did not trust.")
    next_step("collect", path, "STICK", why="for newer entries")
