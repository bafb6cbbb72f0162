"""Reading what doors wrote on a stick: receipts, logs and configs."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from edge_iris.bundle.messages import Log, Receipt, SavedConfig
from edge_iris.bundle.sealing import SealError, read_sealed, unseal
from edge_iris.bundle.stick import CAPTURE_SUFFIX, REPORT_SUFFIX, find_reports
from edge_iris.errors import EdgeIrisError
from edge_iris.site.logs import add_entries
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site


@dataclass(slots=True)
class Collected:
    """What was new. `doors` names every door heard from; `door_status` tells how each stands."""

    doors: list[str] = field(default_factory=list)
    receipts: int = 0
    log_entries: int = 0
    configs: int = 0
    refused: list[str] = field(default_factory=list)


def collect_stick(site: Site, stick: Path) -> Collected:
    if not stick.is_dir():
        raise EdgeIrisError(f"{stick} is not a folder. Give the stick's folder or drive.")
    paths = find_reports(stick)
    if not paths:
        raise EdgeIrisError(f"No door has written to {stick}. Plug the stick into a door first.")
    collected = Collected()
    for path in paths:
        try:
            _take(site, path.relative_to(stick).as_posix(), read_sealed(path), collected)
        except (SealError, OSError) as error:
            collected.refused.append(str(error))
    return collected


def collect(site: Site, files: Iterable[tuple[str, bytes]]) -> Collected:
    """Take the reports among `files`, given as (path, content). Captures are for `enroll`."""
    collected = Collected()
    for name, data in files:
        path = PurePosixPath(name)
        if path.suffix.lower() == REPORT_SUFFIX and not path.name.startswith("."):
            try:
                _take(site, name, data, collected)
            except SealError as error:
                collected.refused.append(str(error))
    return collected


def _take(site: Site, name: str, data: bytes, collected: Collected) -> None:
    with site.transaction():
        keys = [site.door_key(door.name) for door in site.doors()]
        key, message = unseal(data, name, site.settings.keys, keys)
        if not isinstance(message, Receipt | Log | SavedConfig):
            raise SealError(f"{name} is a capture. Name it *{CAPTURE_SUFFIX} and enrol it.")
        door = site.door(key.door)
        if door.name not in collected.doors:
            collected.doors.append(door.name)

        # A door's clock cannot be trusted to order its receipts, so the one read last counts.
        # An old stick that is read again must then not count a second time.
        tag = site.vault.tag("collected", hashlib.sha256(data).digest())
        if not site.database.run_many("INSERT OR IGNORE INTO collected VALUES (?)", [(tag,)]):
            return
        match message:
            case Receipt():
                _confirm(site, door, message)
                collected.receipts += 1
            case Log(entries):
                if added := add_entries(site, door, entries):
                    site.note(f'read {added:,} log entries from "{door.name}"')
                    collected.log_entries += added
            case SavedConfig(text) if text != door.config:
                site.save_door(replace(door, config=text))
                site.note(f'kept the config of "{door.name}"')
                collected.configs += 1


def _confirm(site: Site, door: DoorRecord, receipt: Receipt) -> None:
    door = replace(
        door, confirmed_serial=receipt.serial, confirmed_at=time.time(), problem=receipt.problem
    )
    if receipt.serial is not None and receipt.serial > door.serial:
        # A bundle exported after the backup that this site came from. Anyone may be in it.
        door = replace(door, serial=receipt.serial, exported_content=b"", confirmed_serial=None)
    site.save_door(door)
    held = "no bundle" if receipt.serial is None else f"bundle {receipt.serial}"
    site.note(f'read a receipt: "{door.name}" holds {held}')
