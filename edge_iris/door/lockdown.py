"""The site's lockdown and the door's own, stored as flags so that each outlasts the daemon."""

from edge_iris.door.config import Config
from edge_iris.door.policy.state import Lockdown
from edge_iris.door.stored import Flag
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.header import Header

_AT_DOOR = "lockdown-at-door"  # Its note names the administrator.
_FROM_SITE = "lockdown-from-site"  # Its note is the serial of the bundle that set it.


def read_lockdown(config: Config, installed: Header | None) -> Lockdown:
    """`installed` is the header of the door's bundle, or None if that cannot be read."""
    by, serial = Flag(config, _AT_DOOR).read(), Flag(config, _FROM_SITE).read()
    from_site = serial is not None
    if installed is not None:
        # An older bundle that is put back by hand does not lift a lockdown.
        lifted = serial is None or (serial.isdecimal() and installed.serial > int(serial))
        from_site = installed.lockdown or not lifted
    return Lockdown(from_site, by is not None, by or "")


def set_at_door(config: Config, by: str) -> bool:
    """Returns whether the lockdown will outlast a reboot."""
    try:
        return Flag(config, _AT_DOOR).set(by)
    except PermissionError:
        raise _needs_sudo() from None


def lift_at_door(config: Config) -> None:
    try:
        Flag(config, _AT_DOOR).clear()
    except PermissionError:
        raise _needs_sudo() from None


def remember_site_lockdown(config: Config, header: Header) -> None:
    """Stores a bundle's lockdown apart from the bundle, which may later become unreadable."""
    if header.lockdown:
        Flag(config, _FROM_SITE).set(str(header.serial))
    else:
        Flag(config, _FROM_SITE).clear()


def _needs_sudo() -> EdgeIrisError:
    return EdgeIrisError("Only the door's administrator may do this. Run the command with sudo.")
