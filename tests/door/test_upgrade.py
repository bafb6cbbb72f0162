import pytest

from edge_iris.door.exchange.installed import installed_header
from edge_iris.door.upgrade import main


def test_a_check_installs_nothing(door):
    main("check", str(door.config_file), "{}", str(door.export()), "front.bundle")
    assert not door.config.bundle_file.exists()


def test_a_config_that_the_new_version_cannot_read_stops_the_upgrade(door):
    door.configure(lock={"open_secs": 3})
    with pytest.raises(SystemExit, match="unknown key 'open_secs'"):
        main("check", str(door.config_file))


def test_a_waiting_bundle_that_a_stick_has_overtaken_is_dropped(door):
    waiting = door.export()
    door.install()
    main("finish", str(door.config_file), str(waiting))
    assert installed_header(door.config).serial == 2


def test_a_waiting_bundle_that_is_damaged_is_reported(door):
    waiting = door.export()
    waiting.write_bytes(waiting.read_bytes()[:-1])
    with pytest.raises(SystemExit, match="cut short"):
        main("finish", str(door.config_file), str(waiting))
