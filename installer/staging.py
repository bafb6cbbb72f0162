"""Making a door ready for a new release, while the old one must still be able to start.

A version refuses config keys that it does not know. So the new release's config waits inside it,
as its bundle does, and takes the old one's place only once that release is current.
"""

import json
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path

from installer.machine import USER, InstallError, Machine, move, remove, write_file

PENDING_BUNDLE = "pending.bundle"
PENDING_CONFIG = "pending.toml"
WHITE_PIN, REFLEX = "lights.white_pin", "liveness.reflex"

Settings = Mapping[str, int | bool | None]
"""Config values by dotted key. None takes a key out."""


def stage(machine: Machine, release: Path, bundle: Path | None, settings: Settings) -> None:
    """Has `release` vouch for the config and the bundle that it will run with, and hold them."""
    if bundle is None and (machine.current / PENDING_BUNDLE).exists():
        bundle = machine.current / PENDING_BUNDLE  # An upgrade cut short has yet to install it.
    settings = {**_set_aside(machine, release), **settings}
    # The copy is what gets checked, since the original may be on a stick that is then pulled.
    copy = release / "new.bundle"
    if bundle:
        shutil.copyfile(bundle, copy)
        machine.run("sync", copy)
    names = (copy, bundle.name) if bundle else ()
    checked = machine.attempt(*_asking(release, "check", machine, json.dumps(settings), *names))
    if checked.returncode != 0:
        remove(copy)
        raise InstallError(f"{checked.stdout.strip()}\nThe door keeps its version and its bundle.")
    if bundle:
        move(copy, release / PENDING_BUNDLE)
    else:
        remove(release / PENDING_BUNDLE)
    if settings:
        write_file(release / PENDING_CONFIG, _amended(machine, release, settings), machine.config)
    else:
        remove(release / PENDING_CONFIG)


def apply_pending_config(machine: Machine) -> None:
    """The door's unit does the same, for a power cut that comes first."""
    if (pending := machine.current / PENDING_CONFIG).exists():
        move(pending, machine.config)


def restore_config(machine: Machine, old: bytes) -> None:
    """While the new release is still current, a boot must find its config waiting again."""
    if (new := machine.config.read_bytes()) != old:
        write_file(machine.current / PENDING_CONFIG, new, machine.config)
        write_file(machine.config, old, machine.config)


def pin_lines(machine: Machine, release: Path) -> bytes:
    return _printed(machine, release, "pins")


def _set_aside(machine: Machine, release: Path) -> Settings:
    """Takes keys typed in for the new version out of the old one's way, and returns them."""
    typed = _new_keys(machine.config)
    if not typed:
        return json.loads(machine.set_aside.read_bytes()) if machine.set_aside.exists() else {}
    if not machine.current.exists():
        return {}
    if "unknown key" not in machine.attempt(*_asking(machine.current, "check", machine)).stdout:
        return {}
    write_file(machine.set_aside, json.dumps(typed).encode())
    write_file(machine.config, _amended(machine, release, dict.fromkeys(typed)), machine.config)
    print(
        f"The old version could not start with {' or '.join(typed)} in its config. "
        "That is set aside, and goes back in with the new version."
    )
    return typed


def _new_keys(config: Path) -> Settings:
    try:
        tables = tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except ValueError:
        return {}  # The check says what is wrong.
    found = {
        f"{section}.{key}": value
        for section, table in tables.items()
        if isinstance(table, dict)
        for key, value in table.items()
    }
    return {key: found[key] for key in (WHITE_PIN, REFLEX) if isinstance(found.get(key), int)}


def _amended(machine: Machine, release: Path, settings: Settings) -> bytes:
    return _printed(machine, release, "amend", json.dumps(settings))


def _printed(machine: Machine, release: Path, action: str, *arguments: str) -> bytes:
    return machine.read(*_asking(release, action, machine, *arguments))


def _asking(
    release: Path, action: str, machine: Machine, *arguments: str | Path
) -> tuple[str | Path, ...]:
    python = "runuser", "--user", USER, "--", release / "venv/bin/python"
    return *python, "-m", "edge_iris.door.upgrade", action, machine.config, *arguments
