"""Where things lie on the USB stick that travels between the site and its doors.

front.bundle                          from the site; any name that ends in .bundle
edge-iris/front/receipt.sealed        from the door, like all that follow
edge-iris/front/log-*.sealed
edge-iris/front/config.sealed
edge-iris/front/captures/*.capture
"""

import hashlib
import secrets
from collections.abc import Iterable
from pathlib import Path

from edge_iris.bundle.atomic import write_atomically
from edge_iris.bundle.bundle import BUNDLE_SUFFIX
from edge_iris.bundle.keys import DoorKey
from edge_iris.bundle.messages import Capture, Log, Receipt, SavedConfig
from edge_iris.bundle.sealing import seal

STICK_FOLDER = "edge-iris"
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
    patterns = ("*", f"{STICK_FOLDER}/*/captures/*")
    return [path for pattern in patterns for path in _files(folder, pattern, CAPTURE_SUFFIX)]


def save_capture(folder: Path, key: DoorKey, capture: Capture) -> Path:
    """Seal a capture into `folder`, under a file name that does not tell whose it is."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{int(capture.taken_at)}-{secrets.token_hex(4)}{CAPTURE_SUFFIX}"
    write_atomically(path, seal(key, capture), READABLE)
    return path


def write_back(
    stick: Path,
    key: DoorKey,
    *,
    receipt: Receipt,
    log: Log,
    config: SavedConfig,
    captures: Iterable[Path] = (),
) -> Path:
    """Put a door's files on the stick, and return their folder. `captures` are sealed already."""
    folder = stick / STICK_FOLDER / key.door
    folder.mkdir(parents=True, exist_ok=True)
    # The receipt is small and matters most, so it goes first in case the stick fills.
    for stem, message in (("receipt", receipt), ("config", config), (_log_stem(log), log)):
        write_atomically(folder / f"{stem}{REPORT_SUFFIX}", seal(key, message), READABLE)
    for capture in captures:
        (folder / "captures").mkdir(exist_ok=True)
        write_atomically(folder / "captures" / capture.name, capture.read_bytes(), READABLE)
    return folder


def _log_stem(log: Log) -> str:
    """Named after its first entry, so that a log replaces only an earlier state of itself.

    After a new SD card, or once old entries are dropped, the stick may hold their only copy.
    """
    first = [(entry.number, entry.time) for entry in log.entries[:1]]
    return f"log-{hashlib.sha256(repr(first).encode()).hexdigest()[:12]}"


def _files(folder: Path, pattern: str, suffix: str) -> list[Path]:
    # macOS leaves a "._NAME" beside each file that it copies to a stick.
    return sorted(
        path
        for path in folder.glob(pattern)
        if path.suffix.lower() == suffix and not path.name.startswith(".") and path.is_file()
    )
