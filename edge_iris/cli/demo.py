"""`edge-iris demo`."""

import os
import shutil
import sysconfig
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from edge_iris.cli.terminal import PASSPHRASE_VARIABLE, command, say
from edge_iris.errors import EdgeIrisError

DEFAULT_FOLDER = "edge-iris-demo"

app = typer.Typer()


@app.command(rich_help_panel="Try it")
def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help=f"A new or empty folder, in place of {DEFAULT_FOLDER}."),
    ] = None,
) -> None:
    """Watch rendered people try a simulated door. Needs no hardware, network or answers."""
    folder = _new_folder(out)
    say("Edge Iris demo: the real software, with a simulated camera, lights and lock.")
    from edge_iris.simulation.demo import PASSPHRASE, Narrator, run_demo

    def scene(text: str) -> None:
        say()
        say(text, "bold")

    run_demo(
        folder,
        Narrator(
            scene,
            detail=lambda text: say(f"  {text}"),
            verdict=lambda opened, text: say(f"  {text}", "green" if opened else "yellow"),
        ),
    )
    scene(f"The eyes, the site and the door's log are in {folder}")
    say(f"  {folder / 'pictures' / 'iris.png'} shows what recognition sees.")
    say(f"  {folder / 'pictures' / 'liveness.png'} shows why the prints failed.")
    scene("Try these on them:" if os.name != "nt" else "Try these on them, in PowerShell:")
    for line in _commands(folder, PASSPHRASE):
        say(f"  {line}")


def _new_folder(asked: Path | None) -> Path:
    """An earlier run's folder is never cleared: its site may hold real people by now."""
    if asked is None:
        names = (DEFAULT_FOLDER + (f"-{run}" if run > 1 else "") for run in count(1))
        asked = Path(next(name for name in names if not os.path.lexists(name)))
    elif asked.exists() and (not asked.is_dir() or any(asked.iterdir())):
        raise EdgeIrisError(f"{asked} is not an empty folder. Name a new one with --out.")
    asked.mkdir(parents=True, exist_ok=True)
    return asked


def _commands(folder: Path, passphrase: str) -> list[str]:
    site, door = folder / "site", ("--config", folder / "door.toml")
    ada, stranger = folder / "visitors" / "ada.png", folder / "visitors" / "stranger.png"
    setting = f'{PASSPHRASE_VARIABLE}="{passphrase}"'
    return [
        f"$env:{setting}" if os.name == "nt" else f"export {setting}",
        _line("edge-iris", "identify", site, ada, stranger),
        _line("edge-iris", "match", ada, folder / "eyes" / "Ada" / "left" / "1.png"),
        _line("edge-iris", "inspect", ada, "--out", folder / "pictures"),
        _line("edge-iris-door", "log", *door),
        _line("edge-iris-door", "run", *door),
        _line("edge-iris", "desk", site),
    ]


def _line(program: str, *words: object) -> str:
    """Names the program by its path if the shell would not find it, as after `make demo`."""
    ours = shutil.which(program, path=sysconfig.get_path("scripts"))
    if ours and shutil.which(program) != ours:
        here = Path.cwd()
        near = Path(ours).is_relative_to(here) and Path(ours).parent != here
        program = str(Path(ours).relative_to(here)) if near else ours
    line = command(program, *words).removeprefix("edge-iris ")
    return f"& {line}" if line.startswith('"') else line  # PowerShell's way to run a quoted path.
