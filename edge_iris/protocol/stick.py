"""Where things lie on the USB stick that travels between the site and its doors.

front.bundle                          from the site; any name that ends in .bundle
edge-iris/front/receipt.sealed        from the door, like all that follow
edge-iris/front/log-*.sealed
edge-iris/front/config.sealed
edge-iris/front/captures/*.capture
"""

import hashlib
import secrets
from pathlib import Path, PurePath

from edge_iris.protocol.atomic import write_atomically
from edge_iris.protocol.bundle import BUNDLE_SUFFIX
from edge_iris.protocol.keys import DoorKey
from edge_iris.protocol.messages import Capture, Log
from edge_iris.protocol.sealing import seal

STICK_FOLDER = "edge-iris"
CAPTURES_FOLDER = "captures"
CAPTURE_SUFFIX = ".capture"
REPORT_SUFFIX = ".sealed"
READABLE = 0o644  # Sealed already, and the PC's user is not the door's.


def find_bundles(stick: Path) -> list[Path]:
    """The bundles at the top of the stick and in its edge-iris folder, for whichever door."""
    return [
        path
        for folder in (stick, stick / STICK_FOLDER)
        for path in _files(folder, "*", BUNDLE_SUFFIX)
    ]


def find_reports(stick: Path) -> list[Path]:
    """Receipts, logs and configs, given the stick, its edge-iris folder or one door's folder."""
    patterns = ("*", "*/*") if stick.name == STICK_FOLDER else ("*", f"{STICK_FOLDER}/*/*")
    return [path for pattern in patterns for path in _files(stick, pattern, REPORT_SUFFIX)]


def find_captures(folder: Path) -> list[Path]:
    """The captures in a door's own store of them, or those that doors have put on a stick."""
    patterns = ("*", f"{STICK_FOLDER}/*/{CAPTURES_FOLDER}/*")
    return [path for pattern in patterns for path in _files(folder, pattern, CAPTURE_SUFFIX)]


def is_stick(folder: Path) -> bool:
    """Whether a door has written to it. Whatever else a stick holds is not there to be enrolled."""
    found = (*find_captures(folder), *find_reports(folder))
    return any(written_by_door(path.relative_to(folder)) for path in found)


def written_by_door(path: PurePath) -> bool:
    return STICK_FOLDER in path.parts and path.suffix.lower() in (CAPTURE_SUFFIX, REPORT_SUFFIX)


def save_capture(folder: Path, key: DoorKey, capture: Capture) -> Path:
    """Seal a capture into `folder`, under a file name that does not tell whose it is."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{int(capture.taken_at)}-{secrets.token_hex(4)}{CAPTURE_SUFFIX}"
    write_atomically(path, seal(key, capture), READABLE)
    return path


def door_folder(stick: Path, door: str) -> Path:
    return stick / STICK_FOLDER / door


def put_report(folder: Path, stem: str, sealed: bytes) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / f"{stem}{REPORT_SUFFIX}", sealed, READABLE)


def put_capture(folder: Path, capture: Path) -> bool:
    """Copy a sealed capture into a door's folder. Returns False if it was there already."""
    copy, data = folder / CAPTURES_FOLDER / capture.name, capture.read_bytes()
    if copy.is_file() and copy.stat().st_size == len(data) and copy.read_bytes() == data:
        return False
    copy.parent.mkdir(exist_ok=True)
    write_atomically(copy, data, READABLE)
    return True


def log_stem(log: Log) -> str:
    """A name that changes whenever the log loses an entry, so it replaces only what it holds.

    After a new SD card, or once old entries are dropped, the stick may hold their only copy.
    """
    first = [(entry.number, entry.time) for entry in log.entries[:1]]
    dropped = log.entries[-1].number - len(log.entries) if log.entries else 0
    return f"log-{hashlib.sha256(repr((first, dropped)).encode()).hexdigest()[:12]}"


def _files(folder: Path, pattern: str, suffix: str) -> list[Path]:
    # macOS leaves a "._NAME" beside each file that it copies to a stick.
    return sorted(
        path
        for path in folder.glob(pattern)
        if path.suffix.lower() == suffix and not path.name.startswith(".") and path.is_file()
    )
