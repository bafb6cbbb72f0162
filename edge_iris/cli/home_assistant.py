"""The command that shows the doors to Home Assistant."""

from typing import Annotated

import typer
from typer import Option

from edge_iris.cli.arguments import SitePath, open_site
from edge_iris.cli.link import PANEL
from edge_iris.cli.link_reports import tell_delivered
from edge_iris.cli.terminal import next_step, progress, say, warn
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.terms import HomeAssistant
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.link.home_assistant import (
    exposure,
    home_assistant_words,
    set_home_assistant,
)
from edge_iris.site.site import Site
from edge_iris.text.command_advice import explained

app = typer.Typer()


@app.command("home-assistant", rich_help_panel=PANEL)
def home_assistant(
    path: SitePath,
    on: Annotated[
        bool | None, Option("--on/--off", help="Left out, show how it stands.", show_default=False)
    ] = None,
    names: Annotated[bool, Option("--names", help="Say who entered.")] = False,
    unlocking: Annotated[bool, Option("--unlocking", help="Let it unlock the doors.")] = False,
) -> None:
    """Show the doors in Home Assistant. The broker then sees their events."""
    if (names or unlocking) and not on:
        raise EdgeIrisError("Give --names and --unlocking with --on.")
    with open_site(path) as site:
        if on is not None:
            set_home_assistant(site, HomeAssistant(names, unlocking) if on else None)
        say(home_assistant_words(site), "" if on is None else "green")
        for text in exposure(site):
            warn(text)
        if on is not None and is_linked(site):
            _send(site)


def _send(site: Site) -> None:
    from edge_iris.site.link.delivery import deliver
    from edge_iris.site.link.session import SiteLink

    with SiteLink(site) as link, progress("Sending") as report:
        delivered = deliver(link, progress=report)
    if delivered.problem:
        say(f"The change is saved, but was not sent. {explained(delivered.problem)}", "bold red")
    tell_delivered(site, delivered)
    if behind := delivered.waiting + delivered.unsent:
        say(f"Until their new bundle, these go on as before: {', '.join(behind)}.", "bold red")
        next_step("sync", site.path)
