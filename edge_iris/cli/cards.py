"""The command that gives a person a card number."""

from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import PersonName, SitePath
from edge_iris.cli.changes import change_site
from edge_iris.cli.people import PANEL
from edge_iris.cli.terminal import say
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import parse_card
from edge_iris.site.doors.card_numbers import set_card

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def card(
    path: SitePath,
    name: PersonName,
    number: Annotated[
        str | None, Argument(metavar="[FACILITY:NUMBER]", help="26-bit, like 12:3456.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Take their number away.")] = False,
) -> None:
    """Give a person the card number that a door sends to an access panel."""
    if remove == (number is not None):
        raise EdgeIrisError("Give either a card number, like 12:3456, or --remove.")
    given = None if number is None else parse_card(number)
    with change_site(path) as site:
        label = site.label(set_card(site, name, given))
        say(f"{label} has {f'the card number {given}' if given else 'no card number'}.", "green")
