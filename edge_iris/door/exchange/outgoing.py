"""The sealed files that a door sends its site, by whichever carrier.

Each file may arrive late, twice or never. So each is numbered, and can be read without the others.
"""

import time
from itertools import accumulate, takewhile
from pathlib import Path

from msgspec import msgpack

from edge_iris import __version__
from edge_iris.door.audit import MERGED, export_log
from edge_iris.door.clock import judge_clock
from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import bundle_times, lowest_serial, open_installed, read_key
from edge_iris.door.exchange.memory import Memory, recall, remember, sole_writer
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.dialogue import LogMark
from edge_iris.protocol.messages import MERGE_REACH, Log, Receipt, SavedConfig, Stamp
from edge_iris.protocol.roster import pack_roster
from edge_iris.protocol.sealing import MAX_SEALED_BYTES, seal
from edge_iris.protocol.stick import find_captures

_ENTRIES_A_PART = 10 * MERGE_REACH


def sealed_receipt(config: Config, problem: str = "", *, roster_bytes: int = 0) -> bytes:
    """Says which bundle the door can use, or why it can use none.

    `problem` says why a bundle that was brought was refused. The receipt lists whom the door
    admits if that fits in `roster_bytes`.
    """
    with sole_writer(config):  # No bundle may be installed between the check and the stamp.
        serial, unusable, roster = None, "", b""
        try:
            bundle = open_installed(config, gallery=False)
            serial, roster = bundle.header.serial, pack_roster(bundle) if roster_bytes else b""
        except EdgeIrisError as error:
            unusable = str(error)
        receipt = Receipt(
            serial=serial,
            written_at=time.time(),
            problem=problem,
            stamp=_next_stamp(config),
            software=__version__,
            unusable=unusable,
            clock_trusted=judge_clock(config, bundle_times(config)).trusted,
            roster=roster if len(roster) <= roster_bytes else b"",
        )
        return seal(read_key(config), receipt)


def sealed_config(config: Config, text: str) -> bytes:
    with sole_writer(config):
        return seal(read_key(config), SavedConfig(text, time.time(), _next_stamp(config)))


def sealed_log(config: Config, log: Log) -> bytes:
    """`log` may be any part of the audit log. Its entries' numbers give them their place."""
    return seal(read_key(config), log)


def log_news(
    config: Config, sent: LogMark, most_bytes: int = MAX_SEALED_BYTES
) -> tuple[bytes, LogMark] | None:
    """The next part of the log, sealed, and the mark to go on from. None once all is sent."""
    log = export_log(config.log_file, sent.settled, _ENTRIES_A_PART)
    if log.log_id != sent.log_id or not _has_anchor(config, sent):
        log, sent = export_log(config.log_file, 0, _ENTRIES_A_PART), LogMark(log.log_id)
    new = tuple(entry for entry in log.entries if (entry.number, entry.count) not in sent.growing)
    if not new:
        return None
    sizes = accumulate(len(msgpack.encode(entry)) for entry in new)
    fit = new[: sum(size <= most_bytes for size in sizes)]
    if len(fit) < len(new):
        settled, growing = sent.settled, sent.growing | {(e.number, e.count) for e in fit}
    else:
        tail = list(takewhile(lambda e: e.event in MERGED, reversed(log.entries[-MERGE_REACH:])))
        settled = tail[-1].number - 1 if tail else new[-1].number
        growing = frozenset((e.number, e.count) for e in tail)
    mark = LogMark(log.log_id, settled, growing, (fit[-1].number, fit[-1].time))
    return sealed_log(config, Log(fit, log.log_id)), mark


def waiting_captures(config: Config) -> list[Path]:
    """The sealed captures. Each is kept until a bundle says that the site has dealt with it."""
    return find_captures(config.captures_dir)


def _next_stamp(config: Config) -> Stamp:
    memory = recall(config)
    memory.sealed += 1
    try:
        remember(config, memory)
    except OSError:
        # An unsaved number would be used again, so this report goes under a new SD card name.
        memory = Memory()
    return Stamp(
        memory.sd_card, memory.sealed, lowest_serial(config), read_key(config).lowest_serial
    )


def _has_anchor(config: Config, mark: LogMark) -> bool:
    """Whether this is still the log that was sent. An entry dropped for age counts as found."""
    if mark.anchor is None:
        return True
    number, time_then = mark.anchor
    found = export_log(config.log_file, number - 1, 1).entries
    return bool(found) and (found[0].number > number or found[0].time == time_then)
