"""`--version`, for both commands."""

from typing import Annotated

import typer

from edge_iris import __version__
from edge_iris.vision.pipeline_version import PIPELINE_VERSION


def _show(asked: bool) -> None:
    if asked:
        print(f"Edge Iris {__version__}, pipeline {PIPELINE_VERSION}")
        raise typer.Exit


VersionOption = Annotated[
    bool, typer.Option("--version", callback=_show, is_eager=True, help="Show the version.")
]
