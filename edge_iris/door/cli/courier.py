"""`edge-iris-door courier`, which plugging in a stick runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from edge_iris.door.cli.options import ConfigOption
from edge_iris.door.config import DEFAULT_CONFIG, Config
from edge_iris.door.config_file import load_config
from edge_iris.door.cues import RHYTHMS, Cue
from edge_iris.door.exchange.stick import StickOutcome, serve_stick
from edge_iris.door.ipc.requests import AnnounceRequest
from edge_iris.door.ipc.socket import ask_daemon
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable
from edge_iris.text.command_advice import explained

LOG_EVENT = "courier"
app = typer.Typer()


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
