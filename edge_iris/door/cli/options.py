"""Options that the door's commands share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge_iris.door.config import Config
from edge_iris.door.last_good import config_or_last_good
from edge_iris.protocol.names import printable

ConfigOption = Annotated[
    Path, typer.Option("--config", metavar="FILE", help="The door's config file.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]


def config_in_use(path: Path) -> Config:
    """The config or, with a warning if it is broken, the last good one."""
    config, error = config_or_last_good(path)
    if error:
        print(printable(f"Going by the last good config. {error}"), file=sys.stderr)
    return config
