"""Reads the door's TOML file, and says exactly what is wrong with one that cannot be used."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from msgspec.structs import asdict, fields, replace

from edge_iris.door.config import (
    CONFIG_VERSION,
    Baud,
    Choice,
    Config,
    ConfigError,
    ConfigSection,
    Driver,
    LockConfig,
    NoWhiteLight,
)
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable

MAX_CONFIG_BYTES = 100_000

S = TypeVar("S", bound=ConfigSection)


def load_config(path: Path) -> Config:
    return parse_config(read_config_text(path), path)


def parse_config(text: str, path: Path) -> Config:
    """Checks `text` as if it were the file at `path`, whose folder relative paths start from."""
    try:
        config = _anchored(_convert(_tables(text), Config, ""), path.absolute().parent)
        _check_source(config)
        _check_lock(config.lock)
        _check_lights(config)
        _check_panel(config)
        _check_modes(config)
        _check_pins_differ(config)
    except ConfigError as error:
        raise type(error)(f"{path}: {error}") from None
    return config


def load_wiring(path: Path) -> Config:
    """Reads only what relocking needs, so that a slip elsewhere in the file cannot prevent it."""
    text = read_config_text(path)
    try:
        tables = _tables(text)
        config = _convert({k: tables[k] for k in ("lock", "gpio") if k in tables}, Config, "")
        _check_lock(config.lock)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    return config


def read_config_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        raise ConfigError(
            f"There is no config file at {path}. Name one with --config, "
            "or write one with: edge-iris-door setup KEY"
        ) from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    if len(text) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{path} is over {MAX_CONFIG_BYTES // 1000} kB, too large for a config.")
    return text


def _tables(text: str) -> dict[str, Any]:
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f'not valid TOML: {error}. Write words and paths in quotes, like "a/b", '
            "numbers like 0.5, and true or false in lower case."
        ) from None
    version = tables.get("version")
    if isinstance(version, int) and version > CONFIG_VERSION:
        raise ConfigError(
            f"this is a version {version} config, and this Edge Iris reads "
            f"version {CONFIG_VERSION}. Upgrade Edge Iris."
        )
    return tables


def _convert(table: dict[str, Any], section: type[S], where: str) -> S:
    """Converts key by key, so that an error can name its key and what that key takes."""
    known = {field.name: field.type for field in fields(section)}
    values = {}
    for key, value in table.items():
        if key not in known:
            raise ConfigError(_unknown(key, where, list(known)))
        values[key] = _value(value, known[key], key, where)
    if any(field.required and field.name not in values for field in fields(section)):
        raise ConfigError(f"[lock] driver has no default. Set it to {_choices(Driver)}.")
    return section(**values)


def _value(value: object, kind: Any, key: str, where: str) -> object:
    if isinstance(kind, type) and issubclass(kind, ConfigSection):
        if not isinstance(value, dict):
            raise ConfigError(f"{key} must be a section, headed [{key}].")
        return _convert(value, kind, f"[{key}] ")
    try:
        return msgspec.convert(value, kind, dec_hook=_path)
    except msgspec.ValidationError as error:
        problem = str(error).replace(" | null", "").replace("`", "")
        if kind == Baud:
            problem = f"Expected one of {', '.join(map(str, get_args(Baud)))}"
        for option in (kind, *get_args(kind)):
            if isinstance(option, type) and issubclass(option, Choice):
                problem = f"Expected {_choices(option)}"
        if isinstance(value, str) and _fits_unquoted(value, kind):
            problem = "Write it without quotes"
        raise ConfigError(f"{where}{key} cannot be {value!r}. {problem}.") from None


def _fits_unquoted(text: str, kind: Any) -> bool:
    try:
        msgspec.convert(tomllib.loads(f"value = {text.lower()}")["value"], kind)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return False
    return True


def _path(kind: type, value: object) -> Path:
    if not isinstance(value, str) or not value:
        raise ValueError("Expected a path in quotes")
    if printable(value) != value:
        # "state\new" is valid TOML, and holds a line break where a folder's name was meant.
        raise ValueError("Write the path with forward slashes, or in single quotes")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's own raises for an unknown user)


def _choices(choice: type[Choice]) -> str:
    return " or ".join(f'"{member}"' for member in choice)


def _unknown(key: str, where: str, known: list[str]) -> str:
    message = f"unknown key {key!r}" + (f" in {where.strip()}." if where else ".")
    if close := difflib.get_close_matches(key.lower(), known, n=1):
        return f"{message} Did you mean {close[0]!r}?"
    return f"{message} The keys here are: {', '.join(known)}."


def _check_source(config: Config) -> None:
    if not config.camera.can.open_real_lock and config.lock.driver is Driver.GPIO:
        raise ConfigError(
            'a real lock is refused with [camera] source = "files": pictures must never open a '
            'real door. Set [lock] driver = "simulated", or use the camera.'
        )


def _check_lock(lock: LockConfig) -> None:
    if lock.driver is Driver.GPIO and lock.pin is None:
        raise ConfigError("[lock] pin has no default. Set it to the GPIO number of the relay.")
    if lock.driver is Driver.GPIO and lock.unlock_level is None:
        raise ConfigError(
            "[lock] unlock_level has no default. Set it to the level of the pin that releases "
            'the lock, "high" or "low".'
        )


def _check_lights(config: Config) -> None:
    if not config.camera.can.switch_lights or not config.liveness.enabled:
        return
    if config.lights.left_pin is None or config.lights.right_pin is None:
        raise ConfigError(
            "liveness needs a left and a right infrared light. Set [lights] left_pin and "
            "right_pin, or set [liveness] enabled = false, which lets a photograph open the door."
        )
    if config.liveness.reflex and config.lights.white_pin is None:
        raise NoWhiteLight(
            "liveness needs a white LED, to test the pupil's reflex. Fit one and set [lights] "
            "white_pin, or choose glints alone with [liveness] reflex = false, which lets a "
            "printed contact lens open the door."
        )


def panel_port(config: Config) -> Path:
    """Pictures must never open a real door, so with the files camera no real port is given."""
    if (port := config.panel.port) is None:
        raise ConfigError('[panel] port has no default. Set it to one like "/dev/ttyUSB0".')
    if config.camera.can.open_real_lock:
        return port
    target = os.path.realpath(port)
    yet_to_come = not target.startswith("/dev/") and not os.path.lexists(target)
    if not yet_to_come and not re.fullmatch(r"/dev/(pts/|ttys)\d+", target):
        raise ConfigError(
            f'with [camera] source = "files", [panel] port must be a pseudo-terminal, and {port} '
            "is not: pictures must never open a real door."
        )
    return Path(target)


def _check_panel(config: Config) -> None:
    if not config.is_reader:
        return
    inputs = config.inputs
    lone_keypad = None if config.second_factor.enabled else inputs.keypad_pin
    for job, key, value in (
        ("the exit button", "[inputs] exit_button_pin", inputs.exit_button_pin),
        ("the fire input", "[inputs] fire_pin", inputs.fire_pin),
        ("keeping open hours", "[open_hours] weekly", config.open_hours.weekly),
        ("a bolt", "[lock] bolt", config.lock.bolt or None),
        ("a keypad that is no second factor", "[inputs] keypad_pin", lone_keypad),
    ):
        if value is not None:
            raise ConfigError(f'with driver = "panel", {job} is the panel\'s job. Remove {key}.')
    panel_port(config)


def _check_modes(config: Config) -> None:
    inputs = config.inputs
    if inputs.fire_pin is not None and inputs.fire_active_level is None:
        raise ConfigError(
            '[inputs] fire_active_level has no default. With "high", a contact that opens releases '
            'the lock, and so does a cut wire. With "low", one that closes does, and a cut wire '
            "goes unnoticed."
        )
    if config.lock.bolt and inputs.door_contact_pin is None:
        raise ConfigError(
            "a bolt needs a contact to say that the door has shut. Set [inputs] door_contact_pin."
        )
    if config.second_factor.enabled and inputs.keypad_pin is None:
        raise ConfigError("a second factor needs a keypad's relay. Set [inputs] keypad_pin.")
    try:
        spans = config.open_hours.spans
    except EdgeIrisError as error:
        raise ConfigError(f"[open_hours] weekly: {error}") from None
    if config.open_hours.weekly and not spans:
        raise ConfigError(
            '[open_hours] weekly must name days or times, like "Mon-Fri 08:00-18:00".'
        )


def _settings(config: Config) -> Iterator[tuple[str, str, Any]]:
    for name, section in asdict(config).items():
        if isinstance(section, ConfigSection):
            for key, value in asdict(section).items():
                yield name, key, value


def _check_pins_differ(config: Config) -> None:
    users: dict[int, str] = {}
    for name, key, pin in _settings(config):
        if key.endswith("pin") and pin is not None:
            if pin in users:
                raise ConfigError(f"GPIO {pin} is both {users[pin]} and [{name}] {key}.")
            users[pin] = f"[{name}] {key}"


def _anchored(config: Config, folder: Path) -> Config:
    for name, key, value in _settings(config):
        if isinstance(value, Path):
            section = replace(getattr(config, name), **{key: folder / value})
            config = replace(config, **{name: section})
    return config
