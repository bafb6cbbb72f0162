"""What a door remembers of its dealings with the site. It outlives a damaged or deleted bundle."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from edge_iris.door.config import Config
from edge_iris.door.stored import DamagedFile, load_stored, set_aside
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_atomically

MEMORY_VERSION = 1

_REMEDY = (
    "It tells old bundles from new ones, so the door admits nobody without it. On the PC, write a "
    "new key file with: edge-iris pair SITE DOOR --out KEY. Then run: edge-iris-door setup KEY"
)


class Memory(msgspec.Struct):
    """To the site, a door without this file is a door with a new SD card.

    `highest` has the highest serial installed under each key id. `handed_over` has, for each key
    file, the site's public keys that bundles have named since, oldest first. `sd_card` is a random
    name for this SD card, and `sealed` counts the reports that were sealed under that name.
    """

    version: int = MEMORY_VERSION
    highest: dict[str, int] = {}
    handed_over: dict[str, list[tuple[bytes, bytes]]] = {}
    sd_card: str = msgspec.field(default_factory=lambda: secrets.token_hex(8), name="card")
    sealed: int = 0


def recall(config: Config) -> Memory:
    """Raises `StoredFileError` if the file exists but cannot be used."""
    memory = load_stored(_file(config), Memory, _REMEDY) or Memory()
    if memory.version > MEMORY_VERSION:
        raise EdgeIrisError(f"{_file(config)} is from a newer Edge Iris. Upgrade this one.")
    return memory


def remember(config: Config, memory: Memory) -> None:
    write_atomically(_file(config), msgspec.json.encode(memory))


def set_aside_if_damaged(config: Config) -> Path | None:
    """For `setup` only. A new key file brings the site's present keys and its latest serial."""
    try:
        recall(config)
    except DamagedFile:
        return set_aside(_file(config))
    return None


@contextmanager
def sole_writer(config: Config) -> Iterator[None]:
    """Makes the stick and the link take turns, so that an older bundle cannot be written last."""
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(config.door.state_dir, wait=True):
        yield


@contextmanager
def sole_link(config: Config) -> Iterator[None]:
    """Refuses a second link, which would download into the same file and answer twice."""
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = config.door.state_dir / "link.lock"
    with ExitStack() as held:
        try:
            # The link must run on a read-only SD card too, so that it can report the fault.
            with suppress(OSError):
                path.touch()
            with suppress(FileNotFoundError):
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
