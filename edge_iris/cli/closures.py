"""Commands on lockdowns and holidays."""

from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.changes import change_site, reported
from edge_iris.cli.doors import PANEL
from edge_iris.cli.reports import tell_lockdowns
from edge_iris.cli.terminal import print_json, say, table
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access import closures
from edge_iris.site.access.schedules import parse_day
from edge_iris.site.doors.status import door_statuses
from edge_iris.site.records import Holiday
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
Name = Annotated[str, Option("--name", metavar="NAME", help="Like Christmas.")]


@app.command(rich_help_panel=PANEL)
def lockdown(
    path: SitePath,
    doors: Annotated[
        list[str] | None, Argument(metavar="[DOOR...]", help="Left out, the whole site.")
    ] = None,
    off: Annotated[bool, Option("--off", help="Lift the lockdown.")] = False,
) -> None:
    """Refuse everyone at these doors, from their next bundle until it is lifted."""
    with open_site(path) as site:
        with reported(site):
            if lifted := closures.set_lockdown(site, doors or (), not off) and off:
                say("Lifted, from each door's next bundle. One set at a door is lifted there.")
        # This comes after the sending, since a door is in lockdown only once it has confirmed.
        statuses = door_statuses(site)
        tell_lockdowns(statuses)
        if not (lifted or any(status.lockdown_words for status in statuses)):
            say("No door is in lockdown.")


@holiday_app.command()
def add(path: SitePath, day: FirstDay, until: LastDay = None, name: Name = "") -> None:
    """Make a day, or a range of days, a holiday at every door."""
    first, last = parse_day(day), parse_day(until or day)
    with change_site(path) as site:
        added = closures.add_holiday(site, first, last, name)
        say(f"{closures.described(Holiday(first, last, name))}: {counted(added, 'new day')} off.")


@holiday_app.command()
def remove(
    path: SitePath,
    day: Annotated[str, Argument(metavar="[DATE]", help="Like 2031-12-24.")] = "",
    until: LastDay = None,
    name: Name = "",
) -> None:
    """Make a day, or a range of days, ordinary again. With --name, remove only that holiday."""
    if not (day or name) or (name and until):
        raise EdgeIrisError("Give either a date, with any --until, or the holiday's --name.")
    with change_site(path) as site:
        if name:
            holiday = closures.find_holiday(site, name, parse_day(day) if day else None)
            removed = closures.remove_holiday(site, holiday)
        else:
            holiday = Holiday(parse_day(day), parse_day(until or day))
            removed = closures.remove_days(site, holiday.first, holiday.last)
        say(f"{closures.described(holiday)}: {counted(removed, 'day')} off removed.")


@holiday_app.command("list")
def list_holidays(path: SitePath, as_json: AsJson = False) -> None:
    """Show the site's holidays."""
    with open_site(path) as site:
        holidays = site.settings.holiday_list
    if as_json:
        for each in holidays:
            print_json({"first_day": each.first, "last_day": each.last, "name": each.name or None})
    elif holidays:
        rows = [
            (
                f"{h.first:%a} {h.first}",
                f"{h.last:%a} {h.last}",
                (h.last - h.first).days + 1,
                h.name,
            )
            for h in holidays
        ]
        table(["First day", "Last day", "Days", "Name"], rows)
    else:
        say("The site has no holidays.")
