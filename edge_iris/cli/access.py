"""Commands that say who may pass which door, and when."""

from datetime import date
from typing import Annotated

import typer
from msgspec.structs import replace
from typer import Argument, Option

from edge_iris.bundle.hours import parse_hours
from edge_iris.bundle.rules import Schedule
from edge_iris.cli.arguments import DoorName, GroupName, PersonName, SitePath, open_site
from edge_iris.cli.people import name_doors_that_may_admit
from edge_iris.cli.reports import name_doors_to_export
from edge_iris.cli.terminal import next_step, say, table, warn
from edge_iris.errors import EdgeIrisError
from edge_iris.site import access, groups
from edge_iris.site.plain_words import counted
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.schedules import describe, parse_day
from edge_iris.site.site import Site

PANEL = "Access"
app = typer.Typer()
group_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    group_app,
    name="group",
    help="Groups of people who share doors and hours.",
    rich_help_panel=PANEL,
)

First = Annotated[str | None, Option("--from", metavar="DATE", help='The first day, or "none".')]
Last = Annotated[str | None, Option("--until", metavar="DATE", help='The last day, or "none".')]
Hours = Annotated[
    str | None, Option(help='Like "Mon-Fri 08:00-18:00; Sat 22:00-06:00", or "always".')
]
Always = Annotated[bool, Option("--always", help="Drop the dates and hours set before.")]
Members = Annotated[list[str] | None, Argument(metavar="[PERSON]...", help="People's names.")]


@app.command(rich_help_panel=PANEL)
def allow(
    path: SitePath,
    name: PersonName,
    door: DoorName,
    first: First = None,
    last: Last = None,
    hours: Hours = None,
    always: Always = False,
) -> None:
    """Allow one person through one door. Limits that you leave out stay as they were."""
    with open_site(path) as site:
        with site.transaction():
            person, record = site.person(name), site.door(door)
            policy = access.DoorPolicy(site, record)
            before = policy.rule(person)
            kept = before.schedules if before and not always else (None,)
            schedules = {_amended(schedule, first, last, hours) for schedule in kept}
            if len(schedules) > 1:
                raise EdgeIrisError(
                    f"{person.name}'s groups give them different times at this door. To give "
                    "them one rule of their own, add --always along with any limits."
                )
            now = policy.access(access.allow(site, person.id, door, schedules.pop()))
        assert now is not None
        told = _told(now.schedules[0], record.time_zone)
        say(f'{person.name} may pass "{record.name}" {told}.', "green")
        if before and before.through not in ("own rule", "everyone"):
            say(f"For them, this takes the place of the rule of: {before.through}.")
        _warn_if_kept_out(person)
        name_doors_to_export(site)


@app.command(rich_help_panel=PANEL)
def valid(path: SitePath, name: PersonName, first: First = None, last: Last = None) -> None:
    """Set the dates outside which no door admits a person."""
    with open_site(path) as site:
        with site.transaction():
            person = site.person(name)
            dates = _amended(Schedule(person.first_day, person.last_day), first, last, None)
            access.set_validity(site, person.id, dates.first_day, dates.last_day)
        say(f"{person.name} is valid {describe(dates)}.", "green")
        name_doors_to_export(site)


@app.command(rich_help_panel=PANEL)
def disallow(path: SitePath, name: PersonName, door: DoorName) -> None:
    """Keep one person out of one door, whatever their groups allow."""
    with open_site(path) as site:
        person, door = access.disallow(site, name, door), site.door(door).name
        say(f'{person.name} may not pass "{door}".', "green")
        name_doors_that_may_admit(site, [person], [door])


@app.command(rich_help_panel=PANEL)
def clear_rule(path: SitePath, name: PersonName, door: DoorName) -> None:
    """Drop a person's own rule for a door, so that their groups decide."""
    with open_site(path) as site:
        person, record = access.clear_rule(site, name, door), site.door(door)
        if now := access.DoorPolicy(site, record).access(person):
            times = " or ".join(map(describe, now.schedules))
            say(f'{person.name} may pass "{record.name}" {times}, through: {now.through}.', "green")
        else:
            say(f'{person.name} may not pass "{record.name}".', "green")
        name_doors_to_export(site)


@group_app.command("list")
def list_groups(path: SitePath) -> None:
    """List the groups and their doors."""
    with open_site(path) as site:
        rows = [
            (group.name, len(groups.members(site, group.name)), *rule)
            for group in site.groups()
            for rule in [(door, describe(s)) for door, s in group.doors.items()] or [("none", "")]
        ]
    if rows:
        table(("Group", "People", "Door", "When"), rows)
        next_step("people", path, "--group", "GROUP", why="for the members of one")
    else:
        say("There are no groups.")
        next_step("group", "add", path, "GROUP", "PERSON")


@group_app.command("add")
def add_to_group(path: SitePath, name: GroupName, people: Members = None) -> None:
    """Make a group if it is new, and put people in it."""
    with open_site(path) as site:
        with site.transaction():
            group = groups.add_group(site, name)
            for person in people or ():
                groups.join_group(site, person, name)
        _say_size(site, name)
        if group.doors:
            name_doors_to_export(site)
        else:
            next_step("group", "allow", path, group.name, "DOOR")


@group_app.command("leave")
def leave_group(
    path: SitePath,
    name: GroupName,
    people: Annotated[list[str], Argument(metavar="PERSON...", help="People's names.")],
) -> None:
    """Take people out of a group."""
    with open_site(path) as site:
        with site.transaction():
            for person in people:
                groups.leave_group(site, person, name)
        _say_size(site, name)
        name_doors_to_export(site)


@group_app.command("remove")
def remove_group(path: SitePath, name: GroupName) -> None:
    """Remove a group and its rules. Its people stay."""
    with open_site(path) as site:
        groups.remove_group(site, name)
        say(f'Removed the group "{name}".', "green")
        name_doors_to_export(site)


@group_app.command("allow")
def allow_group(
    path: SitePath,
    name: GroupName,
    door: DoorName,
    first: First = None,
    last: Last = None,
    hours: Hours = None,
    always: Always = False,
) -> None:
    """Allow a group through a door. Limits that you leave out stay as they were."""
    with open_site(path) as site:
        with site.transaction():
            group, record = site.group(name), site.door(door)
            schedule = _amended(
                None if always else group.doors.get(record.name), first, last, hours
            )
            access.allow_group(site, name, door, schedule)
        say(
            f'"{group.name}" may pass "{record.name}" {_told(schedule, record.time_zone)}.', "green"
        )
        name_doors_to_export(site)


@group_app.command("disallow")
def disallow_group(path: SitePath, name: GroupName, door: DoorName) -> None:
    """Drop a group's rule for a door."""
    with open_site(path) as site:
        access.disallow_group(site, name, door)
        say(f'"{name}" has no rule for "{door}" now.', "green")
        policy = access.DoorPolicy(site, site.door(door))
        if still := sum(bool(policy.access(person)) for person in groups.members(site, name)):
            warn(
                f"{still:,} of its members may still pass, by a rule of their own, "
                'another group or "everyone".'
            )
        name_doors_to_export(site)


def _amended(
    before: Schedule | None, first: str | None, last: str | None, hours: str | None
) -> Schedule:
    """Forgetting to repeat an end date must not lift it."""
    schedule = before or access.ALWAYS
    if first is not None:
        schedule = replace(
            schedule, first_day=None if first.lower() == "none" else parse_day(first)
        )
    if last is not None:
        schedule = replace(schedule, last_day=None if last.lower() == "none" else parse_day(last))
    return schedule if hours is None else replace(schedule, hours=parse_hours(hours))


def _told(schedule: Schedule, time_zone: str) -> str:
    zone = f" ({time_zone} time)" if schedule.time_limited else ""
    over = schedule.last_day and schedule.last_day < date.today()
    return describe(schedule) + zone + (", which has passed" if over else "")


def _warn_if_kept_out(person: PersonRecord) -> None:
    if person.status != PersonStatus.ACTIVE:
        warn(f"{person.name} is {person.status}, so no door admits them yet.")
    elif not person.usable_eyes:
        warn(f"{person.name} has no usable eye, so no door admits them yet.")


def _say_size(site: Site, name: str) -> None:
    size = counted(len(groups.members(site, name)), "person")
    say(f'The group "{site.group(name).name}" has {size}.', "green")
