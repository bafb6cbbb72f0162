"""From format 2, which release 0.2.0 wrote, to format 3."""

import re

from edge_iris.site.store import history
from edge_iris.site.store.migrations.old_site import OldSite, Step

_AN_ORDER = re.compile(r' asked "[^"]*" (to unlock|for a capture)$')


def _index_history(old: OldSite) -> None:
    """Make each line findable by time and door, and tell remote unlocks from traffic."""
    sql = "UPDATE history SET person = ?, record = ?, time = ?, door_tags = ? WHERE id = ?"
    for number, person, record in old.database.rows("SELECT id, person, record FROM history"):
        time, text = old.decrypt(record, f"history {person}")
        if person == history.TRAFFIC and _AN_ORDER.search(text):
            person, record = history.ORDER, old.encrypt((time, text), f"history {history.ORDER}")
        old.database.run(sql, person, record, time, history.door_tags(old.vault, text), number)


STEPS: list[Step] = [
    "CREATE TABLE log_names (door INT, name_tag BLOB, since REAL, person INT)",
    "INSERT INTO log_names SELECT door, name_tag, since, person FROM exported",
    "DROP TABLE exported",
    "ALTER TABLE history ADD COLUMN time REAL",
    "ALTER TABLE history ADD COLUMN by_tag BLOB",
    "ALTER TABLE history ADD COLUMN door_tags BLOB",
    "CREATE INDEX history_by_actor ON history (by_tag)",
    _index_history,
]
