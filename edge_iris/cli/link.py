"""Commands on the network link: setting it up, syncing, and a door's lock and camera."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli import reports
from edge_iris.cli.arguments import DoorName, SitePath, open_site
from edge_iris.cli.link_reports import tell_delivered
from edge_iris.cli.terminal import (
    ask_passphrase,
    command,
    next_step,
    progress,
    say,
    table,
    warn,
)
from edge_iris.errors import EdgeIrisError
from edge_iris.site.actor import actor
from edge_iris.site.doors import inbox
from edge_iris.site.doors.broker import (
    FIRST_HOME_USER,
    MAX_AUTHORITY_BYTES,
    clean_host,
    is_linked,
    link_site,
    parse_broker,
    replace_home_user,
    require_link,
)
from edge_iris.site.doors.status import DoorState, door_statuses
from edge_iris.site.link.home_assistant import home_assistant_words
from edge_iris.site.link.last_seen import last_seen
from edge_iris.site.site import Site
from edge_iris.text.command_advice import quoted
from edge_iris.text.lists import counted, listed

PANEL = "The link"
PASSWORD_VARIABLE = "EDGE_IRIS_BROKER_PASSWORD"

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def broker(
    path: SitePath,
    host: Annotated[str, Option(help="The name or address by which doors reach the broker.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the broker's files.")],
    port: Annotated[int, Option(min=1, max=65535, metavar="N")] = 8883,
    runs_in: Annotated[
        str, Option(metavar="PATH", help="Where DIR will be, if another computer runs the broker.")
    ] = "",
    new_home: Annotated[
        bool, Option("--new-home-assistant-certificate", help="Revoke its present certificate.")
    ] = False,
) -> None:
    """Write a Mosquitto config with its certificates, and link the site to that broker."""
    from edge_iris.site.link.mosquitto import is_loopback, write_broker

    with open_site(path) as site, _minding_home_assistant(site):
        with site.transaction():
            if new_home:
                replace_home_user(site)
            revoked_before = site.settings.link.revoked
            config = write_broker(site, host, port, out, runs_in)
        say(f"Wrote {config}, and linked the site to {_url(site)}.", "green")
        if is_loopback(clean_host(host)):
            warn(f"Only a door on this very computer can reach {host}.")
        if runs_in:
            say(f"Move the folder to {runs_in}, for the user mosquitto to own, and run it there.")
        else:
            say(f"Run the broker with: mosquitto -c {quoted(str(config))}")
        say("On Ubuntu, AppArmor lets Mosquitto read these files only under /etc/mosquitto.")
        if revoked := set(site.settings.link.revoked) - set(revoked_before):
            say(f"Restart the broker to revoke {counted(len(revoked), 'old certificate')}.", "bold")
            if any(user.startswith(FIRST_HOME_USER) for user in revoked):
                say(f"Home Assistant then needs the new {FIRST_HOME_USER}.crt and .key.")
        _say_how_doors_learn(site)


@app.command(rich_help_panel=PANEL)
def link(
    path: SitePath,
    url: Annotated[
        str | None, Argument(metavar="URL", help="mqtts://HOST:PORT or mqtt://HOST:PORT.")
    ] = None,
    user: Annotated[
        str, Option(help=f"Its password is asked for, or comes from {PASSWORD_VARIABLE}.")
    ] = "",
    ca: Annotated[
        Path | None, Option(metavar="FILE", help="The CA of a broker with a private certificate.")
    ] = None,
    off: Annotated[bool, Option("--off", help="End the link.")] = False,
) -> None:
    """Name a broker that the site already has. With no URL, show how the link stands."""
    if (off and url) or ((user or ca) and not url):
        raise EdgeIrisError("Give a URL, with --user and --ca if it needs them, or else --off.")
    named = None
    if url:
        authority = _read_ca(ca) if ca else b""
        named = parse_broker(url, user, "", authority)
        if named.user:
            prompt = f"Password of {named.user} at the broker: "
            password = ask_passphrase(prompt, PASSWORD_VARIABLE, "broker's password")
            named = parse_broker(url, user, password, authority)
    with open_site(path) as site, _minding_home_assistant(site):
        if off:
            _end_link(site)
        elif named:
            link_site(site, named)
            say(f"Linked the site to {named.url}.", "green")
            if named.password and not named.tls:
                warn("Without TLS, the broker's password crosses the network unencrypted.")
            _try_broker(site)
            _say_how_doors_learn(site)
        else:
            _show_link(site)


@app.command(rich_help_panel=PANEL)
def sync(
    path: SitePath,
    wait: Annotated[
        float | None,
        Option(metavar="SECONDS", min=0, help="Wait this long, even for doors that do not answer."),
    ] = None,
) -> None:
    """Send each door what it lacks, and collect. Fails unless every door has confirmed."""
    from edge_iris.site.link.delivery import deliver
    from edge_iris.site.link.session import News, SiteLink
    from edge_iris.site.link.words import expiry_warning, presence_words

    if wait is not None and math.isnan(wait):
        raise EdgeIrisError("--wait takes a number of seconds.")
    news: list[News] = []
    with open_site(path) as site:
        require_link(site)
        with SiteLink(site, news.append) as session, progress("Sending") as report:
            delivered = deliver(session, wait=wait, collect=True, progress=report)
            rows = [
                (s.door.name, s.state, presence_words(session.presence(s.door.name)))
                for s in door_statuses(site)
            ]
            if text := expiry_warning(session):
                warn(text)
        if rows:
            table(("Door", "State", "Link"), rows)
        tell_delivered(site, delivered)
        if entries := sum(each.collected.log_entries for each in news):
            alarms = sum(each.collected.alarms for each in news)
            among = f", with {counted(alarms, 'alarm')}" if alarms else ""
            say(f"Collected {counted(entries, 'log entry')}{among}.", "yellow" if alarms else "")
        if lost := sum(each.collected.lost_entries for each in news):
            warn(f"Lost: {counted(lost, 'log entry')}, which a door dropped. The log shows a gap.")
        if waiting := inbox.waiting(site):
            enrol = command("enroll", path, inbox.folder(site))
            say(f"Captures wait of {listed([each.person for each in waiting])}, for: {enrol}")
        for status in door_statuses(site):
            reports.warn_of_leftovers(status)
        if delivered.problem:
            raise delivered.problem
        if behind := delivered.waiting + delivered.unsent:
            raise EdgeIrisError(f"Not every door has confirmed its bundle: {', '.join(behind)}.")
        if delivered.unheard:
            raise EdgeIrisError(" ".join(delivered.unheard))
        if delivered.cut_off:
            doors = ", ".join(delivered.cut_off)
            raise EdgeIrisError(f"These went silent, and keep the rest for the next sync: {doors}.")
        if not rows:
            next_step("pair", path, "DOOR", "--out", "KEY", why="since there are no doors")


@app.command(rich_help_panel=PANEL)
def unlock(path: SitePath, name: DoorName) -> None:
    """Unlock a door once, over the link. Its log says who did."""
    from edge_iris.site.link.orders import unlock_once
    from edge_iris.site.link.session import SiteLink

    with open_site(path) as site, SiteLink(site) as session:
        unlock_once(session, name, actor().name)
        say(f'Unlocked "{site.door(name).name}". It locks again by itself.', "green")


@app.command(rich_help_panel=PANEL)
def capture(
    path: SitePath,
    name: DoorName,
    person: Annotated[str, Argument(metavar="PERSON", help="Who stands at the door.")],
) -> None:
    """Take a person's eyes with a door's camera, over the link."""
    from edge_iris.site.link.orders import capture_at
    from edge_iris.site.link.session import SiteLink

    with open_site(path) as site, SiteLink(site) as session:
        waiting = capture_at(session, name, person, actor().name, warn)
    say(f"The capture of {waiting.person} has arrived.", "green")
    next_step("enroll", path, waiting.path)


@contextmanager
def _minding_home_assistant(site: Site) -> Iterator[None]:
    """Leaving a broker turns Home Assistant off, but a door has to hear of that."""
    before = site.settings.link.home_assistant
    yield
    if before and not site.settings.link.home_assistant:
        behind = [s.door.name for s in door_statuses(site) if s.state != DoorState.UP_TO_DATE]
        can = "can open, and sees the events of" if before.unlocking else "sees the events of"
        if behind:
            say(
                f"Until their next bundle, the broker before {can}: {', '.join(behind)}.",
                "bold red",
            )


def _url(site: Site) -> str:
    named = site.settings.link.broker
    return named.url if named else ""


def _read_ca(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_AUTHORITY_BYTES + 1) or b"empty"


def _say_how_doors_learn(site: Site) -> None:
    say(home_assistant_words(site))  # A new broker turns it off.
    if site.settings.link.former and last_seen(site):
        why = "while the broker before still runs, to move the doors over"
        next_step("sync", site.path, why=why)
    else:
        why = "since each door learns of the broker from its next bundle"
        next_step("export", site.path, "--all", "--out", "STICK", why=why)


def _try_broker(site: Site) -> None:
    from edge_iris.protocol.link.mqtt import CONNECT_SECONDS
    from edge_iris.site.link.session import SiteLink
    from edge_iris.site.link.words import expiry_warning

    with SiteLink(site) as session:
        connection = session.connection
        assert connection
        session.wait_until(lambda: connection.connected or connection.problem, 2 * CONNECT_SECONDS)
        if connection.connected:
            say("The broker lets this computer in.")
        for text in filter(None, (session.problem, expiry_warning(session))):
            warn(text)


def _show_link(site: Site) -> None:
    from edge_iris.site.link.session import SiteLink
    from edge_iris.site.link.words import expiry_warning, presence_words

    require_link(site)
    say(f"The site is linked to {_url(site)}. {home_assistant_words(site)}")
    with SiteLink(site) as session:
        session.call_the_roll()
        rows = [(door.name, presence_words(session.presence(door.name))) for door in site.doors()]
        table(("Door", "Link"), rows)
        for text in filter(None, (session.problem, expiry_warning(session))):
            warn(text)


def _end_link(site: Site) -> None:
    from edge_iris.site.link.delivery import end_link
    from edge_iris.site.link.session import SiteLink

    if not is_linked(site):
        say("The site has no link.")
        return
    with SiteLink(site) as session:
        delivered = end_link(session)
    say("The site no longer has a link. Its doors go by the stick.", "green")
    if behind := delivered.waiting + delivered.unsent:
        say(f"Until their next bundle, these go on calling the broker: {', '.join(behind)}.")
        next_step("export", site.path, "--all", "--out", "STICK")
