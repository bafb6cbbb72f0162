"""A USB stick's visit: its bundle goes in, and the door's sealed files go out.

Any stick may be plugged in by anyone. Only a bundle that the site signed changes anything at the
door, and only the site can read what is written back.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path

from edge_iris.door.audit import export_log
from edge_iris.door.config import Config
from edge_iris.door.exchange import outgoing
from edge_iris.door.exchange.installed import Installation, drop_captures, install_bundle, read_key
from edge_iris.door.exchange.missed import NotStored
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol import messages
from edge_iris.protocol import stick as layout
from edge_iris.protocol.bundle import read_header
from edge_iris.protocol.header import Header
from edge_iris.protocol.refusals import BundleError, Fault
from edge_iris.text.command_advice import explained

_ROSTER_BYTES = 2**24


@dataclass(slots=True)
class StickOutcome:
    """What a stick's visit came to."""

    done: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def serve_stick(stick: Path, config: Config, config_text: str, outcome: StickOutcome) -> None:
    if not stick.is_dir():
        raise EdgeIrisError(f"{stick} is not a folder. Give the folder of the mounted stick.")
    folder = layout.door_folder(stick, read_key(config).door)
    installation = _install_newest(stick, config, outcome)

    # The receipt is small and matters most, so it goes first in case the stick fills.
    receipt = outgoing.sealed_receipt(
        config, " ".join(outcome.problems), roster_bytes=_ROSTER_BYTES
    )
    layout.put_report(folder, "receipt", receipt)
    layout.put_report(folder, "config", outgoing.sealed_config(config, config_text))
    if installation:
        drop_captures(folder / layout.CAPTURES_FOLDER, installation, config)
    log = _read_log(config, outcome)
    layout.put_report(folder, layout.log_stem(log), outgoing.sealed_log(config, log))
    new = sum(layout.put_capture(folder, path) for path in outgoing.waiting_captures(config))
    if hasattr(os, "sync"):
        os.sync()  # The stick is pulled the moment that the light says so.
    outcome.done.append(
        f"Wrote back a receipt, the config, {len(log.entries):,} log entries "
        f"and {new} new capture{'s' * (new != 1)}."
    )


def _install_newest(stick: Path, config: Config, outcome: StickOutcome) -> Installation | None:
    """One stick may serve several doors and sites."""
    key, refused = read_key(config), []
    ours: list[tuple[Header, Path]] = []
    for path in layout.find_bundles(stick):
        try:
            ours.append((read_header(path, key), path))
        except BundleError as error:
            refused.append(error)
    newest = max((header.exported_at for header, _ in ours), default=0.0)
    worrying = [error for error in refused if not _is_beside_the_point(error, newest)]
    # Whoever brought bundles must not walk away believing that this door took one.
    outcome.problems += map(explained, worrying or ([] if ours else refused[:1]))
    for _, path in sorted(ours, key=lambda found: found[0].serial, reverse=True):
        try:
            installation = install_bundle(path, config)
        except NotStored as error:
            outcome.problems.append(f"{error} Then plug the stick in again.")
            return None
        except EdgeIrisError as error:
            outcome.problems.append(explained(error))
        except OSError as error:
            outcome.problems.append(f"Cannot install {path.name}: {error.strerror}.")
        else:
            verb = "Installed" if installation.changed else "The door already has"
            outcome.done.append(f"{verb} {path.name} (serial {installation.header.serial}).")
            return installation
    return None


def _is_beside_the_point(error: BundleError, newest_export: float) -> bool:
    """Whether the bundle is for someone else, or was left on the stick when a key changed."""
    if error.fault == Fault.OTHER_KEY:
        return error.exported_at < newest_export
    if error.fault == Fault.FORMER_SITE_KEY:
        return bool(newest_export)
    return error.fault in (Fault.OTHER_DOOR, Fault.OTHER_SITE)


def _read_log(config: Config, outcome: StickOutcome) -> messages.Log:
    try:
        return export_log(config.log_file)
    except EdgeIrisError as error:
        outcome.problems.append(str(error))
        return messages.Log(())
