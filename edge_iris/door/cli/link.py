"""The command that runs the door's link."""

import time
from contextlib import suppress

import typer

from edge_iris.door.cli.options import ConfigOption, config_in_use
from edge_iris.door.config import DEFAULT_CONFIG
from edge_iris.door.daemon import stopped_by_signals
from edge_iris.door.exchange.installed import read_key
from edge_iris.door.exchange.memory import sole_link
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable
from edge_iris.text.command_advice import explained

_RETRY_SECONDS = 1.0

app = typer.Typer()


@app.command()
def link(config_file: ConfigOption = DEFAULT_CONFIG) -> None:
    """Run the door's network link, until it is stopped. The bundle names its broker."""
    from edge_iris.door.exchange.link.process import DoorLink

    config, said = config_in_use(config_file), ""
    read_key(config)
    with sole_link(config), stopped_by_signals(None) as stopping:
        while not stopping():
            try:
                DoorLink(config_in_use(config_file), config_file, _say).run(stopping)
            except (EdgeIrisError, OSError) as error:
                # The cause may pass, as when the key file is being replaced.
                text = explained(error) if isinstance(error, EdgeIrisError) else str(error)
                if text != said:
                    _say(said := text)
                time.sleep(_RETRY_SECONDS)


def _say(text: str) -> None:
    with suppress(OSError):  # Whoever read the output has gone; the link carries on.
        print(printable(text), flush=True)
