"""Lets a panel set the key, under the default key that everybody knows. Only `setup` does this."""

import time
from collections.abc import Callable
from contextlib import closing

import osdp

from edge_iris.door.config import Config
from edge_iris.door.config_file import panel_port
from edge_iris.door.hardware.panel.line import PanelLine
from edge_iris.door.hardware.panel.session import PanelSession
from edge_iris.errors import EdgeIrisError

WAIT_SECONDS = 120.0


def key_from_panel(config: Config, interrupted: Callable[[], bool]) -> bytes:
    keys: list[bytes] = []

    def obey(command: osdp.Command) -> None:
        if not isinstance(command, osdp.commands.Keyset):
            raise osdp.NakError(osdp.NakCode.Record)
        keys.append(bytes(command.data))

    deadline = time.monotonic() + WAIT_SECONDS
    with (
        closing(PanelLine(panel_port(config), config.panel.baud)) as line,
        closing(PanelSession(line, config, None, obey, keyless_install=True)) as session,
    ):
        # Storing the key ends the first session. A second shows that the panel has kept it too.
        while not (keys and session.usable) and time.monotonic() < deadline and not interrupted():
            session.wait()
            session.refresh()
    if not keys:
        raise EdgeIrisError(
            f"The panel set no key within {WAIT_SECONDS:g} s. Check the wires, and that it "
            f"expects address {config.panel.address} at {config.panel.baud} baud."
        )
    return keys[-1]
