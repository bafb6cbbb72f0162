"""`record`: keeps what the camera sees of the next few visits, for `edge-iris replay`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from edge_iris.door.cli.modes import administrator
from edge_iris.door.cli.options import ConfigOption
from edge_iris.door.config import DEFAULT_CONFIG, Config
from edge_iris.door.config_file import load_config
from edge_iris.door.cues import Cue
from edge_iris.door.daemon import stopped_by_signals
from edge_iris.door.ipc.requests import AnnounceRequest
from edge_iris.door.ipc.socket import ask_daemon
from edge_iris.door.record_order import order_recordings, recordings, withdraw_order
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.names import printable
from edge_iris.protocol.stick import READABLE

LOG_EVENT = "record"
_POLL_SECONDS = 0.2

app = typer.Typer()


@app.command()
def record(
    config_file: ConfigOption = DEFAULT_CONFIG,
    visits: Annotated[int, typer.Option(min=1, max=10, help="How many to record.")] = 3,
    minutes: Annotated[float, typer.Option(min=0, max=60, help="How long to wait for them.")] = 10,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the sealed recordings go.")
    ] = Path("edge-iris-recordings"),
) -> None:
    """Record the next few visits, sealed so that only the site opens them."""
    config = load_config(config_file)
    if not config.camera.can.watch:
        raise EdgeIrisError('This door has no camera: its [camera] source is "files".')
    out.mkdir(parents=True, exist_ok=True)
    reason = f"up to {visits} visits within {minutes:g} minutes, by {administrator()}"
    ask_daemon(config, AnnounceRequest(Cue.WORKING, LOG_EVENT, reason))
    for path in _hand_over(config, out):
        print(printable(f"{path} was left by an earlier recording."))
    print("Recording. Visitors' eyes are kept, so tell them. Ctrl-C stops.", flush=True)
    # A dropped SSH connection must neither leave the door recording nor leave recordings on it.
    with stopped_by_signals(None) as stopped:
        try:
            order_recordings(config, visits, 60 * minutes)
            _wait(config, visits, time.monotonic() + 60 * minutes, stopped)
        finally:
            withdraw_order(config)
            saved = _hand_over(config, out)
    if not saved:
        raise EdgeIrisError(
            "Nothing was recorded. Nobody tried the door in time, or its SD card is full."
        )
    for path in saved:
        print(printable(f"Sealed {path}"))
    print("Next, on the PC: edge-iris replay SITE FILE")


def _wait(config: Config, visits: int, until: float, stopped: Callable[[], bool]) -> None:
    told = 0
    while told < visits and time.monotonic() < until and not stopped():
        time.sleep(_POLL_SECONDS)
        if (count := len(recordings(config))) > told:
            told = count
            print(f"Recorded {count} of {visits}.", flush=True)


def _hand_over(config: Config, out: Path) -> list[Path]:
    """The door keeps no recording once the administrator has it."""
    moved = []
    for path in recordings(config):
        if not out.samefile(path.parent):
            write_atomically(out / path.name, path.read_bytes(), READABLE)
            path.unlink()
        moved.append(out / path.name)
    return moved
