"""What `setup` asks about a door that is a panel's reader, and how the two come to share a key."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import typer

from edge_iris.door.cli.mode_questions import drop_modes, say_what_a_relay_proves
from edge_iris.door.cli.questions import Interview, choose
from edge_iris.door.config import MAX_PANEL_ADDRESS, Baud, PanelConfig
from edge_iris.door.hardware.panel.key import (
    KEY_BYTES,
    PanelKeyError,
    parse_panel_key,
    read_panel_key,
)
from edge_iris.errors import EdgeIrisError

_STABLE_PORTS = Path("/dev/serial/by-id")  # These names outlast an unplugging.
_WAYS = """
The secure channel needs one key at both ends.
  make   Make a key here, for you to type into the panel.
  type   Type in a key that the panel gives you.
  panel  Let the panel set one over the line. Anyone who listens at that moment learns it.
  none   Clear text, for a panel or converter that has no secure channel."""


def ask_panel(interview: Interview) -> None:
    drop_modes(interview)
    interview.drop("inputs", "exit_button_pin")
    if interview.known("inputs", "keypad_pin") is not None:
        interview.table("second_factor")["enabled"] = True
        typer.echo("At a panel's reader, the keypad is required as well as the iris.")
        say_what_a_relay_proves()
    table, usual = interview.table("panel"), PanelConfig()
    found = str(min(_STABLE_PORTS.glob("*"), default="/dev/ttyUSB0"))
    typer.echo("\nThe RS-485 adapter must switch between sending and receiving by itself.")
    table["port"] = typer.prompt("Port of the RS-485 adapter", table.get("port", found)).strip()
    question = f"Reader's address at the panel (0 to {MAX_PANEL_ADDRESS})"
    address = -1
    while not 0 <= address <= MAX_PANEL_ADDRESS:
        address = typer.prompt(question, table.get("address", usual.address), type=int)
    baud = choose("Speed", tuple(map(str, get_args(Baud))), str(table.get("baud", usual.baud)))
    table.update(address=address, baud=int(baud))


def ask_panel_key(
    interview: Interview, config: PanelConfig, let_panel_set_it: Callable[[], None]
) -> bytes | None:
    """Returns a key that is yet to be written, if there is one."""
    if _is_settled(config):
        kept = "the panel's key" if config.secure else "the line in clear text"
        if typer.confirm(f"Keep {kept}?", default=True):
            return None
    interview.drop("panel", "secure")
    while True:
        typer.echo(_WAYS)
        try:
            match choose("Which", ("make", "type", "panel", "none"), "make"):
                case "make":
                    key = secrets.token_bytes(KEY_BYTES)
                    typer.echo(f"Give the panel this base key (SCBK): {key.hex()}")
                    return key
                case "type":
                    return parse_panel_key(typer.prompt("The key, unseen", hide_input=True))
                case "panel":
                    typer.echo("At the panel, now turn on install mode, or link mode, for it.")
                    let_panel_set_it()
                    typer.echo("The panel has set the key.")
                    return None
                case _:
                    typer.echo("WHOEVER REACHES THE WIRES can copy card numbers and replay them.")
                    if typer.confirm("Use clear text?"):
                        interview.table("panel")["secure"] = False
                        return None
        except EdgeIrisError as error:
            typer.echo(str(error))


def _is_settled(config: PanelConfig) -> bool:
    try:
        return not config.secure or bool(read_panel_key(config.key_file))
    except PanelKeyError as error:
        if config.key_file.exists():
            typer.echo(f"{error}\nA new key replaces it, and the panel must be given that one too.")
        return False
