"""The administrator's commands: status, events, log and clock."""

import math
import sys
import time
from typing import Annotated

import typer

from edge_iris.door.audit import read_log
from edge_iris.door.cli import printing
from edge_iris.door.cli.options import ConfigOption, JsonOption, config_in_use
from edge_iris.door.cli.times import local_time, parse_moment
from edge_iris.door.clock import confirm_clock, describe, judge_clock
from edge_iris.door.config import DEFAULT_CONFIG
from edge_iris.door.events import Kind
from edge_iris.door.exchange.installed import bundle_times
from edge_iris.door.ipc.socket import follow_events, read_status
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.messages import LogEntry, with_gaps
from edge_iris.protocol.names import name_key, printable

SCREENFUL = 50

app = typer.Typer()


@app.command()
def status(config_file: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """Show the running door's state: lock, inputs, bundle, faults."""
    now = read_status(config_in_use(config_file))
    print(printing.json_line(now) if as_json else "\n".join(printing.status_lines(now)))


@app.command()
def events(config_file: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """Print the running door's events as they happen, until it stops or Ctrl-C."""
    for event in follow_events(config_in_use(config_file)):
        print(printing.json_line(event) if as_json else printing.text_line(event), flush=True)


@app.command()
def log(
    config_file: ConfigOption = DEFAULT_CONFIG,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this person, by name or as id:12.")
    ] = None,
    event: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Only this kind, such as denied. May be repeated."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help='From 2026-01-31, "2026-01-31 08:00", today or 2h ago.'),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Up to this time, or the end of this day.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Only the latest N that match.")
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the audit log. Works whether or not the daemon runs."""
    if as_csv and as_json:
        raise EdgeIrisError("Choose --csv or --json, not both.")
    start = -math.inf if since is None else parse_moment(since, time.time())
    end = math.inf if until is None else parse_moment(until, time.time(), end_of_day=True)
    entries = list(with_gaps(read_log(config_in_use(config_file).log_file)))
    kinds = _kinds(event or [], known={*Kind, *(entry.event for entry in entries)})
    entries = [
        entry
        for entry in entries
        if start <= (entry.last_time or entry.time)
        and entry.time < end
        and (not kinds or entry.event in kinds)
        and (person is None or _is_about(entry, name_key(person)))
    ]
    glance = sys.stdout.isatty() and not (as_csv or as_json or since)
    shown = entries[-(last or (SCREENFUL if glance else 0)) :]
    if as_csv:
        sys.stdout.buffer.write(printing.csv_bytes(shown))
        return
    for entry in shown:
        print(printing.entry_json(entry) if as_json else printing.text_line(entry))
    if not entries:
        print("No entries match.", file=sys.stderr)
    elif len(shown) < len(entries) and not last:
        print(f"The latest {len(shown)} of {len(entries):,}. --last N shows more.", file=sys.stderr)


@app.command()
def clock(
    config_file: ConfigOption = DEFAULT_CONFIG,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Vouch for the time, until a reboot or a jump.")
    ] = False,
) -> None:
    """Show the time and whether it is trusted. People with time limits need it to be."""
    config = config_in_use(config_file)
    if confirm:
        confirm_clock(config)
    trust = judge_clock(config, bundle_times(config))
    report = f"The clock reads {local_time(time.time(), zone=True)}, and is {describe(trust)}"
    if confirm and not trust.trusted:
        raise EdgeIrisError(report)
    print(report)


def _is_about(entry: LogEntry, key: str) -> bool:
    return key in (name_key(entry.person or ""), f"id:{entry.person_id}")


def _kinds(asked: list[str], known: set[str]) -> set[str]:
    kinds = {name_key(kind.replace("-", " ").replace("_", " ")) for kind in asked}
    if unknown := kinds - known:
        raise EdgeIrisError(
            f'There is no event "{printable(min(unknown))}". '
            f"The kinds are: {', '.join(sorted(known - {Kind.GUIDANCE}))}."
        )
    return kinds
