"""The two lockdowns as files in the state folder, so that each outlasts the daemon.

A file's being there is what counts: one that is empty or cannot be read still locks the door.
"""

from contextlib import suppress
from pathlib import Path

from edge_iris.door.config import Config
from edge_iris.door.policy.state import Lockdown
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import sync_folder
from edge_iris.protocol.header import Header

_AT_DOOR = "lockdown-at-door"
_FROM_SITE = "lockdown-from-site"


def read_lockdown(config: Config, installed: Header | None) -> Lockdown:
    """`installed` is the header of the door's bundle, or None if that cannot be read."""
    setters = [by for path in _at_door_files(config) if (by := _read(path)) is not None]
    serial = _read(config.door.state_dir / _FROM_SITE)
    from_site = serial is not None
    if installed is not None:
        # An older bundle put back by hand lifts nothing.
        lifted = serial is None or (serial.isdecimal() and installed.serial > int(serial))
        from_site = installed.lockdown or not lifted
    return Lockdown(from_site, bool(setters), setters[0] if setters else "")


def set_at_door(config: Config, by: str) -> bool:
    """Returns whether it will outlast a reboot. A failing card leaves only the run folder."""
    lasting, until_reboot = _at_door_files(config)
    try:
        _write(lasting, by)
    except PermissionError:
        raise _needs_sudo() from None
    except OSError:
        _write(until_reboot, by)
        return False
    return True


def lift_at_door(config: Config) -> None:
    try:
        for path in _at_door_files(config):
            _remove(path)
    except PermissionError:
        raise _needs_sudo() from None


def remember_site_lockdown(config: Config, installed: Header) -> None:
    """Keeps what a bundle just installed says, against the day that it cannot be read."""
    path = config.door.state_dir / _FROM_SITE
    if installed.lockdown:
        _write(path, str(installed.serial))
    else:
        _remove(path)


def _at_door_files(config: Config) -> tuple[Path, Path]:
    return config.door.state_dir / _AT_DOOR, config.run_dir / _AT_DOOR


def _read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return ""


def _write(path: Path, note: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch()
    sync_folder(path.parent)
    with suppress(OSError):  # A full disk still has room for the empty file.
        path.write_text(note, encoding="utf-8")


def _remove(path: Path) -> None:
    if _read(path) is not None:
        path.unlink()
        sync_folder(path.parent)


def _needs_sudo() -> EdgeIrisError:
    return EdgeIrisError("Only the door's administrator may do this. Run the command with sudo.")
