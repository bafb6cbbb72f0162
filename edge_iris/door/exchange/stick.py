"""A USB stick's visit: its bundle goes in, and the door's sealed files go out.

Any stick may be plugged in by anyone. Only a bundle that the site signed changes anything at the
door, and only the site can read what is written back.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from edge_iris.bundle import messages
from edge_iris.bundle.bundle import BundleError, Fault, read_header
from edge_iris.bundle.keys import DoorKey
from edge_iris.bundle.names import printable
from edge_iris.bundle.stick import (
    STICK_FOLDER,
    find_bundles,
    find_captures,
    write_back,
)
from edge_iris.door.audit import read_log
from edge_iris.door.cli.options import ConfigOption
from edge_iris.door.config import DEFAULT_CONFIG, Config
from edge_iris.door.config_file import load_config
from edge_iris.door.exchange.installed import install_bundle, installed_header, read_key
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
        outcome.problems.append(str(error))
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
    key = read_key(config)
    folder = stick / STICK_FOLDER / key.door
    brought_new_bundle = _install_newest(stick, config, key, outcome)
    receipt = messages.Receipt(_serial(config), time.time(), " ".join(outcome.problems))

    waiting = []
    for capture in find_captures(config.captures_dir):
        carried = folder / "captures" / capture.name
        if not (carried.is_file() and _same_content(capture, carried)):
            waiting.append(capture)
        elif brought_new_bundle:
            # This stick has been to the site with the capture on it. Until one has, the door
            # keeps its copy: the stick might be lost on the way, or be a stranger's.
            capture.unlink()

    log = _read_log(config, outcome)
    saved_config = messages.SavedConfig(config_text)
    write_back(stick, key, receipt=receipt, log=log, config=saved_config, captures=waiting)
    if hasattr(os, "sync"):
        os.sync()  # The stick is pulled the moment that the light says so.
    outcome.done.append(
        f"Wrote back a receipt, the config, {len(log.entries):,} log entries "
        f"and {len(waiting)} new capture{'s' * (len(waiting) != 1)}."
    )


def _install_newest(stick: Path, config: Config, key: DoorKey, outcome: StickOutcome) -> bool:
    """Returns whether the door has a new bundle. One stick may serve several doors and sites."""
    ours: list[tuple[int, Path]] = []
    others: list[str] = []
    for path in find_bundles(stick):
        try:
            ours.append((read_header(path, key).serial, path))
        except BundleError as error:
            elsewhere = error.fault in (Fault.OTHER_DOOR, Fault.OTHER_SITE)
            (others if elsewhere else outcome.problems).append(str(error))
    if not ours:
        # Whoever brought bundles must not walk away believing that this door took one.
        outcome.problems += others[:1]
    for _, path in sorted(ours, reverse=True):
        try:
            installation = install_bundle(path, config)
        except EdgeIrisError as error:
            outcome.problems.append(str(error))
        except OSError as error:
            outcome.problems.append(f"Cannot install {path.name}: {error.strerror}.")
        else:
            verb = "Installed" if installation.changed else "The door already has"
            outcome.done.append(f"{verb} {path.name} (serial {installation.header.serial}).")
            return installation.changed
    return False


def _serial(config: Config) -> int | None:
    try:
        return installed_header(config).serial
    except EdgeIrisError:
        return None


def _same_content(ours: Path, theirs: Path) -> bool:
    return ours.stat().st_size == theirs.stat().st_size and ours.read_bytes() == theirs.read_bytes()


def _read_log(config: Config, outcome: StickOutcome) -> messages.Log:
    try:
        entries = read_log(config.log_file)
    except EdgeIrisError as error:
        outcome.problems.append(str(error))
        entries = []
    return messages.Log(
        tuple(
            messages.LogEntry(e.number, e.time, e.event, e.person, e.reason or "", e.clock_trusted)
            for e in entries
        )
    )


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
