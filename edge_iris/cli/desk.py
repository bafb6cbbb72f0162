"""The command that opens the enrolment page."""

import sys
import threading
import webbrowser
from typing import Annotated

import typer
from typer import Option

from edge_iris.cli.arguments import SitePath
from edge_iris.cli.terminal import say
from edge_iris.site.site import DATABASE_NAME, require_room_for_site

app = typer.Typer()


@app.command(rich_help_panel="The site")
def desk(
    path: SitePath,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    idle_minutes: Annotated[
        float, Option(min=0.05, max=24 * 60, help="Lock the page after this long unused.")
    ] = 10,
    browser: Annotated[bool, Option(help="From a terminal, open the page in the browser.")] = True,
) -> None:
    """Run the site from a page in the browser. If SITE is new, the page creates it."""
    from edge_iris.desk.app import create_app
    from edge_iris.desk.server import address, listen
    from edge_iris.desk.session import Desk

    if not (path / DATABASE_NAME).exists():
        require_room_for_site(path)
    state = Desk(path, idle_minutes * 60)
    server = listen(create_app(state), port)
    say(f"The desk is at {address(server)}", "bold")
    say("Only this computer can reach it. Press Ctrl+C to stop it.")
    if browser and sys.stdout.isatty():
        # A text-mode browser would keep this thread until it quits.
        threading.Thread(target=webbrowser.open, args=[address(server)], daemon=True).start()
    try:
        server.run()
    finally:
        state.lock()
