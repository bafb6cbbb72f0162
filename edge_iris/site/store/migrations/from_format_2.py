"""From format 2, which release 0.2.0 wrote, to format 3."""

import re
from datetime import date, timedelta

from edge_iris.site.store import history
from edge_iris.site.store.migrations.old_site import OldSite, Record, Step

_AN_ORDER = re.compile(r' asked "[^"]*" (to unlock|for a capture)$')


def _index_history(old: OldSite) -> None:
    """Make each line findable by time and door, and tell remote unlocks from traffic."""
    sql = "UPDATE history SET person = ?, record = ?, time = ?, door_tags = ? WHERE id = ?"
    for number, person, record in old.database.rows("SELECT id, person, record FROM history"):
        time, text = old.decrypt(record, f"history {person}")
        if person == history.TRAFFIC and _AN_ORDER.search(text):
            person, record = history.ORDER, old.encrypt((time, text), f"history {history.ORDER}")
        old.database.run(sql, person, record, time, history.door_tags(old.vault, text), number)


def _join_own_rules(old: OldSite) -> None:
    """Format 2 had four fields for what is now a person's own rule at a door.

    `doors` were the rules that stand alone. `limits` bounded what the groups or "everyone" gave,
    `extensions` lengthened a group's dates, and `lapsed` excluded someone from "everyone".
    """
    settings = old.settings()
    everyone = {door["name"] for door in settings["doors"].values() if door.get("everyone")}
    doors_of = {group["name"]: group["doors"] for group in settings["groups"].values()}
    for person in old.people():
        alone, limits = person.pop("doors", {}), person.pop("limits", {})
        extensions, lapsed = person.pop("extensions", {}), person.pop("lapsed", [])
        by_groups = {door for group in person.get("groups", ()) for door in doors_of.get(group, ())}
        as_one_of_everyone = everyone - by_groups - set(lapsed)
        rules: dict[str, Record] = {
            door: {
                "schedule": limits.get(door, {}),
                "through_groups": door not in as_one_of_everyone,
                "group_dates": extensions.get(door, {}),
            }
            for door in (*limits, *extensions, *lapsed)
        }
        for door, schedule in alone.items():
            rules[door] = {"schedule": schedule, "not_everyone": door in lapsed}
        if rules:
            old.save_person(person | {"own_rules": rules})


def _join_days_into_holidays(old: OldSite) -> None:
    """Format 2 kept single days. Each unbroken run of them becomes one holiday."""
    settings = old.settings()
    holidays: list[Record] = []
    for day in map(date.fromisoformat, settings.pop("holidays", ())):
        if holidays and day - holidays[-1]["last"] == timedelta(days=1):
            holidays[-1]["last"] = day
        else:
            holidays.append({"first": day, "last": day})
    old.save_settings(settings | {"holiday_list": holidays})


STEPS: list[Step] = [
    "CREATE TABLE log_names (door INT, name_tag BLOB, since REAL, person INT)",
    "INSERT INTO log_names SELECT door, name_tag, since, person FROM exported",
    "DROP TABLE exported",
    "ALTER TABLE history ADD COLUMN time REAL",
    "ALTER TABLE history ADD COLUMN by_tag BLOB",
    "ALTER TABLE history ADD COLUMN door_tags BLOB",
    "CREATE INDEX history_by_actor ON history (by_tag)",
    _index_history,
    _join_own_rules,
    _join_days_into_holidays,
    "CREATE TABLE bundle_times (door INT, serial INT, exported REAL, held_by REAL, "
    "still_held REAL, PRIMARY KEY (door, serial)) WITHOUT ROWID",
]
