"""How `record` asks the scanner to record: by a file that says how many visits, and until when."""

import time
from pathlib import Path

import msgspec

from edge_iris.door.config import Config
from edge_iris.door.stored import StoredFileError, load_stored
from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.recording import RECORDING_SUFFIX


class RecordOrder(msgspec.Struct, frozen=True):
    """Times are on the monotonic clock, so the order lapses even if its command was killed."""

    visits: int
    since: float
    until: float


def recordings_dir(config: Config) -> Path:
    return config.door.state_dir / "recordings"


def recordings(config: Config) -> list[Path]:
    return sorted(recordings_dir(config).glob(f"[!.]*{RECORDING_SUFFIX}"))


def order_recordings(config: Config, visits: int, seconds: float) -> None:
    now = time.monotonic()
    write_atomically(_file(config), msgspec.json.encode(RecordOrder(visits, now, now + seconds)))


def withdraw_order(config: Config) -> None:
    _file(config).unlink(missing_ok=True)


def recording_is_wanted(config: Config) -> bool:
    try:
        order = load_stored(_file(config), RecordOrder)
    except StoredFileError:
        return False
    if order is None or not order.since <= time.monotonic() <= order.until:
        return False
    return len(recordings(config)) < order.visits


def _file(config: Config) -> Path:
    return config.run_dir / "record.json"
