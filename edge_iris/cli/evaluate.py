"""`edge-iris evaluate`: the door, or either source paper, measured on a folder of eyes."""

import tempfile
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from edge_iris.cli.arguments import AsJson
from edge_iris.cli.terminal import print_json, progress, say
from edge_iris.errors import EdgeIrisError

app = typer.Typer()

MAX_DRAWS = 10_000


class Method(StrEnum):
    DOOR = "door"
    KADIM = "kadim"
    AZIZI = "azizi"


@app.command(rich_help_panel="Measuring")
def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER",
            help="PERSON/left/* and PERSON/right/*, or UPOL or CASIA-IrisV1 as their makers name "
            "the files.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where report.html and results.json go.")
    ],
    method: Annotated[
        Method,
        typer.Option(case_sensitive=False, help="The door's recognition, or a paper as printed."),
    ] = Method.DOOR,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same results.")] = 0,
    draws: Annotated[
        int | None,
        typer.Option(min=2, max=MAX_DRAWS, help="Draws of people behind each interval."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Report how the door, or one of its two source papers, does on a folder of eyes."""
    from edge_iris.research import report
    from edge_iris.research.folder import read_folder
    from edge_iris.research.run import Run

    if method is Method.DOOR:
        from edge_iris.research.door.page import evaluate as measure
    elif method is Method.KADIM:
        from edge_iris.research.kadim.page import evaluate as measure
    else:
        from edge_iris.research.azizi.page import evaluate as measure

    eyes = read_folder(folder)
    _make_ready(out)
    result = measure(eyes, Run(seed, draws, track))
    page, results = report.write(result, out)
    if as_json:
        print_json({"verdict": result.verdict, "report": str(page), "results": str(results)})
        return
    say(result.verdict.headline, "bold")
    for point in result.verdict.points:
        say(f"- {point}")
    say(f"The figures and splits are in {results}")
    say(f"Next, open the report in a browser: {page}", "bold")


def track(results: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    """Show progress as results arrive."""
    with progress(label) as advance:
        for done, result in enumerate(results, start=1):
            advance(done, total)
            yield result


def _make_ready(out: Path) -> None:
    """Find out before minutes of work, not after, that the report cannot be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise EdgeIrisError(f"Cannot write the report into {out}: {error.strerror}.") from error
