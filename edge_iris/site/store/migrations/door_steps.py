"""The migration's steps for doors and their logs. They read records as format 1 wrote them."""

import re
from collections import defaultdict
from datetime import date
from typing import TYPE_CHECKING, Any

from edge_iris.protocol.keys import new_secret
from edge_iris.protocol.names import name_key
from edge_iris.site.store import exported, log, log_keys

if TYPE_CHECKING:
    from edge_iris.site.store.migrations.steps import OldSite, Record

_ROWS_AT_ONCE = 10_000
_UNKNOWN_EYE = 0

# Lines of format 1's history. Names of groups may hold quotation marks, but those of doors not.
_OWN_TIMES = re.compile(r"made valid |joined |left ")
_OWN_RULE = re.compile(r'(?:.*allowed through|own rule for|the group .* rule for) "([^"]*)"')
_GROUP_RULE = re.compile(r'allowed the group "(.*)" through "([^"]*)"')
_DOOR_MOVED = re.compile(r'moved "([^"]*)" to the time zone')
_EYE_REMOVED = re.compile(r"removed the (?:\w+ )?eye|the .* no longer passes")


def record_what_doors_hold(old: "OldSite") -> None:
    """Format 1 knew who was in each bundle, but not with which times and eyes.

    Today's stand in for them, unless the history shows a change since a bundle that the door may
    hold. Then they may have been any, and the site warns.
    """
    settings, people = old.settings(), {person["id"]: person for person in old.people()}
    changed = _last_changes(old)
    for door in settings["doors"].values():
        sql = (
            "SELECT person, max(serial), min(since) FROM exported "
            "WHERE door = ? AND serial >= 0 GROUP BY 1"
        )
        bundles, name = defaultdict(list), door["name"]
        confirmed = min((door["confirmed_serial"] or 0) / 1000, door["confirmed_at"] or 0)
        for number, serial, first_exported in old.database.rows(sql, door["id"]):
            person, since = people.get(number, {}), max(confirmed, first_exported)
            eyes = [eye[0] for eye in person.get("eyes", ()) if not eye[4]]
            eyes += [_UNKNOWN_EYE] if changed["eye", number] > since else []
            about = [("times", number), ("rule", number, name), ("zone", name)]
            about += [("group", group, name) for group in person.get("groups", ())]
            known = all(changed[each] <= since for each in about)
            times = _times(person, door, settings) if known else [{}]
            bundles[serial].append([times, [[number, eyes, False]]])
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
        done, rows = found[-1][0], [log.LogRow(*row[1:]) for row in found]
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


def _last_changes(old: "OldSite") -> dict[tuple[object, ...], float]:
    """When each thing that bears on a person's times or eyes was last changed."""
    changed: dict[tuple[object, ...], float] = defaultdict(float)
    for person, record in old.database.rows("SELECT person, record FROM history ORDER BY id"):
        at, text = old.decrypt(record, f"history {person}")
        if _OWN_TIMES.match(text):
            changed["times", person] = at
        elif _EYE_REMOVED.match(text):
            changed["eye", person] = at
        elif found := _OWN_RULE.match(text):
            changed["rule", person, found[1]] = at
        elif found := _GROUP_RULE.match(text):
            changed["group", found[1], found[2]] = at
        elif found := _DOOR_MOVED.match(text):
            changed["zone", found[1]] = at
    return changed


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
