"""The door's bundle in its state folder: swapping a new one in, and opening the one there."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from edge_iris.door.clock import BundleTimes
from edge_iris.door.config import Config
from edge_iris.door.exchange.memory import recall, remember, sole_writer
from edge_iris.door.exchange.missed import forget_missed, missed_flags, missed_serial, note_missed
from edge_iris.door.lockdown import remember_site_lockdown
from edge_iris.door.stored import file_stamp
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import atomic_writer, remove_partials
from edge_iris.protocol.bundle import Bundle, open_bundle, read_header, refuse_older
from edge_iris.protocol.header import Header
from edge_iris.protocol.keys import DoorKey, read_door_key
from edge_iris.protocol.names import name_key
from edge_iris.protocol.refusals import BundleError, from_old_copy
from edge_iris.protocol.sealing import SealError, address_of, capture_id, read_sealed
from edge_iris.protocol.stick import find_captures
from edge_iris.vision.pipeline_version import PIPELINE_VERSION


@dataclass(frozen=True, slots=True)
class Installation:
    header: Header
    changed: bool
    dealt_with: frozenset[bytes]


def read_key(config: Config) -> DoorKey:
    """The door's key file, with the site's keys as the latest bundle handed them over."""
    return _keys(config)[-1]


def installed_header(config: Config) -> Header:
    """Checks the whole of the installed bundle, as the daemon does."""
    return open_installed(config, gallery=False).header


def signed_header(config: Config) -> Header | None:
    """The installed bundle's header, if it has a sound one. The body is not read."""
    try:
        return read_header(config.bundle_file, _key_of_installed(config))
    except EdgeIrisError:
        return None


def bundle_times(config: Config) -> BundleTimes:
    with suppress(OSError):
        if header := signed_header(config):
            return BundleTimes(header.exported_at, config.bundle_file.stat().st_mtime)
    return BundleTimes()


def bundle_stamps(config: Config) -> object:
    """A cheap value that changes whenever `open_installed` may give another answer."""
    try:
        recall(config)
        missed = [flag.name for flag in missed_flags(config)]
    except EdgeIrisError:
        missed = None
    return file_stamp(config.bundle_file), file_stamp(config.door.key_file), missed


def lowest_serial(config: Config) -> int:
    """The door refuses every bundle below this."""
    key, header = read_key(config), signed_header(config)
    remembered = recall(config).highest.get(key.key_id.hex(), 0)
    missed = missed_serial(config, key.key_id)
    return max(key.lowest_serial, remembered, missed, header.serial if header else 0)


def open_installed(config: Config, *, gallery: bool = True) -> Bundle:
    key = _key_of_installed(config)
    if not config.bundle_file.exists():
        raise EdgeIrisError(
            "No bundle is installed. Install one with: edge-iris-door install BUNDLE"
        )
    lowest = lowest_serial(config)
    bundle = open_bundle(config.bundle_file, key, PIPELINE_VERSION, gallery=gallery)
    if bundle.header.serial < (missed := missed_serial(config, key.key_id)):
        raise EdgeIrisError(
            f"The SD card could not store bundle {missed}, which may take someone's access away, "
            "so the door admits nobody. Free some space or replace the SD card. The link then "
            "installs the bundle by itself; a stick must be plugged in again."
        )
    refuse_older(bundle.header, lowest, config.bundle_file.name)
    return bundle


def install_bundle(path: Path, config: Config, dry_run: bool = False) -> Installation:
    """Checks a bundle and swaps it in. A power cut leaves either the old bundle or the new.

    Raises `NotStored` if the SD card cannot take a sound bundle. The door then admits nobody.
    """
    if dry_run:
        return _judge(path, config)
    with sole_writer(config):
        installation = _judge(path, config)
        remove_partials(config.door.state_dir, older_than=0)
        if installation.changed:
            try:
                _swap_in(installation.header, path, config)
            except OSError as error:
                raise note_missed(config, installation.header, error) from error
        else:
            _hand_over(installation.header, config)
        remember_site_lockdown(config, installation.header)
        # The bundle is in force by now, and its own header guards against an older one.
        with suppress(OSError):
            _remember_serial(installation.header, config)
            forget_missed(config, installation.header)
            drop_captures(config.captures_dir, installation, config)
    return installation


def drop_captures(folder: Path, installation: Installation, config: Config) -> None:
    """Deletes captures that the site has dealt with, or that were sealed under a replaced key."""
    replaced = recall(config).highest.keys() - {installation.header.key_id.hex()}
    for path in find_captures(folder):
        with suppress(SealError):
            data = read_sealed(path)
            sealed_by = address_of(data, path.name).key_id.hex()
            if capture_id(data) in installation.dealt_with or sealed_by in replaced:
                path.unlink()


def _judge(path: Path, config: Config) -> Installation:
    bundle = open_bundle(path, read_key(config), PIPELINE_VERSION, gallery=False)
    header, dealt_with = bundle.header, bundle.dealt_with
    del bundle
    refuse_older(header, lowest_serial(config), path.name)
    held = signed_header(config)
    if held and held.lineage and not header.lineage:
        # The site has been upgraded, so this is from a copy that was not.
        raise from_old_copy(path.name, held.serial)
    try:
        unchanged = held == header and installed_header(config) == header
    except BundleError:
        unchanged = False
    return Installation(header, not unchanged, dealt_with)


def _swap_in(header: Header, path: Path, config: Config) -> None:
    key = read_key(config)
    with path.open("rb") as source, atomic_writer(config.bundle_file) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        # A failing stick can give other bytes the second time that it is read.
        copied = open_bundle(Path(copy.name), key, PIPELINE_VERSION, name=path.name, gallery=False)
        if copied.header != header:
            raise EdgeIrisError(f"{path.name} changed while it was being installed. Try again.")
        # The keys are saved first, so a door that confirms this bundle has dropped the old key.
        _hand_over(header, config)


def _hand_over(header: Header, config: Config) -> None:
    keys = _keys(config)
    if header.site_keys and header.site_keys != (keys[-1].site_signing, keys[-1].site_sealing):
        memory = recall(config)
        memory.handed_over.setdefault(_name_of(keys[0]), []).append(header.site_keys)
        remember(config, memory)


def _remember_serial(header: Header, config: Config) -> None:
    memory = recall(config)
    if memory.highest.get(header.key_id.hex()) != header.serial:
        memory.highest[header.key_id.hex()] = header.serial
        remember(config, memory)


def _keys(config: Config) -> list[DoorKey]:
    """The key file's keys, then each that the site has handed over since that file came."""
    key = read_door_key(config.door.key_file)
    if config.door.name is not None and name_key(config.door.name) != name_key(key.door):
        raise EdgeIrisError(
            f'{config.door.key_file} is the key of door "{key.door}", but the config says that '
            f'this is door "{config.door.name}". Correct [door] name or key_file.'
        )
    later = recall(config).handed_over.get(_name_of(key), [])
    return [key, *(replace(key, site_signing=s, site_sealing=t) for s, t in later)]


def _key_of_installed(config: Config) -> DoorKey:
    """Tries earlier keys too: a power cut just after a handover leaves the old bundle in place."""
    keys = _keys(config)
    for key in reversed(keys):
        with suppress(BundleError):
            read_header(config.bundle_file, key)
            return key
    return keys[-1]


def _name_of(key: DoorKey) -> str:
    parts = key.secret, key.site_signing, key.lowest_serial, key.written_at
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
