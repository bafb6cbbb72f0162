"""The door's bundle in its state folder: swapping a new one in, and opening the one there."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from edge_iris.bundle.atomic import atomic_writer, write_atomically
from edge_iris.bundle.bundle import (
    Bundle,
    BundleError,
    Header,
    open_bundle,
    read_header,
    refuse_older,
)
from edge_iris.bundle.keys import DoorKey, read_door_key
from edge_iris.bundle.names import name_key
from edge_iris.door.config import Config
from edge_iris.errors import EdgeIrisError
from edge_iris.vision.fingerprint import FINGERPRINT

SERIALS_VERSION = 1


@dataclass(frozen=True, slots=True)
class Installation:
    header: Header
    changed: bool


class _Serials(msgspec.Struct):
    """The highest serial installed under each key. It outlives a damaged or deleted bundle."""

    version: int = SERIALS_VERSION
    highest: dict[str, int] = {}


def read_key(config: Config) -> DoorKey:
    key = read_door_key(config.door.key_file)
    if config.door.name is not None and name_key(config.door.name) != name_key(key.door):
        raise EdgeIrisError(
            f'{config.door.key_file} is the key of door "{key.door}", but the config says that '
            f'this is door "{config.door.name}". Correct [door] name or key_file.'
        )
    return key


def installed_header(config: Config) -> Header:
    """Checks the whole of the installed bundle, as the daemon does."""
    return open_installed(config).header


def export_time(config: Config) -> float:
    """When the installed bundle was exported; 0 if there is none to ask."""
    try:
        return read_header(config.bundle_file, read_key(config)).exported_at
    except EdgeIrisError:
        return 0.0


def open_installed(config: Config) -> Bundle:
    key = read_key(config)
    if not config.bundle_file.exists():
        raise EdgeIrisError(
            "No bundle is installed. Install one with: edge-iris-door install BUNDLE"
        )
    highest = _highest_serial(config, key)
    bundle = open_bundle(config.bundle_file, key, FINGERPRINT)
    refuse_older(bundle.header, highest, config.bundle_file.name)
    return bundle


def install_bundle(path: Path, config: Config, dry_run: bool = False) -> Installation:
    """Checks a bundle and swaps it in. Cut at any point, it leaves the old bundle or the new."""
    key = read_key(config)
    header = open_bundle(path, key, FINGERPRINT).header
    if dry_run:
        return _judge(header, path, config, key)
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _only_installer(config.door.state_dir):
        installation = _judge(header, path, config, key)
        if installation.changed:
            _swap_in(header, path, config, key)
        # The bundle is in force by now, and its own header guards against an older one.
        with suppress(OSError):
            _remember_serial(header, config)
    return installation


def _judge(header: Header, path: Path, config: Config, key: DoorKey) -> Installation:
    refuse_older(header, _highest_serial(config, key), path.name)
    try:
        unchanged = open_bundle(config.bundle_file, key, FINGERPRINT).header == header
    except BundleError:
        unchanged = False
    return Installation(header, changed=not unchanged)


def _swap_in(header: Header, path: Path, config: Config, key: DoorKey) -> None:
    with path.open("rb") as source, atomic_writer(config.bundle_file) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        # A failing stick can give other bytes the second time that it is read.
        if open_bundle(Path(copy.name), key, FINGERPRINT, name=path.name).header != header:
            raise EdgeIrisError(f"{path.name} changed while it was being installed. Try again.")


def _serials_file(config: Config) -> Path:
    return config.door.state_dir / "serials.json"


def _read_serials(config: Config) -> _Serials:
    try:
        serials = msgspec.json.decode(_serials_file(config).read_bytes(), type=_Serials)
    except (OSError, ValueError):
        return _Serials()
    if serials.version > SERIALS_VERSION:
        raise EdgeIrisError(f"{_serials_file(config)} is from a newer Edge Iris. Upgrade this one.")
    return serials


def _highest_serial(config: Config, key: DoorKey) -> int:
    remembered = _read_serials(config).highest.get(key.key_id.hex(), 0)
    try:
        return max(remembered, read_header(config.bundle_file, key).serial)
    except BundleError:
        return remembered


def _remember_serial(header: Header, config: Config) -> None:
    serials = _read_serials(config)
    if serials.highest.get(header.key_id.hex()) != header.serial:
        serials.highest[header.key_id.hex()] = header.serial
        write_atomically(_serials_file(config), msgspec.json.encode(serials))


@contextmanager
def _only_installer(folder: Path) -> Iterator[None]:
    """Stops a stick and an administrator from finishing in the wrong order, older one last."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        for left_by_a_power_cut in folder.glob(".*.partial"):
            left_by_a_power_cut.unlink()
        yield
    finally:
        os.close(descriptor)
