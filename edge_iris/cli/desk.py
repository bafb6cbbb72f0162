"""The commands that open a page in the browser."""

import sys
import threading
import webbrowser
from socket import socket
from typing import Annotated

import typer
from typer import Option

from edge_iris.cli.arguments import SitePath
from edge_iris.cli.terminal import say
from edge_iris.desk.loopback import address, listen
from edge_iris.site.site import DATABASE_NAME, require_room_for_site

app = typer.Typer()

Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]
Browser = Annotated[bool, Option(help="From a terminal, open the page in the browser.")]


@app.command("try", rich_help_panel="Try it")
def try_camera(port: Port = 0, browser: Browser = True) -> None:
    """Try your own eye in the browser, with a camera or pictures. Needs no site; saves nothing."""
    listener = _announced("Try it at", port, browser)
    from edge_iris.desk.server import server_for
    from edge_iris.desk.try_app import create_try_app

    server_for(create_try_app(), listener).run()


@app.command(rich_help_panel="The site")
def desk(
    path: SitePath,
    port: Port = 0,
    idle_minutes: Annotated[
        float, Option(min=0.05, max=24 * 60, help="Lock the page after this long unused.")
    ] = 10,
    browser: Browser = True,
) -> None:
    """Run the site from a page in the browser. If SITE is new, the page creates it."""
    if not (path / DATABASE_NAME).exists():
        require_room_for_site(path)
    listener = _announced("The desk is at", port, browser)
    from edge_iris.desk.app import create_app
    from edge_iris.desk.server import server_for
    from edge_iris.desk.session import Desk

    state = Desk(path, idle_minutes * 60)
    try:
        server_for(create_app(state), listener).run()
    finally:
        state.lock()


def _announced(words: str, port: int, browser: bool) -> socket:
    """Comes before the slow imports. A browser that is quicker than they are waits its turn."""
    listener = listen(port)
    say(f"{words} {address(listener)}", "bold")
    say("Only this computer can reach it. Press Ctrl+C to stop it.")
    if browser and sys.stdout.isatty():
        # A text-mode browser would keep this thread until it quits.
        threading.Thread(target=webbrowser.open, args=[address(listener)], daemon=True).start()
    return listener
