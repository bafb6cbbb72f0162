"""`edge-iris-door aim`: what the camera sees, live, in the terminal."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Annotated

import msgspec
import typer

from edge_iris.door.cli.options import ConfigOption, JsonOption
from edge_iris.door.config import DEFAULT_CONFIG, Config
from edge_iris.door.config_file import load_config
from edge_iris.door.ipc.glimpse import Glimpse
from edge_iris.door.ipc.requests import MAX_AIM_SECONDS, AimRequest
from edge_iris.door.ipc.socket import ask_daemon, is_running
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.errors import EdgeIrisError

# The terminal's second screen, so that no picture of an iris stays in its history.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[0m\x1b[?25h\x1b[?1049l"

_Display = Callable[[Glimpse], None]

app = typer.Typer()


@app.command()
def aim(
    config_file: ConfigOption = DEFAULT_CONFIG,
    seconds: Annotated[
        int, typer.Option(min=1, max=MAX_AIM_SECONDS, help="When to stop, if Ctrl-C has not.")
    ] = 600,
    as_json: JsonOption = False,
) -> None:
    """Show what the camera sees, and which way to move. Meanwhile no eye opens the door."""
    config = load_config(config_file)
    if not config.camera.can.watch:
        raise EdgeIrisError('This door has no camera: its [camera] source is "files".')
    with suppress(KeyboardInterrupt), _display(as_json) as show:
        _watch(config, seconds, show)
    print("Once the camera is fixed, next: sudo edge-iris-door check", file=sys.stderr)


def _watch(config: Config, seconds: float, show: _Display) -> None:
    if is_running(config):
        ask_daemon(config, AimRequest(seconds), on_glimpse=show)
        return
    from edge_iris.door.scanner.setup.aim import glimpses
    from edge_iris.door.scanner.setup.focusing import open_in_focus

    with (
        closing(open_in_focus(config)) as doorway,
        closing(glimpses(doorway, Feedback(), seconds)) as seen,
    ):
        for glimpse in seen:
            show(glimpse)


@contextmanager
def _display(as_json: bool) -> Iterator[_Display]:
    """Only a terminal gets the pictures."""
    from edge_iris.door.cli.aim_screen import screen, summary  # The link is spared numpy.

    if as_json or not sys.stdout.isatty():
        yield lambda glimpse: print((_json if as_json else summary)(glimpse), flush=True)
        return
    try:
        _write(f"{_ENTER}\x1b[HWaiting for the camera.")
        yield lambda glimpse: _write(screen(glimpse, *shutil.get_terminal_size()))
    finally:
        _write(_LEAVE)


def _json(glimpse: Glimpse) -> str:
    fields = msgspec.structs.asdict(glimpse)
    del fields["pictures"]
    return msgspec.json.encode(fields).decode()


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode())  # An SSH login often has no locale, whatever it shows.
    sys.stdout.buffer.flush()
