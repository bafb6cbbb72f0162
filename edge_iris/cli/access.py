"""Commands that say who may pass which door, and when."""

from collections.abc import Iterable
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import AsJson, DoorName, GroupName, PersonName, SitePath, open_site
from edge_iris.cli.changes import change_site, reported
from edge_iris.cli.terminal import command, next_step, print_json, say, table
from edge_iris.site.access import groups, own_rules, rule_summary
from edge_iris.site.access.rule_edits import RuleEdit, edit_group_rule, edit_rule, edit_validity
from edge_iris.site.access.schedules import describe
from edge_iris.site.doors.why import verdict_on
from edge_iris.site.site import Site
from edge_iris.text.command_advice import advised
from edge_iris.text.lists import counted

PANEL = "Access"
app = typer.Typer()
group_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    group_app,
    name="group",
    help="Groups of people who share doors and hours.",
    rich_help_panel=PANEL,
)

_END = 'day, or a time such as "2031-06-30 15:00", or "none".'
First = Annotated[str | None, Option("--from", metavar="DATE", help=f"The first {_END}")]
Last = Annotated[str | None, Option("--until", metavar="DATE", help=f"The last {_END}")]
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
    with change_site(path) as site:
        person = edit_rule(site, name, door, RuleEdit(first, last, hours, always))
        _tell(
            rule_summary.passage(site, person, door),
            rule_summary.after_allowing(site, person, door),
        )


@app.command(rich_help_panel=PANEL)
def valid(path: SitePath, name: PersonName, first: First = None, last: Last = None) -> None:
    """Set the dates outside which no door admits a person."""
    with change_site(path) as site:
        person = edit_validity(site, name, RuleEdit(first, last))
        done = f"{site.label(person)} is valid {describe(person.dates)}."
        _tell(done, rule_summary.after_setting_dates(site, person))


@app.command(rich_help_panel=PANEL)
def disallow(path: SitePath, name: PersonName, door: DoorName) -> None:
    """Bar one person from one door. Their rules stay under the bar until lift-bar lifts it."""
    with open_site(path) as site, reported(site) as effect:
        person = own_rules.disallow(site, name, door)
        effect.kept_out.add(person.id)
        _tell(rule_summary.passage(site, person, door))
        say(f"To lift the bar: {command('lift-bar', path, name, door)}")


@app.command(rich_help_panel=PANEL)
def lift_bar(path: SitePath, name: PersonName, door: DoorName) -> None:
    """Lift a person's bar for a door, so that the rules under it apply again."""
    with change_site(path) as site:
        _tell(rule_summary.passage(site, own_rules.lift_bar(site, name, door), door))


@app.command(rich_help_panel=PANEL)
def clear_rule(
    path: SitePath,
    name: PersonName,
    door: DoorName,
    lift: Annotated[
        bool, Option("--lift", help="Drop the rule's limits too, even if that widens access.")
    ] = False,
) -> None:
    """Drop a person's own rule and bar for a door. To keep the rule, use lift-bar."""
    with change_site(path) as site:
        before, door = site.person(name), site.door(door).name
        person = (own_rules.lift_limits if lift else own_rules.clear_rule)(site, name, door)
        _tell(
            rule_summary.passage(site, person, door),
            rule_summary.after_clearing(site, person, door),
        )
        if door in before.barred and before.own_rules.get(door) != person.own_rules.get(door):
            say("Their own rule under the bar was dropped too. lift-bar would have kept it.")


@app.command(rich_help_panel=PANEL)
def waive_reflex(
    path: SitePath,
    name: PersonName,
    off: Annotated[bool, Option("--off", help="End the waiver.")] = False,
) -> None:
    """Excuse a person whose pupils do not react to light from that check, at every door."""
    with change_site(path) as site:
        _tell(rule_summary.waiver(site, own_rules.set_reflex_waived(site, name, not off)))


@app.command(rich_help_panel=PANEL)
def why(
    path: SitePath,
    name: PersonName,
    door: DoorName,
    at: Annotated[
        str, Option(metavar="TIME", help='Like "2031-06-30 15:00", in the door\'s zone. Else now.')
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Say whether a door admits a person, now or at another time, and why."""
    with open_site(path) as site:
        verdict = verdict_on(site, name, door, at)
    if as_json:
        facts = "admitted", "reason", "certain", "at"
        print_json({fact: getattr(verdict, fact) for fact in facts})
    else:
        say(verdict.answer, "green" if verdict.admitted else "yellow")
        say(verdict.reason)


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
    with change_site(path) as site:
        group = groups.add_group(site, name)
        for person in people or ():
            groups.join_group(site, person, group.name)
        _say_size(site, group.name)
    if not group.doors:
        next_step("group", "allow", path, group.name, "DOOR", why="as the group has no doors")


@group_app.command("leave")
def leave_group(
    path: SitePath,
    name: GroupName,
    people: Annotated[list[str], Argument(metavar="PERSON...", help="People's names.")],
) -> None:
    """Take people out of a group."""
    with change_site(path) as site:
        for person in people:
            groups.leave_group(site, person, name)
        _say_size(site, name, rule_summary.after_leaving(site, people, site.group(name).doors))


@group_app.command("remove")
def remove_group(path: SitePath, name: GroupName) -> None:
    """Remove a group and its rules. Its people stay."""
    with change_site(path) as site:
        doors, members = site.group(name).doors, [p.id for p in groups.members(site, name)]
        groups.remove_group(site, name)
        _tell(f'Removed the group "{name}".', rule_summary.after_leaving(site, members, doors))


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
    with change_site(path) as site:
        edit_group_rule(site, name, door, RuleEdit(first, last, hours, always))
        _tell(
            rule_summary.group_passage(site, name, door),
            rule_summary.after_group_change(site, name, door),
        )


@group_app.command("disallow")
def disallow_group(path: SitePath, name: GroupName, door: DoorName) -> None:
    """Drop a group's rule for a door."""
    with change_site(path) as site:
        groups.disallow_group(site, name, door)
        _tell(
            rule_summary.group_passage(site, name, door),
            rule_summary.after_group_change(site, name, door),
        )


def _tell(done: str, caveats: Iterable[rule_summary.Caveat] = ()) -> None:
    say(done, "green")
    for caveat in caveats:
        say(advised(caveat.text, caveat.remedy), "yellow")


def _say_size(site: Site, name: str, caveats: Iterable[rule_summary.Caveat] = ()) -> None:
    size = counted(len(groups.members(site, name)), "person")
    _tell(f'The group "{site.group(name).name}" has {size}.', caveats)
