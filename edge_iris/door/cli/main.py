"""`edge-iris-door`: the daemon, and the commands that look after it."""

import io
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from edge_iris.door.cli import (
    admin,
    aim,
    camera,
    courier,
    link,
    modes,
    printing,
    record,
    setup,
    support,
)
from edge_iris.door.cli.options import ConfigOption, JsonOption
from edge_iris.door.config import DEFAULT_CONFIG, Config, ConfigError, Driver
from edge_iris.door.config_file import load_config, load_wiring
from edge_iris.door.daemon import run_from_file
from edge_iris.door.events import Event
from edge_iris.door.exchange.installed import install_bundle
from edge_iris.door.hardware.gpio import GpioError, switch_lights_off, switch_off
from edge_iris.door.last_good import read_last_good
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable
from edge_iris.text.command_advice import explained
from edge_iris.text.version_option import VersionOption

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _options(_: VersionOption = False) -> None:
    """Run an Edge Iris door and look after it."""


@app.command()
def run(config_file: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """Run the door. It prints each event, until it is stopped or the files camera runs out."""
    # Not sys.stdout: a write stuck on a full pipe would hold its lock, and Python could not exit.
    output = io.FileIO(sys.stdout.fileno(), "w", closefd=False)

    def show(event: Event) -> None:
        line = printing.json_line(event) if as_json else printing.text_line(event)
        output.write(f"{line}\n".encode(sys.stdout.encoding, "backslashreplace"))

    run_from_file(config_file, show)


@app.command()
def install(
    bundle: Annotated[Path, typer.Argument(help="From: edge-iris export SITE DOOR --out BUNDLE")],
    config_file: ConfigOption = DEFAULT_CONFIG,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check it; change nothing.")] = False,
) -> None:
    """Check a bundle and swap it in. A running door takes it up at once."""
    installation = install_bundle(bundle, load_config(config_file), dry_run)
    header, name = installation.header, printable(bundle.name)
    holds = f"{printing.people_and_eyes(header.people, header.eyes)} (serial {header.serial})"
    if not installation.changed:
        print(f'{name} is already the bundle of door "{header.door}": {holds}.')
    elif dry_run:
        print(f'{name} can be installed at door "{header.door}": {holds}.')
    else:
        print(f'Installed {name} at door "{header.door}": {holds}.')
        if header.tightened_eyes:
            print(f"The threshold is {printing.tightening(header.tightened_eyes)}.")
        print("A running door takes it up by itself. Otherwise, next: edge-iris-door run")


@app.command()
def relock(config_file: ConfigOption = DEFAULT_CONFIG) -> None:
    """Drive the lock's pin to locked. systemd runs this after the daemon has ended."""
    try:
        config = load_config(config_file)
        _drive_to_locked(config)
    except (ConfigError, GpioError) as error:
        config = _known_wiring(config_file, error)
        _drive_to_locked(config)
        print(printable(f"The config needs mending: {error}"), file=sys.stderr)
    with suppress(GpioError):  # The lock is safe, and the rest is a courtesy.
        if config.camera.can.switch_lights:
            switch_lights_off(config)
        switch_off(config)


def _known_wiring(config_file: Path, error: EdgeIrisError) -> Config:
    try:
        last_good = read_last_good(config_file, error)
    except EdgeIrisError:
        return load_wiring(config_file)
    if last_good.rewired:
        raise EdgeIrisError(f"{error}\nNo pin was driven, since {last_good.rewired}.") from None
    return last_good.config


def _drive_to_locked(config: Config) -> None:
    switch_off(Config(lock=config.lock, gpio=config.gpio))
    not_ours = "The panel has the lock." if config.is_reader else "The lock is simulated."
    print("Locked." if config.lock.driver is Driver.GPIO else not_ours)


app.add_typer(admin.app)
app.add_typer(modes.app)
app.add_typer(aim.app)
app.add_typer(camera.app)
app.add_typer(record.app)
app.add_typer(setup.app)
app.add_typer(courier.app)
app.add_typer(link.app)
app.add_typer(support.app)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="edge-iris-door")
    except EdgeIrisError as error:
        _fail(explained(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")


def _fail(message: str) -> None:
    sys.exit("\n".join(map(printable, f"Error: {message}".split("\n"))))


if __name__ == "__main__":
    main()
