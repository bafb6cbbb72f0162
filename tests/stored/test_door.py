"""A door's config and audit log, as each release left them."""

import sqlite3
from contextlib import closing

import pytest

from edge_iris.door import audit
from edge_iris.door.config import ConfigError, Driver
from edge_iris.door.config_file import load_config
from edge_iris.door.events import Event
from tests.stored.released import copy


@pytest.fixture
def config_file(tmp_path, release):
    return copy("door", tmp_path, release) / "door.toml"


def test_the_config_means_what_it_did_with_every_new_mode_off(config_file):
    config = load_config(config_file)
    assert (config.lock.driver, config.lock.open_seconds) == (Driver.SIMULATED, 0.2)
    assert config.door.key_file == config_file.with_name("front.key")
    assert not any([config.lock.bolt, config.second_factor.enabled, config.open_hours.spans])


def test_a_newer_config_is_refused_by_name_before_its_keys_are(config_file):
    config_file.write_text("version = 2\nfrom_the_future = 1\n" + config_file.read_text())
    with pytest.raises(ConfigError, match=r"door\.toml: this is a version 2 config"):
        load_config(config_file)


def test_the_log_is_whole_and_goes_on_under_its_own_id(config_file):
    path = load_config(config_file).log_file
    before = audit.export_log(path)
    unlocks = [(e.number, e.person, e.image) for e in before.entries if e.event == "unlocked"]
    people = zip((5, 7, 9, 17), ("ada", "eve", "gus", "kit"), strict=True)
    assert unlocks == [(number, name, f"{name}.jpg") for number, name in people]
    audit.append(path, [Event("denied", 0, "ada", "holiday", None, 2e9, True, 1)] * 2, 100)
    after = audit.export_log(path)
    assert (after.log_id, after.entries[:19]) == (before.log_id, before.entries)
    assert [(e.number, e.person_id, e.count) for e in after.entries[19:]] == [(20, 1, 2)]
    with closing(sqlite3.connect(path)) as log:  # As a door that was rolled back writes.
        log.execute("INSERT INTO events VALUES (NULL, 2e9, 1, 'ready', NULL, NULL, NULL)")
