"""Sends a large site's changes from a process of its own, so that a script need not wait for each.

The process lives until the changes stop and have been sent once. It gets the site's key through a
pipe. What it cannot send stays unconfirmed, and the next change, `sync` or desk sends it.
"""

import subprocess
import sys
import time
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import msgpack

from edge_iris.site.doors.status import doors_behind
from edge_iris.site.history import latest_change
from edge_iris.site.site import DATABASE_NAME, Site
from edge_iris.site.store.database import Database
from edge_iris.site.store.vault import WrappedKey

_QUIET_SECONDS = 3.0
_LONGEST_DELAY_SECONDS = 30.0


def send_in_background(site: Site) -> None:
    """Starts the sender, unless one is running. That one will see the change."""
    try:
        with _sole_sender(site.path):
            pass
    except Timeout:
        return
    sender = subprocess.Popen(
        [sys.executable, "-m", __name__, site.path.absolute()],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert sender.stdin
    with sender.stdin as pipe:
        pipe.write(msgpack.encode((site.lock, site.vault.master)))


def _sole_sender(path: Path) -> FileLock:
    return FileLock(path / "sending.lock", timeout=0.2)


def _send(site: Site) -> None:
    sent = None
    # The check comes after the lock is released, since a change made under it starts no sender.
    while latest_change(site) != sent:
        with _sole_sender(site.path):
            from edge_iris.site.link.delivery import deliver
            from edge_iris.site.link.session import SiteLink

            sent = _wait_for_quiet(site)
            with SiteLink(site) as link:
                deliver(link, doors_behind(site))


def _wait_for_quiet(site: Site) -> int:
    """Returns the number of the latest change."""
    deadline, seen = time.monotonic() + _LONGEST_DELAY_SECONDS, -1
    while seen != (seen := latest_change(site)) and time.monotonic() < deadline:
        time.sleep(_QUIET_SECONDS)
    return seen


if __name__ == "__main__":
    lock, master = msgpack.decode(sys.stdin.buffer.read(), type=tuple[WrappedKey, bytes])
    with Site(Database(Path(sys.argv[1]) / DATABASE_NAME), lock, master) as opened:
        _send(opened)
