"""The entry point of `edge-iris`."""

import io
import os
import sys

import typer

from edge_iris.cli import (
    access,
    alerts,
    closures,
    demo,
    desk,
    doors,
    enrolling,
    evaluate,
    eyes,
    history,
    home_assistant,
    link,
    local,
    operators,
    people,
    privacy,
    replay,
    roster,
    serve,
    site,
    stick,
)
from edge_iris.cli.terminal import complain
from edge_iris.errors import EdgeIrisError
from edge_iris.text.command_advice import explained
from edge_iris.text.version_option import VersionOption

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (
    demo,
    desk,
    site,
    history,
    enrolling,
    people,
    roster,
    access,
    doors,
    closures,
    stick,
    link,
    local,
    home_assistant,
    serve,
    operators,
    alerts,
    privacy,
    eyes,
    evaluate,
    replay,
):
    app.add_typer(module.app)


@app.callback()
def _options(_: VersionOption = False) -> None:
    """Enrol people's eyes, and export them to iris doors. New here? Try: edge-iris demo

    The passphrase comes from a prompt, or from EDGE_IRIS_PASSPHRASE.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A Windows pipe lacks most scripts.
    try:
        app(prog_name="edge-iris")
    except EdgeIrisError as error:
        complain(explained(error))
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        complain(f"{where}{error.strerror or error}.")
    except MemoryError:
        complain("There is not enough memory for this.")
    sys.exit(1)
