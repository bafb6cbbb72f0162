"""The migration's steps for doors and their logs. They read records as format 1 wrote them."""

from collections import defaultdict
from datetime import date
from typing import TYPE_CHECKING, Any

from edge_iris.bundle.keys import new_secret
from edge_iris.bundle.names import name_key
from edge_iris.site.store import exported, log, log_keys

if TYPE_CHECKING:
    from edge_iris.site.store.migrations import OldSite, Record

_ROWS_AT_ONCE = 10_000


def record_what_doors_hold(old: "OldSite") -> None:
    """Format 1 knew who was in each bundle, but not their times: today's stand in for them."""
    settings, people = old.settings(), {person["id"]: person for person in old.people()}
    for door in settings["doors"].values():
        sql = "SELECT person, max(serial) FROM exported WHERE door = ? AND serial >= 0 GROUP BY 1"
        bundles = defaultdict(list)
        for number, serial in old.database.rows(sql, door["id"]):
            person = people.get(number, {})
            eyes = [eye[0] for eye in person.get("eyes", ()) if not eye[4]]
            bundles[serial].append([_times(person, door, settings), [[number, eyes, False]]])
        for serial, groups in bundles.items():
            contents = [{"time_zone": door["time_zone"], "groups": groups}]
            record = old.encrypt(contents, f"bundle {door['id']} {serial}")
            exported.put_bundle(old.database, door["id"], serial, record)
        door["unlisted_through"] = door["serial"]
        door["receipts"] = [_receipt(door)] if door["confirmed_at"] else []
    old.save_settings(settings)


def key_log_by_number(old: "OldSite") -> None:
    """Also recalls each removed door from its log, so that pairing it again continues that log."""
    settings, names = old.settings(), {}
    sql = "SELECT rowid, * FROM log WHERE log_id IS NULL AND rowid > ? ORDER BY rowid LIMIT ?"
    done = 0
    while found := old.database.rows(sql, done, _ROWS_AT_ONCE):
        done, rows = found[-1][0], [log.Row(*row[1:]) for row in found]
        old.database.run_many("DELETE FROM log WHERE tag = ?", [(row.tag,) for row in rows])
        for row in rows:
            names[row.door], zone, entry = stored = old.decrypt(row.record, f"log {row.tag.hex()}")
            tag = log_keys.entry_tag(old.vault, row.door, "", row.number, row.time)
            keyed = row._replace(
                tag=tag,
                local_time=log_keys.sortable(log_keys.on_wall_clock(row.time, zone)),
                record=old.encrypt(stored, f"log {tag.hex()}"),
                log_id="",
                event_tag=log_keys.event_tag(old.vault, entry["event"]),
                repeats=1,
            )
            log.put(old.database, [keyed])
    paired = {name_key(door["name"]) for door in settings["doors"].values()}
    blank = {"secret": new_secret(), "key_made_on": date.today(), "time_zone": "UTC"}
    settings["removed_doors"] = {
        name_key(name): {"id": number, "name": name, **blank}
        for number, name in sorted(names.items())
        if name_key(name) not in paired
    }
    old.save_settings(settings)


def _times(person: "Record", door: "Record", settings: "Record") -> list["Record"]:
    """By format 1's rules. Someone whom they no longer admit may have had any times."""
    name, groups = door["name"], person.get("groups", ())
    shared = [g["doors"].get(name) for g in settings["groups"].values() if g["name"] in groups]
    own = person.get("doors", {}).get(name)
    schedules = [own] if own is not None else [s for s in shared if s is not None] or [{}]
    return [_within(schedule, person) for schedule in schedules]


def _within(schedule: "Record", person: "Record") -> "Record":
    limited = dict(schedule)
    for end, narrowest in (("first_day", max), ("last_day", min)):
        if days := [day for day in (schedule.get(end), person.get(end)) if day]:
            limited[end] = narrowest(days)
    return limited


def _receipt(door: "Record") -> dict[str, Any]:
    serial = door["confirmed_serial"]
    return {
        "stamp": {"card": "", "number": 0, "lowest_serial": serial or 0, "key_serial": 0},
        "written_at": door["confirmed_at"],
        "serial_then": door["serial"],
        "serial_at_first": door["serial"],
        "holds": serial,
        "problem": door["problem"],
    }
