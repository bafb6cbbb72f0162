"""Taking in what doors send: receipts, logs and configs, in any order and any number of times."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.messages import Capture, Log, Receipt, SavedConfig, Stamp
from edge_iris.protocol.sealing import SealError
from edge_iris.protocol.stick import CAPTURE_SUFFIX
from edge_iris.site import recency
from edge_iris.site.doors.clocks import with_clock_report
from edge_iris.site.doors.copies import keep_foreign_roster, note_foreign
from edge_iris.site.doors.opening import HandedOverError, ReplacedKeyError, opener
from edge_iris.site.doors.timeline import note_receipt
from edge_iris.site.history import note_traffic
from edge_iris.site.logs.intake import add_log
from edge_iris.site.recency import Heard
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.site.store import exported as rows


@dataclass(slots=True)
class Collected:
    """What was new. `doors` names every door heard from; `door_status` tells how each stands.

    `lost_entries` were dropped by a door before they could be collected. `outdated` counts the
    files from a door's former key, each of which is among the `refused` only the first time.
    """

    doors: list[str] = field(default_factory=list)
    receipts: int = 0
    log_entries: int = 0
    lost_entries: int = 0
    alarms: int = 0
    configs: int = 0
    outdated: int = 0
    refused: list[EdgeIrisError] = field(default_factory=list)
    overtaken: set[str] = field(default_factory=set)  # Doors whose receipt here was an old one.


def collect(site: Site, files: Iterable[tuple[str, bytes]], *, live: bool = False) -> Collected:
    """Take sealed files, given as (a name for messages, content). Each is one transaction.

    `live` files are a door's answer on the link, so they cannot be old. Their logs come an entry at
    a time, and would swamp the history if each were noted there.
    """
    collected = Collected()
    for name, data in files:
        with site.transaction():
            _take(site, name, data, collected, live)
    return collected


def note_key_needed(site: Site, name: str) -> None:
    """The warning stays until the door sends a receipt that this site can open."""
    if not site.door(name).awaits_key:
        with site.transaction():
            site.save_traffic(replace(site.door(name), awaits_key=True))


def _take(site: Site, name: str, data: bytes, collected: Collected, live: bool) -> None:
    tag = site.vault.tag("collected", hashlib.sha256(data).digest())
    seen = rows.was_collected(site.database, tag)
    try:
        opened = opener(site)(data, name)
        if isinstance(opened.message, Capture):
            raise SealError(f"{name} is a capture. Name it *{CAPTURE_SUFFIX} and enrol it.")
    except SealError as error:
        if isinstance(error, HandedOverError):
            note_key_needed(site, error.door)
        if seen or isinstance(error, ReplacedKeyError):
            collected.outdated += 1
            rows.mark_collected(site.database, tag)
        if not seen:
            collected.refused.append(error)
        return
    door = opened.door
    if door.name not in collected.doors:
        collected.doors.append(door.name)
    if seen:
        return
    rows.mark_collected(site.database, tag)
    match opened.message:
        case Receipt() as receipt:
            if not _confirm(site, door, receipt, opened.site_keys, live):
                collected.overtaken.add(door.name)
            collected.receipts += 1
        case Log() as log:
            added = add_log(site, door, log)
            if added.entries and not live:
                note_traffic(site, f'read {added.entries:,} log entries from "{door.name}"')
            collected.log_entries += added.entries
            collected.lost_entries += added.lost
            collected.alarms += added.alarms
        # A config without a stamp counts as old if the receipt on its stick was old.
        case SavedConfig() as config if config.stamp or door.name not in collected.overtaken:
            collected.configs += _keep_config(site, door, config)


def _confirm(site: Site, door: DoorRecord, receipt: Receipt, site_keys: int, live: bool) -> bool:
    """Returns whether the receipt may be the door's latest."""
    stamp = receipt.stamp or Stamp.unknown(receipt.serial or 0)
    known_foreign, door = door.foreign_serial, note_foreign(site, door, stamp.lowest_serial)
    is_latest_foreign = 0 < door.foreign_serial == stamp.lowest_serial
    if is_latest_foreign and (receipt.roster or known_foreign != door.foreign_serial):
        keep_foreign_roster(site, door, receipt.roster)
    if stamp.lowest_serial > door.serial:
        # Another copy of the site exported it. This one's next serial must be higher.
        door = replace(door, serial=stamp.lowest_serial, exported_content=b"")
    door, heard = _hear(door, stamp, receipt.written_at)
    heard = replace(heard, holds=receipt.serial, problem=receipt.problem, site_keys=site_keys)
    if receipt.serial:
        written_at = None if receipt.clock_trusted is False else heard.written_at
        note_receipt(site, door, receipt.serial, written_at, time.time())
    receipts = recency.last_of(door.receipts, heard, live=live)
    held = "no bundle" if receipt.serial is None else f"bundle {receipt.serial}"
    if heard in receipts:
        since_restore = max(heard.written_at or 0, stamp.lowest_serial / 1000)
        door = replace(
            with_clock_report(door, receipt.clock_trusted),
            receipts=receipts,
            confirmed_at=time.time(),
            software=receipt.software,
            unusable=receipt.unusable,
            awaits_key=False,
            trusts_former_key=any(r.site_keys < len(site.settings.former_keys) for r in receipts),
            unheard_since=door.unheard_since if since_restore < (door.unheard_since or 0) else None,
        )
        note_traffic(site, f'read a receipt: "{door.name}" holds {held}')
    else:
        note_traffic(site, f'passed over an older receipt, from when "{door.name}" held {held}')
    site.save_traffic(door)
    return heard in receipts


def _keep_config(site: Site, door: DoorRecord, config: SavedConfig) -> bool:
    """Returns whether the text is new."""
    stamp = config.stamp or Stamp.unknown()
    door, heard = _hear(door, stamp, config.written_at)
    last = recency.last_of([door.config_heard] if door.config_heard else [], heard)[-1]
    changed = last == heard and config.text != door.config
    site.save_traffic(
        replace(door, config=config.text if changed else door.config, config_heard=last)
    )
    if changed:
        note_traffic(site, f'kept the config of "{door.name}"')
    return changed


def _hear(door: DoorRecord, stamp: Stamp, written_at: float) -> tuple[DoorRecord, Heard]:
    serial = max(door.serial, stamp.lowest_serial)
    door = replace(door, sd_cards={stamp.sd_card: serial} | door.sd_cards)
    written = recency.believable(written_at, stamp, time.time())
    return door, Heard(stamp, written, serial, door.sd_cards[stamp.sd_card])
