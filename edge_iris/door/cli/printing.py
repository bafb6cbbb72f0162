"""Events, log entries and status as text, JSON and CSV. Text from people is escaped."""

import csv
import io
import json
import textwrap
from collections.abc import Iterable, Iterator

import msgspec

from edge_iris.door.cli.times import local_time, spell_duration
from edge_iris.door.events import Event
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.findings import Finding
from edge_iris.door.ipc.requests import DaemonStatus
from edge_iris.door.policy.state import Release
from edge_iris.protocol.messages import LogEntry
from edge_iris.protocol.names import printable
from edge_iris.text.spreadsheet import as_cell

_INPUT_WORDS: dict[str, tuple[str, str]] = {
    Input.EXIT_BUTTON: ("released", "pressed"),
    Input.KEYPAD: ("idle", "granting"),
    Input.DOOR_CONTACT: ("closed", "open"),
    Input.TAMPER: ("closed", "open"),
    Input.FIRE: ("idle", "active"),
}
_KEPT_OPEN: dict[str | None, str] = {
    Release.FIRE: "for as long as the fire input is active",
    Release.OPEN_HOURS: "for its open hours",
    Release.BOLT: "until it is shut",
}
_MARKS = {True: "ok", False: "FAILED", None: "-"}
_FIELDS = (
    *("number", "time", "clock_trusted", "event", "person", "reason", "image"),
    *("person_id", "count", "last_time"),
)


def json_line(value: object) -> str:
    # msgspec's own encoder would refuse a file name that is not UTF-8.
    return json.dumps(msgspec.to_builtins(value))


def entry_json(entry: LogEntry) -> str:
    fields = {field: getattr(entry, field) for field in _FIELDS}
    return json.dumps(fields | {"reason": entry.reason or None})


def text_line(entry: Event | LogEntry) -> str:
    """A question mark follows a time that the door did not trust."""
    details = "  ".join(filter(None, (entry.image, entry.person, entry.reason)))
    if isinstance(entry, LogEntry) and entry.last_time is not None:
        details += f"  ({entry.count:,} times, until {local_time(entry.last_time)[-8:]})"
    doubt = " " if entry.clock_trusted else "?"
    return printable(f"{local_time(entry.time)}{doubt} {entry.event:<11}  {details}".rstrip())


def finding_lines(finding: Finding) -> str:
    head = printable(f"{_MARKS[finding.ok]:<7}{finding.part:<14}{finding.detail}")
    remedy = textwrap.wrap(finding.remedy, 78, break_on_hyphens=False, break_long_words=False)
    return "\n".join([head, *(f"{'':21}{printable(line)}" for line in remedy)])


def csv_bytes(entries: Iterable[LogEntry]) -> bytes:
    """With a byte order mark, without which Excel misreads every name that is not ASCII."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(_FIELDS)
    for e in entries:
        when = local_time(e.time, zone=True), "yes" if e.clock_trusted else "no"
        words = (as_cell(word or "") for word in (e.event, e.person, e.reason, e.image))
        last = "" if e.last_time is None else local_time(e.last_time, zone=True)
        table.writerow([e.number, *when, *words, e.person_id, e.count, last])
    return text.getvalue().encode("utf-8-sig")


def lock_words(status: DaemonStatus) -> str:
    if status.panel:
        return "worked by its panel"
    if status.relocks_in_seconds is not None:
        return f"unlocked, and locks in {spell_duration(status.relocks_in_seconds)}"
    return "locked" if status.locked else f"unlocked {_KEPT_OPEN[status.kept_open_by]}"


def lockdown_words(places: Iterable[str]) -> str:
    where = {"site": "by the site", "door": "at the door"}
    return f"set {' and '.join(where[place] for place in places)}"


def _mode_rows(status: DaemonStatus) -> Iterator[tuple[str, str]]:
    if status.panel:
        yield "Panel", status.panel
    if status.lockdown:
        yield "Lockdown", lockdown_words(status.lockdown)
    if status.holiday:
        yield "Holiday", "today weekly hours admit nobody"
    if status.open_hours:
        obstacle = status.open_hours_obstacle
        yield "Open hours", status.open_hours + (f"; not now: {obstacle}" if obstacle else "")
    if status.second_factor:
        yield "Second factor", "the iris and the keypad are both needed"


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
        *_mode_rows(status),
        *((name.capitalize(), _INPUT_WORDS[name][on]) for name, on in status.inputs.items()),
        ("Alarms", ", ".join(status.alarms) or "none"),
        ("Scanner", scanner),
        ("Bundle", bundle),
        *([("Threshold", tightening(used.tightened_eyes))] if used and used.tightened_eyes else []),
        ("Clock", f"{'trusted' if status.clock_trusted else 'not trusted'}: {status.clock}"),
        ("Running for", spell_duration(status.up_seconds)),
        *(("Fault", f"{part}: {fault}") for part, fault in status.faults.items()),
    ]
    return [printable(f"{label:<14} {value}") for label, value in rows]


def tightening(eyes: int) -> str:
    return (
        f"tightened for {eyes:,} eye{'s' * (eyes != 1)} enrolled with a reflection in common; "
        "capture again those whom `edge-iris status` names"
    )


def people_and_eyes(people: int, eyes: int) -> str:
    return f"{people:,} {'person' if people == 1 else 'people'}, {eyes:,} eye{'s' * (eyes != 1)}"
