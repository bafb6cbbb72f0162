"""Commands on what doors send back."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli import reports
from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.doors import PANEL, show_doors
from edge_iris.cli.live_log import cells_of, follow_log
from edge_iris.cli.terminal import (
    command,
    next_step,
    print_json,
    say,
    table,
    warn,
)
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.schedules import parse_day, parse_end
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.logs.reading import audit_log, events_logged, write_csv
from edge_iris.text.command_advice import explained
from edge_iris.text.lists import counted

app = typer.Typer()

_ENTRIES_SHOWN = 100


@app.command(rich_help_panel=PANEL)
def collect(
    path: SitePath,
    stick: Annotated[Path, Argument(metavar="STICK", help="The stick's folder or drive.")],
) -> None:
    """Read the receipts, logs and configs that doors wrote on a stick."""
    with open_site(path) as site:
        read = read_folder(site, stick)
        for error in read.collected.refused:
            warn(explained(error))
        if read.collected.doors:
            say(read.summary, "green")
        elif not read.captures:
            raise EdgeIrisError(f"Nothing on {stick} could be used.")
        for text in read.warnings:
            say(text, "yellow")
        if read.captures:
            waiting = counted(len(read.captures), "capture")
            say(f"Also {waiting}, for: {command('enroll', path, stick)}")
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
    since: Annotated[str, Option(metavar="DATE", help="From this day or time on.")] = "",
    until: Annotated[str, Option(metavar="DATE", help="Through this day, or up to a time.")] = "",
    event: Annotated[
        list[str] | None, Option(help="Only this event, such as alarm. May be repeated.")
    ] = None,
    limit: Annotated[
        int | None, Option(min=0, help="At most this many; 0 for all. 100 unless with --csv.")
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    follow: Annotated[
        bool, Option("--follow", "-f", help="Go on to show entries as they come over the link.")
    ] = False,
) -> None:
    """Browse the doors' audit logs, newest first. Times are each door's own."""
    if day is not None and (since or until):
        raise EdgeIrisError("Give either --day, or --since and --until.")
    if as_json and as_csv:
        raise EdgeIrisError("Give either --json or --csv.")
    events = [name for names in event or () for name in names.split(",")]
    if follow:
        if as_csv or day or until:
            raise EdgeIrisError("--follow does not go with --csv, --day or --until.")
        with open_site(path) as site:
            follow_log(site, person, door, events, parse_end(since), limit, as_json)
        return
    first, last = (parse_end(since), parse_end(until)) if day is None else [parse_day(day)] * 2
    if limit is None and not as_csv:
        limit = _ENTRIES_SHOWN
    with open_site(path) as site:
        entries, total = audit_log(
            site,
            person=person,
            door=door,
            events=events,
            since=first,
            until=last,
            limit=limit or None,
        )
        linked = is_linked(site)
        if event and not total and (known := events_logged(site)):
            warn(f"The log has these events: {', '.join(known)}.")
    if total > len(entries):
        warn(f"The newest {len(entries):,} of {total:,}. For all, add --limit 0.")
    if as_csv:
        write_csv(entries, sys.stdout)
        return
    if as_json:
        for entry in entries:
            print_json(entry)
        return
    if entries:
        table(("Time", "Door", "Event", "Person", "Reason"), map(cells_of, entries))
    else:
        say("There are no such entries.")
    if not all(entry.clock_trusted for entry in entries):
        say("A time with ? comes from a clock that the door did not trust.")
    next_step(*(("sync", path) if linked else ("collect", path, "STICK")), why="for newer entries")
