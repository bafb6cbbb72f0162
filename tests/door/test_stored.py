"""Only a missing file is blank, and a failing SD card never leaves access in place."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from edge_iris import __version__
from edge_iris.door.clock import confirm_clock, judge_clock
from edge_iris.door.exchange.installed import install_bundle, open_installed, signed_header
from edge_iris.door.exchange.link.brokers import BrokerChoice
from edge_iris.door.exchange.memory import recall, sole_link
from edge_iris.door.exchange.missed import NotStored
from edge_iris.door.exchange.outgoing import sealed_receipt
from edge_iris.door.last_good import config_or_last_good, keep_as_last_good
from edge_iris.door.lockdown import read_lockdown
from edge_iris.door.stored import Flag, StoredFileError
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.sealing import unseal
from edge_iris.protocol.terms import Broker, Terms
from tests.door.failing_sd_card import full, unreadable


def admitted(door):
    return [person.name for person in open_installed(door.config).owners]


def receipt(door):
    return unseal(sealed_receipt(door.config), "receipt", door.site, [door.key])[1]


def test_a_read_error_neither_wipes_the_rollback_guard_nor_lets_a_bundle_past_it(door):
    old = door.export("ada", "bob")
    door.install("ada")
    door.config.bundle_file.unlink()
    memory = door.config.door.state_dir / "serials.json"
    before = memory.read_bytes()
    with unreadable(memory):
        for use in (lambda: install_bundle(old, door.config), lambda: sealed_receipt(door.config)):
            with pytest.raises(StoredFileError, match="Input/output error"):
                use()
    assert memory.read_bytes() == before
    with pytest.raises(EdgeIrisError, match="older"):
        install_bundle(old, door.config)


@pytest.mark.parametrize("damage", [b"", b"\0" * 99, b'{"highest": {"a', b"[]", b'{"card":"\xff"}'])
def test_a_damaged_memory_admits_nobody_and_is_kept_until_setup(door, command, damage):
    door.install("ada")
    memory = door.config.door.state_dir / "serials.json"
    memory.write_bytes(damage)
    for use in (lambda: admitted(door), lambda: door.install("bob"), lambda: receipt(door)):
        with pytest.raises(StoredFileError, match=r"serials.json is damaged.*setup KEY"):
            use()
    assert memory.read_bytes() == damage
    assert "It is kept as" in command(
        "setup", door.config.door.key_file, "--from", door.config_file
    )
    assert admitted(door) == ["ada"]


def test_the_sd_cards_name_keeps_its_stored_spelling(door):
    door.config.door.state_dir.mkdir()
    (door.config.door.state_dir / "serials.json").write_text('{"version":1,"card":"ab","sealed":7}')
    assert (recall(door.config).sd_card, receipt(door).stamp.number) == ("ab", 8)


def test_a_read_error_does_not_cost_the_broker_that_is_known_to_work(door):
    working, wrong = (Broker(host, 8883, tls=True) for host in ("working", "wrong"))
    BrokerChoice(door.config, door.key.key_id).follow(working)
    with unreadable(door.config.door.state_dir / "link.json"):
        choice = BrokerChoice(door.config, door.key.key_id)
        choice.follow(wrong)
    assert choice.wanted() == {working, wrong}


def test_an_empty_confirmation_leaves_the_clock_untrusted(door, jump_clock):
    confirm_clock(door.config)
    (door.config.run_dir / "clock.json").write_bytes(b"")
    trust = judge_clock(door.config)
    assert not trust.trusted
    assert "clock.json is damaged" in trust.reason


def test_a_damaged_last_good_config_is_named_beside_the_broken_one(door):
    keep_as_last_good(door.config_file, "[lock")
    door.config_file.write_text("slip")
    with pytest.raises(EdgeIrisError, match=r"(?s)not valid TOML.*last-good is damaged"):
        config_or_last_good(door.config_file)


def test_a_flag_that_the_sd_card_refuses_goes_to_the_run_folder(door, monkeypatch):
    door.configure(door={"run_dir": "ram"})
    flag, touch = Flag(door.config, "flag"), Path.touch

    def read_only(path):
        if path.parent == door.config.door.state_dir:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        touch(path)

    monkeypatch.setattr(Path, "touch", read_only)
    assert (flag.read(), flag.set("note"), flag.read()) == (None, False, "note")
    with unreadable(door.config.run_dir / "flag"):
        assert flag.read() == ""
    flag.clear()
    assert flag.read() is None


def test_the_link_starts_on_a_read_only_sd_card_and_still_refuses_a_second(door, monkeypatch):
    def read_only(path):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    with sole_link(door.config):
        monkeypatch.setattr(Path, "touch", read_only)
    with sole_link(door.config), pytest.raises(EdgeIrisError, match="already running"):
        sole_link(door.config).__enter__()


def test_a_bundle_that_cannot_be_stored_shuts_the_door_until_it_is(door):
    before = door.export("ada", "bob")
    install_bundle(before, door.config)
    revocation = door.export("ada", terms=Terms(lockdown=True))
    with full(), pytest.raises(NotStored, match="admits nobody"):
        install_bundle(revocation, door.config)
    shutil.rmtree(door.config.run_dir, ignore_errors=True)  # As a reboot would.
    with pytest.raises(EdgeIrisError, match="could not store bundle 2"):
        admitted(door)
    with pytest.raises(EdgeIrisError, match="older"):
        install_bundle(before, door.config)
    assert read_lockdown(door.config, signed_header(door.config)).from_site
    told = receipt(door)
    assert (told.serial, told.stamp.lowest_serial, told.software) == (None, 2, __version__)
    assert "could not store" in told.unusable
    door.install("ada")
    assert admitted(door) == ["ada"]
    assert not read_lockdown(door.config, signed_header(door.config))


def test_a_full_sd_card_does_not_shut_the_door_for_the_same_bundle_or_a_forged_one(door):
    same, forged = door.export("ada"), door.export("bob")
    install_bundle(same, door.config)
    forged.write_bytes(forged.read_bytes()[:-1] + b"?!")
    with full():
        assert not install_bundle(same, door.config).changed
        with pytest.raises(EdgeIrisError, match="altered"):
            install_bundle(forged, door.config)
    assert admitted(door) == ["ada"]


def test_a_door_with_a_damaged_bundle_reports_that_it_holds_none(door):
    door.install("ada")
    assert receipt(door).serial == 1
    door.config.bundle_file.write_bytes(door.config.bundle_file.read_bytes()[:-1])
    assert (receipt(door).serial, "cut short" in receipt(door).unusable) == (None, True)
