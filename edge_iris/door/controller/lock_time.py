"""When an administrator last ran `lock`, stored so that a restart does not reopen the door."""

import math
from contextlib import suppress

from edge_iris.door.config import Config
from edge_iris.door.policy.state import LockTime
from edge_iris.door.stored import Flag

_FLAG = "locked-at"  # Its note is the Unix time, or empty if the clock was not trusted.


def read_lock_time(config: Config, monotonic: float) -> LockTime | None:
    """A time that is unknown or damaged is taken to be now, the latest that it can have been."""
    if (note := Flag(config, _FLAG).read()) is None:
        return None
    with suppress(ValueError):
        if note.endswith("\n") and math.isfinite(unix := float(note)):
            return LockTime(monotonic, unix)
    return LockTime(monotonic, None)


def save_lock_time(config: Config, unix: float | None) -> None:
    # If neither folder can be written, a restarted door does not open its hours at all.
    with suppress(OSError):
        Flag(config, _FLAG).set("" if unix is None else f"{unix}\n")
