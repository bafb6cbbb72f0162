"""`edge-iris-door setup KEY`: from a wired door and its key file to a running door."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge_iris.door.cli.interruptions import signals_put_off
from edge_iris.door.cli.options import ConfigOption
from edge_iris.door.config import CONFIG_VERSION, DEFAULT_CONFIG, Config, Driver, NoWhiteLight
from edge_iris.door.config_file import load_config, parse_config
from edge_iris.door.exchange.memory import set_aside_if_damaged
from edge_iris.door.hardware.gpio import GpioPins
from edge_iris.door.hardware.pins import Output
from edge_iris.door.hardware.wiring import firmware_lines
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import atomic_writer, write_atomically
from edge_iris.protocol.keys import DoorKey, read_door_key
from edge_iris.protocol.names import name_key

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

PULSE_SECONDS = 2
_POLL_SECONDS = 0.02
# Where install.sh and the unit put things.
SERVICE = "edge-iris-door.service"
GROUP = "edge-iris"
STATE_DIR = "/var/lib/edge-iris"
RUN_DIR = "/run/edge-iris"
FIRMWARE_PINS = Path("/boot/firmware/edge-iris-pins.txt")

app = typer.Typer()


@app.command()
def setup(
    key_file: Annotated[
        Path, typer.Argument(metavar="KEY", help="From: edge-iris pair SITE DOOR --out KEY")
    ],
    config_file: ConfigOption = DEFAULT_CONFIG,
    saved: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Take this saved config and ask nothing."),
    ] = None,
) -> None:
    """Ask how the door is wired, try the lock, and write the config. May be run again."""
    key = read_door_key(key_file)
    installed = config_file.absolute() == DEFAULT_CONFIG
    if installed:
        _require_installation()
        os.umask(0o022)  # The daemon must be able to enter the config's folder.
    document = _starting_document(saved or config_file, saved is not None, key, installed)
    panel_key = None if saved else _ask(document, config_file, installed)
    text = document.as_string()
    config = parse_config(text, config_file)

    # The daemon is stopped before the config changes, so that it relocks the pin that it drove.
    with _service_stopped(installed):
        _write_private(config.door.key_file, key.to_bytes(), installed)
        damaged = set_aside_if_damaged(config)
        if panel_key:
            _write_panel_key(config, panel_key, installed)
        _write_private(config_file, text.encode(), installed)
        if installed:
            write_atomically(FIRMWARE_PINS, firmware_lines(config).encode(), 0o644)
    print(f'\nWrote {config_file} and the key of door "{key.door}".')
    if damaged:
        print(f"The door's record of its bundles was damaged. It is kept as {damaged}.")
    if key_file.resolve() != config.door.key_file.resolve():
        print(f"{key_file} holds the door's secret and is no longer needed here: delete it.")
    if config.is_reader and config.panel.secure and not config.panel.key_file.exists():
        print("A saved config does not hold the panel's key. To set it, run setup without --from.")
    if not installed:
        print(f"Next: edge-iris-door run --config {config_file}")
    else:
        print("The door is running. Next: sudo edge-iris-door check")


def _require_installation() -> None:
    if not FIRMWARE_PINS.exists():
        raise EdgeIrisError(
            "The door is not installed on this computer. Run: sudo ./install.sh, or name a config "
            "of your own with --config."
        )
    if not os.access(FIRMWARE_PINS, os.W_OK):
        raise EdgeIrisError("Setup changes the system. Run it with sudo.")


def _starting_document(path: Path, required: bool, key: DoorKey, installed: bool) -> "TOMLDocument":
    import tomlkit

    if required or path.exists():
        try:
            load_config(path)
        except NoWhiteLight:
            if required:  # Otherwise the questions will ask about the white LED.
                raise
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
        name = document.get("door", {}).get("name")
        if name is not None and name_key(name) != name_key(key.door):
            mismatch = f"{path} is the config of door {name!r}, but the key is for {key.door!r}."
            if required:
                raise EdgeIrisError(f"{mismatch} Another door's wiring may leave this one open.")
            typer.confirm(f"{mismatch} Make this door {key.door!r}?", abort=True)
    else:
        document = tomlkit.parse(
            "# Written by `edge-iris-door setup`. docs/door.md lists every setting.\n"
            f"# After an edit: sudo systemctl restart edge-iris-door\nversion = {CONFIG_VERSION}\n"
        )
    door = document.setdefault("door", tomlkit.table())
    door["name"] = key.door
    if installed:  # The unit lets the daemon write nowhere else.
        door.update(state_dir=STATE_DIR, run_dir=RUN_DIR)
    return document


def _ask(document: "TOMLDocument", config_file: Path, installed: bool) -> bytes | None:
    """Returns a panel's key that is yet to be written, if there is one."""
    from edge_iris.door.cli.mode_questions import ask_modes
    from edge_iris.door.cli.panel_questions import ask_panel, ask_panel_key
    from edge_iris.door.cli.questions import Interview

    interview = Interview(document)
    complete = _is_complete(document, config_file)
    if not complete or not typer.confirm("Keep the wiring as it is?", default=True):
        interview.ask_everything()
        (ask_panel if interview.is_reader else ask_modes)(interview)
    while True:
        config = parse_config(document.as_string(), config_file)
        if config.is_reader:
            return ask_panel_key(interview, config.panel, partial(_take_key, config, installed))
        if config.lock.driver is not Driver.GPIO:
            return None
        if not typer.confirm(f"\nTry the lock now? The door unlocks for {PULSE_SECONDS} seconds."):
            return None
        try:
            with _service_stopped(installed) as interruptions:
                _pulse(config, interruptions)
        except EdgeIrisError as error:
            print(error)  # The answers so far are kept, and the test is offered again.
            continue
        if typer.confirm("Was it locked, then unlocked, and is it locked again?", default=None):
            return None
        print(
            "If it did the opposite, one of the three answers about the lock is wrong. If nothing "
            "moved, check the pin, and the relay's power and ground."
        )
        interview.ask_lock()
        if interview.is_reader:
            ask_panel(interview)


def _take_key(config: Config, installed: bool) -> None:
    from edge_iris.door.hardware.panel.install_mode import key_from_panel

    with _service_stopped(installed) as interruptions:
        # Written at once: from now on the panel knows no other key.
        _write_panel_key(config, key_from_panel(config, lambda: bool(interruptions)), installed)


def _write_panel_key(config: Config, key: bytes, installed: bool) -> None:
    _write_private(config.panel.key_file, f"{key.hex()}\n".encode(), installed)


def _is_complete(document: "TOMLDocument", config_file: Path) -> bool:
    try:
        return "lock" in document and bool(parse_config(document.as_string(), config_file))
    except NoWhiteLight:
        return False


def _pulse(config: Config, interruptions: list[int]) -> None:
    with closing(GpioPins(config)) as pins:  # Closing the pins locks the door.
        for unlocked in (False, True):
            if interruptions:
                break
            # This is printed before the pin moves, because a paused terminal can block a print.
            print("Unlocked." if unlocked else "Locked.", flush=True)
            pins.write(Output.LOCK, unlocked)
            until = time.monotonic() + PULSE_SECONDS
            while time.monotonic() < until and not interruptions:
                time.sleep(_POLL_SECONDS)
    print("Locked.")


@contextmanager
def _service_stopped(installed: bool) -> Iterator[list[int]]:
    """Stops the daemon. The exit button is dead meanwhile, so never ask a question inside this.

    A signal waits until the door runs again. The list of those that have come is yielded.
    """
    with signals_put_off() as interruptions:
        try:
            if installed:
                _systemctl("stop")
            yield interruptions
        finally:
            if installed:
                _systemctl("start")


def _systemctl(verb: str) -> None:
    # It runs in its own session, so that neither Ctrl-C nor a dropped SSH line can stop it.
    done = subprocess.run(
        ["systemctl", verb, SERVICE], capture_output=True, start_new_session=True, check=False
    )
    if done.returncode != 0:
        raise EdgeIrisError(f"The door did not {verb}. See why with: journalctl --unit {SERVICE}")


def _write_private(path: Path, data: bytes, installed: bool) -> None:
    """On an installed door root owns the file, and the daemon may only read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_writer(path) as file:
        if installed:
            shutil.chown(file.name, group=GROUP)
            Path(file.name).chmod(0o640)
        file.write(data)
