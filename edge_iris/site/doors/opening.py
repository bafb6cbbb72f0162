"""Opening a door's sealed file, whichever of the site's keys it was sealed for."""

from collections.abc import Callable
from dataclasses import dataclass

from edge_iris.errors import Remedy, Step
from edge_iris.protocol.sealing import Sealable, SealError, address_of, unseal
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site


class ReplacedKeyError(SealError):
    """A file from before a door's key was replaced, or the door removed. It is never trusted."""


class HandedOverError(SealError):
    """A file from a door that has taken site keys which are newer than this copy of the site."""

    def __init__(self, name: str, door: str) -> None:
        super().__init__(
            f'{name} was sealed for keys that this site does not have: "{door}" was handed over '
            "when the passphrase was changed, after this site's backup. It takes no bundle from "
            "here until it has a new key file.",
            Remedy(Step.WRITE_KEY, door),
        )
        self.door = door


@dataclass(frozen=True, slots=True)
class Opened:
    """`site_keys` is how often the site's keys had changed, as far as the door knew."""

    door: DoorRecord
    message: Sealable
    site_keys: int


def opener(site: Site) -> Callable[[bytes, str], Opened]:
    """Returns `open(data, name)`, which works without the database. `name` is for messages."""
    settings = site.settings
    every = (*settings.former_keys, settings.keys)
    site_keys = {keys.public_sealing: keys for keys in every}
    # A removed door's new key never leaves the site, which seals its waiting captures with it.
    every_door = (*settings.doors.values(), *settings.removed_doors.values())
    doors = {settings.keys.door_key(door.name, door.secret).key_id: door for door in every_door}
    replaced = {key_id: door.name for door in every_door for key_id in door.former_key_ids}

    def open_sealed(data: bytes, name: str) -> Opened:
        recipient, key_id = address_of(data, name)
        if key_id in replaced:
            raise ReplacedKeyError(
                f'{name} was sealed with a key that "{replaced[key_id]}" no longer has, so it is '
                "not trusted."
            )
        door = doors.get(key_id)
        if door and recipient not in site_keys:
            raise HandedOverError(name, door.name)
        keys = site_keys.get(recipient, settings.keys)
        _, message = unseal(
            data, name, keys, [keys.door_key(door.name, door.secret)] if door else []
        )
        assert door  # Otherwise `unseal` has raised.
        return Opened(door, message, every.index(keys))

    return open_sealed
