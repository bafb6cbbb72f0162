"""The command that serves the desk to a team."""

import ipaddress
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from typer import Option

from edge_iris.cli.arguments import SitePath, open_site
from edge_iris.cli.operators import PANEL
from edge_iris.cli.terminal import command, say
from edge_iris.desk.loopback import listen_on
from edge_iris.errors import EdgeIrisError, WrongPassphraseError
from edge_iris.site.site import Site
from edge_iris.site.team.operators import operators

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def serve(
    path: SitePath,
    listen: Annotated[
        str, Option(metavar="HOST:PORT", help="0.0.0.0:8443 listens on every network.")
    ],
    cert: Annotated[
        Path | None, Option(metavar="FILE", help="A certificate, in PEM. Left out, it makes one.")
    ] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's key.")] = None,
    passphrase_file: Annotated[
        Path | None, Option(metavar="FILE", help="Read the passphrase here, as a service does.")
    ] = None,
    idle_minutes: Annotated[
        float, Option(min=0.05, max=24 * 60, help="Sign an operator out after this long unused.")
    ] = 30,
) -> None:
    """Serve the desk over HTTPS, keep the doors in step and send alerts, until it is stopped."""
    from edge_iris.desk.app import create_app
    from edge_iris.desk.session import Desk
    from edge_iris.desk.team_server import serve_team
    from edge_iris.site.team.tls import given_context, own_context

    if bool(cert) != bool(key):
        raise EdgeIrisError("Give both --cert and --key, or neither.")
    host, port = _host_and_port(listen)
    tls, fingerprint = given_context(cert, key) if cert and key else None, ""
    with ExitStack() as stack:
        listener = stack.enter_context(listen_on(host, port, "--listen"))
        site = stack.enter_context(_open(path, passphrase_file))
        names = _names_of(host)
        if tls is None:
            tls, fingerprint = own_context(site, names)
        desk = Desk(path, idle_minutes * 60, team=True)
        desk.open(site)
        stack.callback(desk.lock)
        app = create_app(desk)
        shown = f"[{names[0]}]" if ":" in names[0] else names[0]
        say(f"Operators sign in at https://{shown}:{listener.getsockname()[1]}/", "bold")
        if fingerprint:
            say("A browser asks once whether to trust the certificate. Its SHA-256 fingerprint is:")
            say(fingerprint)
        if not operators(site):
            add = command("operator", "add", path, "NAME", "--role", "admin")
            say(f"Nobody can sign in yet. Add an operator with: {add}", "yellow")
        serve_team(app, desk, listener, tls)
        if desk.site is None:
            raise EdgeIrisError("The site's passphrase was changed. Start again with the new one.")


def _host_and_port(text: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port is not None and not parts.path:
            return parts.hostname, parts.port
    raise EdgeIrisError(f'--listen takes HOST:PORT, such as 0.0.0.0:8443, and not "{text}".')


def _names_of(host: str) -> list[str]:
    """What colleagues may call this computer. The first is the one to tell them."""
    with suppress(ValueError):
        if ipaddress.ip_address(host).is_unspecified:
            name = socket.gethostname().lower()
            return [name, f"{name.split('.')[0]}.local", "localhost", "127.0.0.1"]
    return [host]


def _open(path: Path, passphrase_file: Path | None) -> Site:
    if passphrase_file is None:
        return open_site(path)
    passphrase = passphrase_file.read_text("utf-8-sig", "replace").removesuffix("\n")
    try:
        return Site.open(path, passphrase)
    except WrongPassphraseError:
        raise WrongPassphraseError(f"The passphrase in {passphrase_file} is wrong.") from None
