"""From format 1, which release 0.1.0 wrote, to format 2."""

import re
from collections import defaultdict
from datetime import date
from itertools import count

from edge_iris.protocol.keys import new_secret
from edge_iris.protocol.names import name_key
from edge_iris.site.store import log_keys
from edge_iris.site.store.migrations.old_site import OldSite, Record, Step

SCHEMA = """
CREATE TABLE site (name TEXT PRIMARY KEY, value BLOB);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB, record BLOB);
CREATE TABLE eyes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person INT, fingerprint INT, template BLOB
);
CREATE INDEX eyes_of_person ON eyes (person);
CREATE INDEX eyes_by_fingerprint ON eyes (fingerprint);
CREATE TABLE images (id INTEGER PRIMARY KEY AUTOINCREMENT, eye INT, record BLOB, template BLOB);
CREATE INDEX images_of_eye ON images (eye);
CREATE TABLE files (image INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE erased (tag BLOB PRIMARY KEY, person INT) WITHOUT ROWID;
CREATE TABLE exported (
    door INT, person INT, name_tag BLOB, since REAL, serial INT,
    PRIMARY KEY (door, person, name_tag)
) WITHOUT ROWID;
CREATE TABLE collected (tag BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE log (
    tag BLOB PRIMARY KEY, door INT, time REAL, number INT, day TEXT, person INT, name_tag BLOB,
    record BLOB
);
CREATE INDEX log_by_time ON log (time, number);
CREATE INDEX log_of_door ON log (door, time, number);
CREATE INDEX log_of_day ON log (day, time, number);
CREATE INDEX log_of_person ON log (person, name_tag);
CREATE TABLE history (id INTEGER PRIMARY KEY AUTOINCREMENT, person INT, record BLOB);
CREATE INDEX history_of_person ON history (person);
"""

_ROWS_AT_ONCE = 10_000
_UNKNOWN_EYE = 0

# Lines of format 1's history. Names of groups may hold quotation marks, but those of doors not.
_OWN_TIMES = re.compile(r"made valid |joined |left ")
_OWN_RULE = re.compile(r'(?:.*allowed through|own rule for|the group .* rule for) "([^"]*)"')
_GROUP_RULE = re.compile(r'allowed the group "(.*)" through "([^"]*)"')
_DOOR_MOVED = re.compile(r'moved "([^"]*)" to the time zone')
_EYE_REMOVED = re.compile(r"removed the (?:\w+ )?eye|the .* no longer passes")


def key_names_again(old: OldSite) -> None:
    """Format 1 took names that differ only in invisible characters for different names.

    Groups that now have the same name stay apart: all but one get a number after theirs. People
    need no change, since namesakes are told apart by their ids.
    """
    settings = old.settings()
    groups, renamed = {}, {}
    names = {name_key(group["name"]) for group in settings["groups"].values()}
    for _, group in sorted(settings["groups"].items()):
        if name_key(name := group["name"]) in groups:
            numbered = (f"{name} ({n})" for n in count(2))
            renamed[name] = group["name"] = next(n for n in numbered if name_key(n) not in names)
            names.add(name_key(group["name"]))
        groups[name_key(group["name"])] = group
    doors = settings["doors"]
    for key in list(doors):
        if name_key(key) not in doors:
            doors[name_key(key)] = doors.pop(key)
    old.save_settings(settings | {"groups": groups})
    for person in old.people() if renamed else ():
        theirs = [renamed.get(name, name) for name in person.get("groups", ())]
        old.save_person(person | {"groups": sorted(theirs, key=name_key)})


def record_what_doors_hold(old: OldSite) -> None:
    """Format 1 knew who was in each bundle, but not with which times and eyes.

    The present times and eyes stand in for them. If the history shows a change since a bundle that
    the door may hold, they are unknown, and the site warns that the door may still admit them.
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
            old.database.run("INSERT INTO bundles VALUES (?, ?, ?)", door["id"], serial, record)
        door["unlisted_through"] = door["serial"]
        door["receipts"] = [_receipt(door)] if door["confirmed_at"] else []
    old.save_settings(settings)


def key_log_by_number(old: OldSite) -> None:
    """Also recalls each removed door from its log, so that pairing it again continues that log."""
    settings, names = old.settings(), {}
    select = "SELECT rowid, tag, door, time, number, record FROM log WHERE rowid > ? ORDER BY rowid"
    update = (
        "UPDATE OR REPLACE log SET tag = ?, local_time = ?, record = ?, event_tag = ?, "
        "log_id = '', repeats = 1 WHERE rowid = ?"
    )
    row = 0
    while found := old.database.rows(f"{select} LIMIT {_ROWS_AT_ONCE}", row):
        for row, old_tag, door, time, number, record in found:
            names[door], zone, entry = stored = old.decrypt(record, f"log {old_tag.hex()}")
            tag = log_keys.entry_tag(old.vault, door, "", number, time)
            local_time = log_keys.sortable(log_keys.on_wall_clock(time, zone))
            event_tag = log_keys.event_tag(old.vault, entry["event"])
            encrypted = old.encrypt(stored, f"log {tag.hex()}")
            old.database.run(update, tag, local_time, encrypted, event_tag, row)
    paired = {name_key(door["name"]) for door in settings["doors"].values()}
    blank = {"secret": new_secret(), "key_made_on": date.today(), "time_zone": "UTC"}
    settings["removed_doors"] = {
        name_key(name): {"id": number, "name": name, **blank}
        for number, name in sorted(names.items())
        if name_key(name) not in paired
    }
    old.save_settings(settings)


def _last_changes(old: OldSite) -> dict[tuple[object, ...], float]:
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


def _times(person: Record, door: Record, settings: Record) -> list[Record]:
    """Someone's times by format 1's rules. If no rule admits them now, any time is assumed."""
    name, groups = door["name"], person.get("groups", ())
    shared = [g["doors"].get(name) for g in settings["groups"].values() if g["name"] in groups]
    own = person.get("doors", {}).get(name)
    schedules = [own] if own is not None else [s for s in shared if s is not None] or [{}]
    return [_within(schedule, person) for schedule in schedules]


def _within(schedule: Record, person: Record) -> Record:
    limited = dict(schedule)
    for end, narrowest in (("first_day", max), ("last_day", min)):
        if days := [day for day in (schedule.get(end), person.get(end)) if day]:
            limited[end] = narrowest(days)
    return limited


def _receipt(door: Record) -> Record:
    serial = door["confirmed_serial"]
    return {
        "stamp": {"card": "", "number": 0, "lowest_serial": serial or 0, "key_serial": 0},
        "written_at": door["confirmed_at"],
        "serial_then": door["serial"],
        "serial_at_first": door["serial"],
        "holds": serial,
        "problem": door["problem"],
    }


STEPS: list[Step] = [
    key_names_again,
    "CREATE TABLE captures (id BLOB PRIMARY KEY, door INT, person INT, discarded INT) "
    "WITHOUT ROWID",
    "CREATE TABLE bundles (door INT, serial INT, record BLOB, PRIMARY KEY (door, serial))",
    record_what_doors_hold,
    "ALTER TABLE log RENAME COLUMN day TO local_time",
    "ALTER TABLE log ADD COLUMN log_id TEXT",
    "ALTER TABLE log ADD COLUMN event_tag BLOB",
    "ALTER TABLE log ADD COLUMN repeats INT",
    "CREATE INDEX log_by_number ON log (door, log_id, number)",
    "CREATE INDEX log_of_event ON log (event_tag, time, number)",
    key_log_by_number,
]
