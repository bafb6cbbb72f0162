"""`edge-iris replay`: a door's recorded visits, run through the door's own code on this PC."""

from pathlib import Path
from typing import Annotated

import typer

from edge_iris.cli.arguments import AsJson, SitePath, open_site, output_file
from edge_iris.cli.terminal import complain, print_json, say
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable
from edge_iris.site.site import Site

app = typer.Typer()

_UNFINISHED = "the recording ended before a verdict"


@app.command(rich_help_panel="Measuring")
def replay(
    site_path: SitePath,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="From: edge-iris-door record")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the timelines; else beside each file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run recorded visits again, compare the verdicts, and draw a timeline of each."""
    failed = False
    with open_site(site_path) as site:
        for path in files:
            try:
                _replay(site, path, (out or path.parent) / f"{path.name}.png", as_json)
            except EdgeIrisError as error:
                complain(str(error) if path.name in str(error) else f"{path.name}: {error}")
                failed = True
    raise typer.Exit(failed)


def _replay(site: Site, path: Path, picture: Path, as_json: bool) -> None:
    from edge_iris.door.scanner.visit import Lookup
    from edge_iris.research import replay as replaying
    from edge_iris.site.doors.recordings import open_recording

    opened = open_recording(site, path)
    played = replaying.replay(opened.recording, Lookup.of(opened.gallery, opened.owners))
    verdict = played.visit.verdict
    person = opened.owners[verdict.match.index].name if verdict and verdict.match else None
    reason = str(verdict.reason) if verdict else _UNFINISHED
    liveness = (
        verdict.liveness.name.lower().replace("_", " ") if verdict and verdict.liveness else None
    )
    same = (person, reason) == (opened.recognised, opened.recording.reason)
    # The timeline names nobody, because it is not sealed and erasure cannot reach it.
    title = f"{path.name}: {reason or 'recognised'}" + (
        f" (liveness: {liveness})" if liveness else ""
    )
    with output_file(picture, ".png") as file:
        file.write(replaying.timeline(played, title))
    if as_json:
        at_door = {"person": opened.recognised, "reason": opened.recording.reason or None}
        here = {"person": person, "reason": reason or None, "liveness": liveness}
        about = {"file": str(path), "door": opened.door, "timeline": str(picture)}
        print_json(about | {"at_door": at_door, "here": here, "same": same})
        return
    say(printable(f'{path.name}, from door "{opened.door}"'))
    say(f"  At the door: {_in_words(opened.recognised, opened.recording.reason)}")
    say(
        f"  Here:        {_in_words(person, reason)}"
        + (f" (liveness: {liveness})" if liveness else "")
    )
    if not same:
        say(
            f"  They differ. The door ran Edge Iris {printable(opened.recording.software)}, and "
            "this replay used the eyes that the site holds today."
        )
    say(printable(f"  Timeline:    {picture}"))


def _in_words(person: str | None, reason: str) -> str:
    if not reason:
        return printable(f"recognised {person}")
    return printable(f"{reason}, with the iris of {person}" if person else reason)
