"""What a door remembers of its dealings with the site. It outlives a damaged or deleted bundle."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from edge_iris.door.config import Config
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically

MEMORY_VERSION = 1


class Memory(msgspec.Struct):
    """A door that has lost this is, to the site, a door with a new SD card.

    `highest` has the highest serial installed under each key id. `handed_over` has, for each key
    file, the site's public keys that bundles have named since, oldest first. `sealed` counts the
    files sealed under the random name `card`.
    """

    version: int = MEMORY_VERSION
    highest: dict[str, int] = {}
    handed_over: dict[str, list[tuple[bytes, bytes]]] = {}
    card: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    sealed: int = 0


def recall(config: Config) -> Memory:
    try:
        memory = msgspec.json.decode(_file(config).read_bytes(), type=Memory)
    except (OSError, ValueError):
        return Memory()
    if memory.version > MEMORY_VERSION:
        raise EdgeIrisError(f"{_file(config)} is from a newer Edge Iris. Upgrade this one.")
    return memory


def remember(config: Config, memory: Memory) -> None:
    write_atomically(_file(config), msgspec.json.encode(memory))


@contextmanager
def sole_writer(config: Config) -> Iterator[None]:
    """Stops two carriers from finishing in the wrong order, the one with the older bundle last."""
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(config.door.state_dir, wait=True):
        yield


@contextmanager
def sole_link(config: Config) -> Iterator[None]:
    """Two would fetch into one file, and answer every question twice."""
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    (path := config.door.state_dir / "link.lock").touch()
    with ExitStack() as held:
        try:
            held.enter_context(_locked(path, wait=False))
        except BlockingIOError:
            raise EdgeIrisError(
                f"A link is already running for the door in {config.door.state_dir}."
            ) from None
        yield


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def _file(config: Config) -> Path:
    return config.door.state_dir / "serials.json"
