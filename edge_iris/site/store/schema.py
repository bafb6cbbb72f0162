"""The tables of a site, as a new one is created. docs/formats.md says what each holds.

A change here needs a step in `migrations/` that makes the same change to an older site, and each
encrypted column must be listed in `rekey.py`.
"""

SITE_VERSION = 3

# AUTOINCREMENT never gives an id out twice, so rows that outlive an erased person stay theirs.
SCHEMA = """
CREATE TABLE site (name TEXT PRIMARY KEY, value BLOB);

CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB, record BLOB);
CREATE TABLE erased (tag BLOB PRIMARY KEY, person INT) WITHOUT ROWID;

CREATE TABLE eyes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person INT, fingerprint INT, template BLOB
);
CREATE INDEX eyes_of_person ON eyes (person);
CREATE INDEX eyes_by_fingerprint ON eyes (fingerprint);
CREATE TABLE images (id INTEGER PRIMARY KEY AUTOINCREMENT, eye INT, record BLOB, template BLOB);
CREATE INDEX images_of_eye ON images (eye);
CREATE TABLE files (image INTEGER PRIMARY KEY, data BLOB);

CREATE TABLE bundles (door INT, serial INT, record BLOB, PRIMARY KEY (door, serial));
CREATE TABLE bundle_times (
    door INT, serial INT, exported REAL, held_by REAL, still_held REAL, PRIMARY KEY (door, serial)
) WITHOUT ROWID;
CREATE TABLE collected (tag BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE captures (id BLOB PRIMARY KEY, door INT, person INT, discarded INT) WITHOUT ROWID;

CREATE TABLE log (
    tag BLOB PRIMARY KEY, door INT, time REAL, number INT, local_time TEXT, person INT,
    name_tag BLOB, record BLOB, log_id TEXT, event_tag BLOB, repeats INT
);
CREATE INDEX log_by_time ON log (time, number);
CREATE INDEX log_by_number ON log (door, log_id, number);
CREATE INDEX log_of_door ON log (door, time, number);
CREATE INDEX log_of_day ON log (local_time, time, number);
CREATE INDEX log_of_person ON log (person, name_tag);
CREATE INDEX log_of_event ON log (event_tag, time, number);
CREATE TABLE log_names (door INT, name_tag BLOB, since REAL, person INT);

CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person INT, record BLOB, time REAL, by_tag BLOB,
    door_tags BLOB
);
CREATE INDEX history_by_actor ON history (by_tag);
CREATE INDEX history_of_person ON history (person);
"""
