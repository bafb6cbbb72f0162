"""Events, log entries and status as text, JSON and CSV. People's text never acts as more."""

import csv
import io
import json
from collections.abc import Iterable

import msgspec

from edge_iris.bundle.names import printable
from edge_iris.door.audit import Entry
from edge_iris.door.cli.times import local_time, spell_duration
from edge_iris.door.events import Event
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.requests import DaemonStatus
from edge_iris.spreadsheet import as_cell

_INPUT_WORDS: dict[str, tuple[str, str]] = {
    Input.EXIT_BUTTON: ("released", "pressed"),
    Input.KEYPAD: ("idle", "granting"),
    Input.DOOR_CONTACT: ("closed", "open"),
    Input.TAMPER: ("closed", "open"),
}


def json_line(value: object) -> str:
    # Not msgspec's encoder, which refuses a file name that is not UTF-8.
    return json.dumps(msgspec.to_builtins(value))


def text_line(entry: Event | Entry) -> str:
    """A question mark follows a time that the door did not trust."""
    details = "  ".join(filter(None, (entry.image, entry.person, entry.reason)))
    doubt = " " if entry.clock_trusted else "?"
    return printable(f"{local_time(entry.time)}{doubt} {entry.event:<11}  {details}".rstrip())


def csv_bytes(entries: Iterable[Entry]) -> bytes:
    """With a byte order mark, without which Excel misreads every name that is not ASCII."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(Entry.__struct_fields__)
    for entry in entries:
        words = (as_cell(t or "") for t in (entry.event, entry.person, entry.reason, entry.image))
        trusted = "yes" if entry.clock_trusted else "no"
        table.writerow([entry.number, local_time(entry.time, zone=True), trusted, *words])
    return text.getvalue().encode("utf-8-sig")


def lock_words(status: DaemonStatus) -> str:
    if status.relocks_in_seconds is None:
        return "locked"
    return f"unlocked, and locks in {spell_duration(status.relocks_in_seconds)}"


def status_lines(status: DaemonStatus) -> list[str]:
    scanner = "ready" if status.scanner_ready else "not ready"
    if status.slowed_for_seconds:
        scanner += f", next attempt in {spell_duration(status.slowed_for_seconds)}"
    bundle = "none usable"
    if used := status.bundle:
        bundle = (
            f"{people_and_eyes(used.people, used.eyes)}; "
            f"exported {local_time(used.exported_at)}, serial {used.serial}"
        )
    rows = [
        ("Lock", lock_words(status)),
        *((name.capitalize(), _INPUT_WORDS[name][on]) for name, on in status.inputs.items()),
        ("Alarms", ", ".join(status.alarms) or "none"),
        ("Scanner", scanner),
        ("Bundle", bundle),
        ("Clock", f"{'trusted' if status.clock_trusted else 'not trusted'}: {status.clock}"),
        ("Running for", spell_duration(status.up_seconds)),
        *(("Fault", f"{part}: {fault}") for part, fault in status.faults.items()),
    ]
    return [printable(f"{label:<14} {value}") for label, value in rows]


def people_and_eyes(people: int, eyes: int) -> str:
    return f"{people:,} {'person' if people == 1 else 'people'}, {eyes:,} eye{'s' * (eyes != 1)}"
