"""The sealed files that a door sends its site, by whichever carrier.

Each may arrive late, twice or never: it has its place in the door's sequence, and says all that
it has to say without those before it.
"""

import time
from contextlib import suppress
from pathlib import Path

from edge_iris.bundle.messages import Log, Receipt, SavedConfig, Stamp
from edge_iris.bundle.sealing import seal
from edge_iris.bundle.stick import find_captures
from edge_iris.door.config import Config
from edge_iris.door.exchange.installed import installed_header, lowest_serial, read_key
from edge_iris.door.exchange.memory import Memory, recall, remember, sole_writer
from edge_iris.errors import EdgeIrisError


def sealed_receipt(config: Config, problem: str = "") -> bytes:
    """`problem` says why a bundle that was brought was refused."""
    with sole_writer(config):  # No bundle comes in between the look and the stamp.
        serial = None
        with suppress(EdgeIrisError):
            serial = installed_header(config).serial
        return seal(read_key(config), Receipt(serial, time.time(), problem, _next_stamp(config)))


def sealed_config(config: Config, text: str) -> bytes:
    with sole_writer(config):
        return seal(read_key(config), SavedConfig(text, time.time(), _next_stamp(config)))


def sealed_log(config: Config, log: Log) -> bytes:
    """`log` may be any part of the audit log. Its entries' numbers give them their place."""
    return seal(read_key(config), log)


def waiting_captures(config: Config) -> list[Path]:
    """Sealed already. Each waits until a bundle says that the site has dealt with it."""
    return find_captures(config.captures_dir)


def _next_stamp(config: Config) -> Stamp:
    memory = recall(config)
    memory.sealed += 1
    try:
        remember(config, memory)
    except OSError:
        # A number that was not saved would be given out again. As a new card, it misleads nobody.
        memory = Memory()
    return Stamp(memory.card, memory.sealed, lowest_serial(config), read_key(config).lowest_serial)
