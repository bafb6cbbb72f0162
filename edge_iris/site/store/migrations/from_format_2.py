"""From format 2, which release 0.2.0 wrote, to format 3."""

from edge_iris.site.store.migrations.old_site import Step

STEPS: list[Step] = [
    "CREATE TABLE log_names (door INT, name_tag BLOB, since REAL, person INT)",
    "INSERT INTO log_names SELECT door, name_tag, since, person FROM exported",
    "DROP TABLE exported",
]
