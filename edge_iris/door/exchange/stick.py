"""A USB stick's visit: its bundle goes in, and the door's sealed files go out.

Any stick may be plugged in by anyone. Only a bundle that the site signed changes anything at the
door, and only the site can read what is written back.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from edge_iris.bundle import messages
from edge_iris.bundle import stick as layout
from edge_iris.bundle.bundle import read_header
from edge_iris.bundle.header import Header
from edge_iris.bundle.names import printable
from edge_iris.bundle.refusals import BundleError, Fault
from edge_iris.command_advice import explained
from edge_iris.door.audit import export_log
from edge_iris.door.cli.options import ConfigOption
from edge_iris.door.config import DEFAULT_CONFIG, Config
from edge_iris.door.config_file import load_config
from edge_iris.door.exchange import outgoing
from edge_iris.door.exchange.installed import Installation, drop_captures, install_bundle, read_key
from edge_iris.door.ipc.requests import AnnounceRequest
from edge_iris.door.ipc.socket import ask_daemon
from edge_iris.door.policy.cues import RHYTHMS, Cue
from edge_iris.errors import EdgeIrisError

LOG_EVENT = "courier"

app = typer.Typer()


@dataclass(slots=True)
class StickOutcome:
    """What a stick's visit came to."""

    done: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@app.command()
def courier(
    stick: Annotated[Path, typer.Argument(help="The folder at which the stick is mounted.")],
    config_file: ConfigOption = DEFAULT_CONFIG,
    mounted: Annotated[
        bool, typer.Option("--mounted", help="Refuse a folder at which nothing is mounted.")
    ] = False,
) -> None:
    """Install a stick's bundle and write back to it. Plugging a stick in runs this."""
    config = load_config(config_file)
    if not config.courier.enabled:
        print("The stick was left alone: the config has [courier] enabled = false.")
        return
    outcome = StickOutcome()
    try:
        with _showing_work(config):
            if mounted and not stick.is_mount():
                raise EdgeIrisError("The stick cannot be mounted. Format it as FAT32 or exFAT.")
            serve_stick(stick, config, config_file.read_text(encoding="utf-8-sig"), outcome)
    except EdgeIrisError as error:
        outcome.problems.append(explained(error))
    except OSError as error:
        outcome.problems.append(f"Cannot use {error.filename or stick}: {error.strerror}.")
    cue = Cue.FAILED if outcome.problems else Cue.DONE
    _announce(config, AnnounceRequest(cue, LOG_EVENT, " ".join(outcome.problems + outcome.done)))
    for line in outcome.done:
        print(printable(line))
    if outcome.problems:
        raise EdgeIrisError("\n".join(outcome.problems))
    print("Next, on the PC: edge-iris collect SITE STICK")


def serve_stick(stick: Path, config: Config, config_text: str, outcome: StickOutcome) -> None:
    if not stick.is_dir():
        raise EdgeIrisError(f"{stick} is not a folder. Give the folder of the mounted stick.")
    folder = layout.door_folder(stick, read_key(config).door)
    installation = _install_newest(stick, config, outcome)

    # The receipt is small and matters most, so it goes first in case the stick fills.
    receipt = outgoing.sealed_receipt(config, " ".join(outcome.problems))
    layout.put_report(folder, "receipt", receipt)
    layout.put_report(folder, "config", outgoing.sealed_config(config, config_text))
    if installation:
        drop_captures(folder / layout.CAPTURES_FOLDER, installation, config)
    log = _read_log(config, outcome)
    layout.put_report(folder, layout.log_stem(log), outgoing.sealed_log(config, log))
    new = sum(layout.put_capture(folder, path) for path in outgoing.waiting_captures(config))
    if hasattr(os, "sync"):
        os.sync()  # The stick is pulled the moment that the light says so.
    outcome.done.append(
        f"Wrote back a receipt, the config, {len(log.entries):,} log entries "
        f"and {new} new capture{'s' * (new != 1)}."
    )


def _install_newest(stick: Path, config: Config, outcome: StickOutcome) -> Installation | None:
    """One stick may serve several doors and sites."""
    key, refused = read_key(config), []
    ours: list[tuple[Header, Path]] = []
    for path in layout.find_bundles(stick):
        try:
            ours.append((read_header(path, key), path))
        except BundleError as error:
            refused.append(error)
    newest = max((header.exported_at for header, _ in ours), default=0.0)
    worrying = [error for error in refused if not _is_beside_the_point(error, newest)]
    # Whoever brought bundles must not walk away believing that this door took one.
    outcome.problems += map(explained, worrying or ([] if ours else refused[:1]))
    for _, path in sorted(ours, key=lambda found: found[0].serial, reverse=True):
        try:
            installation = install_bundle(path, config)
        except EdgeIrisError as error:
            outcome.problems.append(explained(error))
        except OSError as error:
            outcome.problems.append(f"Cannot install {path.name}: {error.strerror}.")
        else:
            verb = "Installed" if installation.changed else "The door already has"
            outcome.done.append(f"{verb} {path.name} (serial {installation.header.serial}).")
            return installation
    return None


def _is_beside_the_point(error: BundleError, newest_export: float) -> bool:
    """Whether the bundle is for someone else, or was left on the stick when a key changed."""
    if error.fault == Fault.OTHER_KEY:
        return error.exported_at < newest_export
    if error.fault == Fault.FORMER_SITE_KEY:
        return bool(newest_export)
    return error.fault in (Fault.OTHER_DOOR, Fault.OTHER_SITE)


def _read_log(config: Config, outcome: StickOutcome) -> messages.Log:
    try:
        return export_log(config.log_file)
    except EdgeIrisError as error:
        outcome.problems.append(str(error))
        return messages.Log(())


@contextmanager
def _showing_work(config: Config) -> Iterator[None]:
    ended = threading.Event()

    def blink() -> None:
        _announce(config, AnnounceRequest(Cue.WORKING))
        while not ended.wait(RHYTHMS[Cue.WORKING].seconds / 2):
            _announce(config, AnnounceRequest(Cue.WORKING))

    blinker = threading.Thread(target=blink)
    blinker.start()
    try:
        yield
    finally:
        ended.set()
        blinker.join()


def _announce(config: Config, request: AnnounceRequest) -> None:
    with suppress(EdgeIrisError):  # Without a daemon there is no signal, but all else works.
        ask_daemon(config, request)
