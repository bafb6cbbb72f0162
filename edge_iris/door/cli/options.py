"""Options that the door's commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigOption = Annotated[
    Path, typer.Option("--config", metavar="FILE", help="The door's config file.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
