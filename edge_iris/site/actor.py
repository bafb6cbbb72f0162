"""Who is acting on the site, for the history and for the log of a door that is given an order."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from edge_iris.protocol.names import printable

_operator: ContextVar[str] = ContextVar("operator", default="")


@dataclass(frozen=True, slots=True)
class Actor:
    """An operator who has signed in, or else a user of the computer who knows the passphrase."""

    name: str
    signed_in: bool = False

    def __str__(self) -> str:
        return self.name if self.signed_in or not self.name else f"{self.name} (passphrase)"


def actor() -> Actor:
    return Actor(name, True) if (name := _operator.get()) else Actor(_computer_user())


@contextmanager
def acting_as(operator: str) -> Iterator[None]:
    """What this thread does in the block is put down to the operator."""
    token = _operator.set(operator)
    try:
        yield
    finally:
        _operator.reset(token)


def _computer_user() -> str:
    try:
        # A served site belongs to a service account, which people reach through sudo.
        return printable(os.environ.get("SUDO_USER") or getpass.getuser())
    except (KeyError, OSError):
        return "without a user name"
