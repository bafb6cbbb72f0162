"""Bundles that the site signed for this door, and that the SD card could not store.

Such a bundle may take someone's access away. So its serial counts as one that the door has had,
which makes the installed bundle too old to use. The door admits nobody until it has stored the
missed bundle or a later one.
"""

from contextlib import suppress

from edge_iris.door.config import Config
from edge_iris.door.lockdown import remember_site_lockdown
from edge_iris.door.stored import Flag
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.header import Header

_PREFIX = "missed-bundle-"  # The key id and serial follow in the name, since it needs no space.


class NotStored(EdgeIrisError):
    """A sound bundle that could not be written to the SD card."""


def note_missed(config: Config, header: Header, error: OSError) -> NotStored:
    """Records a bundle that is newer than the installed one, and returns the error to raise."""
    # If neither folder can be written, the daemon notices that by itself and admits nobody.
    with suppress(OSError):
        flag = Flag(config, f"{_PREFIX}{header.key_id.hex()}-{header.serial}")
        if flag.read() is None:
            if header.lockdown:
                remember_site_lockdown(config, header)
            flag.set()
    return NotStored(
        f"Cannot store bundle {header.serial} in {config.door.state_dir}: {error.strerror}. "
        "The door admits nobody until it has. Free some space, or replace the SD card."
    )


def missed_flags(config: Config) -> list[Flag]:
    return Flag.starting_with(config, _PREFIX)


def missed_serial(config: Config, key_id: bytes) -> int:
    """The highest serial that was missed under this key, or 0."""
    serials = (f.name.removeprefix(f"{_PREFIX}{key_id.hex()}-") for f in missed_flags(config))
    return max((int(serial) for serial in serials if serial.isdecimal()), default=0)


def forget_missed(config: Config, installed: Header) -> None:
    if missed_serial(config, installed.key_id) <= installed.serial:
        for flag in missed_flags(config):
            flag.clear()
