"""`edge-iris-door support`. Whatever part of the door is broken, the rest is still written."""

import os
import re
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from edge_iris.door.audit import read_log
from edge_iris.door.cli import printing, self_test
from edge_iris.door.cli.options import ConfigOption
from edge_iris.door.cli.times import local_time
from edge_iris.door.config import DEFAULT_CONFIG, Config
from edge_iris.door.config_file import read_config_text
from edge_iris.door.events import Kind
from edge_iris.door.exchange.installed import open_installed
from edge_iris.door.ipc.socket import read_status
from edge_iris.door.last_good import config_or_last_good
from edge_iris.door.stored import read_stored
from edge_iris.door.support import computer
from edge_iris.door.support.redaction import Redactor
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import atomic_writer
from edge_iris.protocol.messages import LogEntry

RECENT_ENTRIES = 300

_FAULTS = Kind.FAULT, Kind.RECOVERED, Kind.GAP

app = typer.Typer()


@app.command()
def support(
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="The file to write.")] = Path(
        "edge-iris-support.zip"
    ),
    config_file: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Write what is needed to diagnose this door from afar, with no eye, name or key."""
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise EdgeIrisError(f"Name a file that ends in .zip, and not {out}.")
    pages: dict[str, Callable[[], str]] = {
        "versions": computer.versions,
        "hardware": computer.hardware,
        "camera": computer.camera_stack,
        "journal": computer.journal,
        "config": partial(_config_text, config_file),
    }
    names = {os.environ.get("SUDO_USER", "")} - {"pi"}
    try:
        config, broken = config_or_last_good(config_file)
    except EdgeIrisError as error:
        broken = error
    else:
        pages |= _door_pages(config, names)
    if broken:
        pages["config-error"] = partial(str, broken)
    redact = Redactor(names)
    with atomic_writer(out, 0o644) as file, zipfile.ZipFile(file, "w") as archive:
        for name, page in pages.items():
            text = redact(_text_or_error(page)).encode(errors="backslashreplace")
            # A fixed date, since a zip file cannot hold the 1970 of a clock that was never set.
            archive.writestr(zipfile.ZipInfo(f"{name}.txt"), text, zipfile.ZIP_DEFLATED)
    print(f"Wrote {out}. It holds no eye, no person's name and no key.")
    if broken:
        print("The config could not be used. The file says why.")
    print("Next: read it if you wish, and attach it to your bug report.")


def _door_pages(config: Config, names: set[str]) -> dict[str, Callable[[], str]]:
    """Also adds to `names` everyone whom the door knows."""
    with suppress(EdgeIrisError, OSError):
        names.update(person.name for person in open_installed(config, gallery=False).owners)
    pages: dict[str, Callable[[], str]] = {
        "status": lambda: "\n".join(printing.status_lines(read_status(config))),
        "state": partial(_state_text, config),
        "last-check": partial(_last_check, config),
    }
    try:
        entries = read_log(config.log_file)
    except EdgeIrisError as error:
        return pages | {"faults": partial(str, error)}
    names.update(entry.person for entry in entries if entry.person)
    faults = [entry for entry in entries if entry.event in _FAULTS]
    return pages | {"faults": partial(_log_text, faults), "events": partial(_log_text, entries)}


def _text_or_error(page: Callable[[], str]) -> str:
    try:
        return page().rstrip() + "\n"
    except (EdgeIrisError, OSError) as error:
        return f"Not available: {error}\n"


def _config_text(path: Path) -> str:
    """Comments are left out, since they may hold anything."""
    lines = (re.sub(r"\s*#.*", "", line) for line in read_config_text(path).splitlines())
    return "\n".join(filter(None, lines))


def _state_text(config: Config) -> str:
    findings = self_test.try_clock(config), self_test.try_bundle(config)
    files = sorted(config.door.state_dir.glob("*"))
    sizes = [f"{path.lstat().st_size:>12,}  {path.name}" for path in files]
    return "\n".join([*map(printing.finding_lines, findings), "", *sizes])


def _last_check(config: Config) -> str:
    saved = read_stored(self_test.last_check_file(config))
    return "`check` has not been run." if saved is None else saved.decode(errors="replace")


def _log_text(entries: list[LogEntry]) -> str:
    lines = [printing.text_line(_anonymous(entry)) for entry in entries[-RECENT_ENTRIES:]]
    return "\n".join([*lines, f"Written at {local_time(time.time(), zone=True)}."])


def _anonymous(entry: LogEntry) -> LogEntry:
    # After a colon, the reason for a refusal may name a picture's file.
    reason = entry.reason.partition(":")[0] if entry.event == Kind.DENIED else entry.reason
    return replace(entry, person=None, image=None, reason=reason)
