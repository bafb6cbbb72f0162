"""The last config that ran, kept so that a slip in the file cannot take the exit button away."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge_iris.door.config import (
    DEFAULT_CONFIG,
    INSTALLED_STATE_DIR,
    Config,
    ConfigError,
    Driver,
    Level,
    LockConfig,
)
from edge_iris.door.config_file import MAX_CONFIG_BYTES, parse_config, read_config_text
from edge_iris.door.stored import DamagedFile, StoredFileError, read_stored
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically

_SETTING = re.compile(r"""\s*(lock\s*\.\s*)?(driver|pin|unlock_level)\s*[=:]\W*(\w+)""", re.I)


@dataclass(frozen=True, slots=True)
class LastGood:
    """If the broken file changes the lock's wiring, `rewired` says how, and no pin is driven."""

    config: Config
    text: str
    rewired: str | None


def keep_as_last_good(path: Path, text: str) -> None:
    """`text` has just run, so it replaces the copy even if that is damaged."""
    with suppress(StoredFileError):
        if read_stored(_copy_of(path)) == text.encode():
            return
    write_atomically(_copy_of(path), text.encode())


def read_last_good(path: Path, broken: EdgeIrisError) -> LastGood:
    """Raises `broken`, the config's own error, if there is no usable copy to fall back on."""
    try:
        if (data := read_stored(_copy_of(path))) is None:
            raise broken
        text, config = _parse_copy(data, path)
    except StoredFileError as error:
        raise ConfigError(f"{broken}\nThe last good config cannot stand in. {error}") from None
    return LastGood(config, text, _rewired(path, config.lock))


def config_or_last_good(path: Path) -> tuple[Config, EdgeIrisError | None]:
    """For commands that must reach the door whatever state its config is in."""
    try:
        return parse_config(read_config_text(path), path), None
    except ConfigError as error:
        return read_last_good(path, error).config, error


def _parse_copy(data: bytes, path: Path) -> tuple[str, Config]:
    try:
        return data.decode(), parse_config(data.decode(), path)
    except (UnicodeDecodeError, ConfigError):
        raise DamagedFile(f"{_copy_of(path)} is damaged, or from another version.") from None


def _copy_of(path: Path) -> Path:
    # A broken file may not give [door] state_dir, and an installed daemon cannot write in /etc.
    if path.absolute() == DEFAULT_CONFIG:
        return INSTALLED_STATE_DIR / "last-good.toml"
    return path.with_name(f".{path.name}.last-good")


def _rewired(path: Path, lock: LockConfig) -> str | None:
    for key, value in _lock_settings(path):
        word = str(value).lower()
        readable = re.fullmatch(r"0|[1-9]\d*", word) if key == "pin" else word in (*Driver, *Level)
        if readable and word != str(getattr(lock, key)):
            return f"[lock] {key} is now {word}, and was {getattr(lock, key) or 'not set'}"
    return None


def _lock_settings(path: Path) -> Iterator[tuple[str, object]]:
    """What can be made out of the lock's driver, pin and level, line by line if need be."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_CONFIG_BYTES)
    except OSError:
        return
    in_lock = False
    for line in text.splitlines():
        if line.lstrip().startswith("["):
            in_lock = re.match(r"\W*lock\W*(#|$)", line, re.I) is not None
        elif (found := _SETTING.match(line)) and (in_lock or found[1]):
            yield found[2].lower(), found[3]
        else:
            with suppress(ValueError, RecursionError, AttributeError):
                inline = tomllib.loads(line).get("lock", {}).items()
                yield from ((k, v) for k, v in inline if k in ("driver", "pin", "unlock_level"))
