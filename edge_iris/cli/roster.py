"""Commands that import and export the roster."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import AsJson, SitePath, Yes, file_name, open_site, output_file
from edge_iris.cli.changes import reported
from edge_iris.cli.terminal import next_step, print_json, progress, require_yes, say, warn
from edge_iris.site.people.left_in import dismiss_left_in
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.meanings import describe_meaning, forget
from edge_iris.site.roster.questions import Answers, LastRows, Question, RosterError
from edge_iris.site.site import Site
from edge_iris.text.dates import DateOrder
from edge_iris.text.lists import counted

if TYPE_CHECKING:
    from edge_iris.site.roster.changes import Preview
    from edge_iris.site.roster.entries import Roster

app = typer.Typer()
roster = typer.Typer(no_args_is_help=True, help="Import or export people as a spreadsheet.")
app.add_typer(roster, name="roster", rich_help_panel="People")


@roster.command("import")
def import_(
    path: SitePath,
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV, xlsx or ods file.")],
    dates: Annotated[DateOrder | None, Option(help="How to read 03/04/2030.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet, if several list people.")] = None,
    encoding: Annotated[str | None, Option(help="Of a CSV file that is not UTF-8.")] = None,
    last_rows: Annotated[LastRows | None, Option(help="What rows apart at the end are.")] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="HEADING=MEANING", help='A column, or "ignore". It is remembered.'),
    ] = None,
    value: Annotated[
        list[str] | None,
        Option(metavar="COLUMN:TEXT=MEANING", help='Another text, or "ignore". It is remembered.'),
    ] = None,
    complete: Annotated[
        bool,
        Option("--complete", help="Suspend those with a staff number who are not in the file."),
    ] = False,
    suspend_up_to: Annotated[
        int | None, Option(min=0, metavar="N", help="Confirm that up to N of those may be missing.")
    ] = None,
    preview: Annotated[bool, Option("--preview", help="Only show what would change.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Show what a roster would change, then make all of the changes or none."""
    from edge_iris.site.roster.changes import import_roster, preview_roster
    from edge_iris.site.roster.entries import MAX_ROSTER_BYTES
    from edge_iris.site.roster.unmatched import remembering_leavers

    if as_json and not (yes or preview):
        raise RosterError("With --json nothing can be asked. Add --preview or --yes.")
    if suspend_up_to is not None and not complete:
        raise RosterError("--suspend-up-to goes with --complete.")
    with file.open("rb") as opened:
        data = opened.read(MAX_ROSTER_BYTES + 1)
    answers = Answers(
        dates,
        sheet,
        encoding,
        last_rows,
        tuple(column or ()),
        tuple(value or ()),
        complete,
        suspend_up_to,
    )
    with open_site(path) as site, nullcontext() if preview else remembering_leavers(site):
        read = _read(site, data, answers, ask=not as_json and sys.stdin.isatty())
        with progress("Checking") as report:
            plan = preview_roster(site, read, report)
        for change in plan.changes if as_json else ():
            print_json(change)
        for line in () if as_json else _describe(plan):
            say(line)
        for note in (*plan.notes, *map(describe_meaning, read.meanings)):
            warn(note)
        if preview:
            return
        if plan.changes:
            require_yes("Make these changes?", yes)
        with reported(site, as_json=as_json), progress("Importing") as report:
            import_roster(site, read, plan.token, report)
            if plan.changes and not as_json:
                say("The roster is imported.", "green")


@roster.command()
def meanings(
    path: SitePath,
    forgotten: Annotated[
        str | None, Option("--forget", metavar="TEXT", help="Forget this heading or value.")
    ] = None,
) -> None:
    """List what the site was told that headings and values mean."""
    with open_site(path) as site:
        if forgotten is not None:
            forget(site, forgotten)
            say(f'Forgot what "{forgotten}" means.', "green")
        known = site.settings.roster_meanings
    for line in [*map(describe_meaning, known)] or [
        "Only the usual headings and values are known."
    ]:
        say(line)


@roster.command()
def dismiss(path: SitePath) -> None:
    """Stop naming the leavers whom a failed import left in, because they have not left."""
    with open_site(path) as site:
        count = dismiss_left_in(site)
    say(f"Dismissed the warning about {counted(count, 'person')}. Nobody's access has changed.")


@roster.command()
def export(
    path: SitePath,
    out: Annotated[Path, Option(metavar="FILE.csv", parser=file_name, help="The file to write.")],
) -> None:
    """Write everybody's status, groups, consent, doors, dates and hours as CSV."""
    if out.suffix.lower() == ".xlsx":
        raise RosterError("The roster is exported as CSV, which spreadsheets open. Name it *.csv.")
    with open_site(path) as site, output_file(out, ".csv", secret=True) as file:
        file.write(export_roster(site))
        count = len(site.people())
    say(f"Wrote {counted(count, 'person')} to {out}. It is not encrypted.", "green")
    next_step("roster", "import", path, out, why="after editing it")


def _read(site: Site, data: bytes, answers: Answers, *, ask: bool) -> "Roster":
    from edge_iris.site.roster.entries import read_roster
    from edge_iris.site.roster.leavers import naming

    while True:
        try:
            return read_roster(data, answers, site.settings.roster_meanings)
        except Question as question:
            with naming(question.leavers):
                answers = answers.answering(question, _choose(question, ask))


def _choose(question: Question, ask: bool) -> str:
    values = list(question.choices)
    if not ask:
        options = (
            f"  --{question.topic} {shlex.quote(v)}  ({m})" for v, m in question.choices.items()
        )
        raise RosterError("\n".join([f"{question} Add one of:", *options]))
    say(str(question))
    for number, value in enumerate(values, 1):
        say(f"  {number}. {value} ({question.choices[value]})")
    numbered = {str(number): value for number, value in enumerate(values, 1)}
    if (typed := input("Number: ").strip()) not in numbered:
        raise RosterError("That is none of the numbers. Nothing was changed.")
    return numbered[typed]


def _describe(plan: "Preview") -> Iterator[str]:
    yield from plan.gains
    yield from plan.losses
    for change in plan.changes:
        yield f"{'Add' if change.new else 'Change'} {change.label}"
        for each in change.differences:
            before = "" if change.new else f"{each.before or 'none'} -> "
            yield f"  {each.what}: {before}{each.after or 'none'}"
    yield (
        f"{plan.added:,} to add, {plan.changed:,} to change, {plan.unchanged:,} unchanged, "
        f"{plan.absent:,} not in the file and left alone."
    )
