"""The command that lists who changed what."""

import sys
from typing import Annotated

import typer
from typer import Option

from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.reports import when
from edge_iris.cli.terminal import print_json, say, table
from edge_iris.errors import EdgeIrisError
from edge_iris.site import history as changes
from edge_iris.site.access.schedules import parse_end

app = typer.Typer()

_SHOWN = 50


@app.command(rich_help_panel="The site")
def history(
    path: SitePath,
    person: Annotated[str | None, Option(help="Only this person's changes.")] = None,
    door: Annotated[str | None, Option(help="Only the changes that name this door.")] = None,
    operator: Annotated[
        str | None, Option(help="Only those made by this operator or user of the computer.")
    ] = None,
    since: Annotated[str, Option(metavar="DATE", help="From this day or time.")] = "",
    until: Annotated[str, Option(metavar="DATE", help="Up to this day or time.")] = "",
    bundles: Annotated[
        bool, Option("--bundles", help="Include the lines about bundles and receipts.")
    ] = False,
    limit: Annotated[
        int | None,
        Option(min=0, help=f"Show at most this many; 0 for all. {_SHOWN}, or all with --csv."),
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """List the changes made to the site and who made them, newest first."""
    if as_json and as_csv:
        raise EdgeIrisError("Give either --json or --csv.")
    if limit is None:
        limit = 0 if as_csv else _SHOWN
    first, last = parse_end(since), parse_end(until)
    with open_site(path) as site:
        found, total = changes.history(
            site,
            person=person,
            door=door,
            operator=operator,
            since=first,
            until=last,
            limit=limit or None,
            traffic=bundles,
        )
    if as_csv:
        changes.write_csv(found, sys.stdout)
    elif as_json:
        for change in found:
            print_json(change.fields)
    else:
        rows = ((when(c.time), c.by, c.person or "", c.text) for c in found)
        table(("Time", "By", "Person", "Change"), rows)
        if total > len(found):
            say(f"{len(found):,} of {total:,} shown. For all, add --limit 0.")
