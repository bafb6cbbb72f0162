"""The commands that open and close the door: unlock, lock and lockdown."""

import getpass
import os
import time
from contextlib import suppress
from typing import Annotated

import msgspec
import typer

from edge_iris.door import audit
from edge_iris.door.cli import printing
from edge_iris.door.cli.options import ConfigOption, config_in_use
from edge_iris.door.cli.times import parse_duration
from edge_iris.door.clock import judge_clock
from edge_iris.door.config import DEFAULT_CONFIG, Config
from edge_iris.door.events import Event, Kind
from edge_iris.door.exchange.installed import bundle_times, signed_header
from edge_iris.door.ipc.requests import MAX_UNLOCK_SECONDS, DaemonStatus, LockRequest, UnlockRequest
from edge_iris.door.ipc.socket import ANSWER_SECONDS, NotRunning, ask_daemon, read_status
from edge_iris.door.lockdown import lift_at_door, read_lockdown, set_at_door
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable

app = typer.Typer()


@app.command()
def unlock(
    config_file: ConfigOption = DEFAULT_CONFIG,
    duration: Annotated[
        str | None,
        typer.Option("--for", metavar="TIME", help="Stay unlocked this long, such as 10m or 2h."),
    ] = None,
) -> None:
    """Unlock the running door. The log records who did."""
    seconds = None if duration is None else parse_duration(duration)
    if seconds is not None and not 0 < seconds <= MAX_UNLOCK_SECONDS:
        raise EdgeIrisError(
            f"--for must be above 0 and at most {MAX_UNLOCK_SECONDS // 3600} hours."
        )
    reply = ask_daemon(config_in_use(config_file), UnlockRequest(seconds, administrator()))
    print(f"The door is {printing.lock_words(msgspec.convert(reply.result, DaemonStatus))}.")
    if seconds:
        print("To lock it sooner: edge-iris-door lock")


@app.command()
def lock(config_file: ConfigOption = DEFAULT_CONFIG) -> None:
    """Lock the running door now, ending an `unlock --for` or the present open hours."""
    reply = ask_daemon(config_in_use(config_file), LockRequest(administrator()))
    print(f"The door is {printing.lock_words(msgspec.convert(reply.result, DaemonStatus))}.")


@app.command()
def lockdown(
    config_file: ConfigOption = DEFAULT_CONFIG,
    off: Annotated[
        bool, typer.Option("--off", help="Lift the lockdown that was set here.")
    ] = False,
) -> None:
    """Lock now, and refuse every eye and the keypad until --off. Needs no running daemon."""
    config = config_in_use(config_file)
    before, lasting = read_lockdown(config, signed_header(config)), True
    if off:
        lift_at_door(config)
    else:
        lasting = set_at_door(config, administrator())
    status = _once_noticed(config, not off)
    if status is None and before.at_door == off:
        _log_without_daemon(config, Kind.LOCKDOWN_LIFTED if off else Kind.LOCKDOWN)
    if not off:
        still = "The panel's other readers work" if config.is_reader else "The exit button works"
        print(f"Lockdown: every eye and the keypad are refused. {still}.")
        print("To lift it: edge-iris-door lockdown --off")
    else:
        print("The door's own lockdown is lifted." if before.at_door else "None was set here.")
    if before.from_site:
        print("The site's lockdown holds until the site lifts it: edge-iris lockdown SITE --off")
    print(f"The door is {printing.lock_words(status)}." if status else "The daemon is not running.")
    if not lasting:
        raise EdgeIrisError(
            f"{config.door.state_dir} cannot be written, so this lockdown ends at a reboot."
        )


def _once_noticed(config: Config, on: bool) -> DaemonStatus | None:
    deadline = time.monotonic() + ANSWER_SECONDS
    try:
        while ("door" in (status := read_status(config)).lockdown) != on:
            if time.monotonic() > deadline:
                raise EdgeIrisError("The running daemon has not taken the change up. Restart it.")
            time.sleep(0.01)
    except NotRunning:
        return None
    return status


def _log_without_daemon(config: Config, kind: Kind) -> None:
    # This never creates the log, since the daemon could not write to one that root had made.
    if config.log_file.exists():
        trusted = judge_clock(config, bundle_times(config)).trusted
        reason = f"at the door, by {administrator()}"
        event = Event(kind.value, time.monotonic(), None, reason, None, time.time(), trusted)
        with suppress(audit.LogError):  # The lockdown itself stands, and matters more.
            audit.record(config, [event])


def administrator() -> str:
    try:
        return printable(os.environ.get("SUDO_USER") or getpass.getuser())
    except (KeyError, OSError):
        return "without a user name"
