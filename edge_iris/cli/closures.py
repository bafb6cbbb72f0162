"""Commands on lockdowns and holidays."""

from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.changes import change_site
from edge_iris.cli.doors import PANEL
from edge_iris.cli.terminal import print_json, say, table
from edge_iris.site.access import closures
from edge_iris.site.access.schedules import parse_day
from edge_iris.text.lists import counted

app = typer.Typer()
holiday_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    holiday_app,
    name="holiday",
    help="Days on which weekly hours admit nobody, and no door stands open.",
    rich_help_panel=PANEL,
)

FirstDay = Annotated[str, Argument(metavar="DATE", help="Like 2031-12-24.")]
LastDay = Annotated[str | None, Option(metavar="DATE", help="The last day of a range.")]


@app.command(rich_help_panel=PANEL)
def lockdown(
    path: SitePath,
    doors: Annotated[
        list[str] | None, Argument(metavar="[DOOR...]", help="Left out, the whole site.")
    ] = None,
    off: Annotated[bool, Option("--off", help="Lift the lockdown.")] = False,
) -> None:
    """Refuse everyone at these doors, from their next bundle until it is lifted."""
    with change_site(path) as site:
        if lifted := closures.set_lockdown(site, doors or (), not off) and off:
            say("Lifted, from each door's next bundle. One that was set at a door is lifted there.")
        if locked := closures.doors_in_lockdown(site):
            say(f"In lockdown, each once it has its bundle: {', '.join(locked)}.", "bold")
        elif not lifted:
            say("No door is in lockdown.")


@holiday_app.command()
def add(path: SitePath, day: FirstDay, until: LastDay = None) -> None:
    """Make a day, or a range of days, a holiday at every door."""
    first, last = parse_day(day), parse_day(until) if until else None
    with change_site(path) as site:
        added = closures.add_holidays(site, first, last)
        say(f"{closures.written_range(first, last)}: {counted(added, 'new holiday')}.")


@holiday_app.command()
def remove(path: SitePath, day: FirstDay, until: LastDay = None) -> None:
    """Make a holiday, or a range of them, an ordinary day again."""
    first, last = parse_day(day), parse_day(until) if until else None
    with change_site(path) as site:
        removed = closures.remove_holidays(site, first, last)
        say(f"{closures.written_range(first, last)}: {counted(removed, 'holiday')} removed.")


@holiday_app.command("list")
def list_holidays(path: SitePath, as_json: AsJson = False) -> None:
    """Show the site's holidays."""
    with open_site(path) as site:
        ranges = closures.holiday_ranges(site)
    if as_json:
        for first, last in ranges:
            print_json({"first_day": first, "last_day": last})
    elif ranges:
        rows = [(f"{a:%a} {a}", f"{b:%a} {b}", (b - a).days + 1) for a, b in ranges]
        table(["First day", "Last day", "Days"], rows)
    else:
        say("The site has no holidays.")
