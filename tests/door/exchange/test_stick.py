import errno
import shutil
import time

import pytest
from typer.testing import CliRunner

from edge_iris.door import audit
from edge_iris.door.cli.main import app
from edge_iris.door.cues import Cue
from edge_iris.door.events import Event
from edge_iris.door.exchange.installed import installed_header
from edge_iris.door.ipc.requests import Reply
from edge_iris.door.ipc.socket import RequestServer
from edge_iris.protocol import stick as layout
from edge_iris.protocol.keys import SiteKeys
from edge_iris.protocol.messages import Capture, Log, LogEntry
from edge_iris.protocol.sealing import capture_id, unseal


@pytest.fixture
def stick(tmp_path):
    (tmp_path / "stick").mkdir()
    return tmp_path / "stick"


@pytest.fixture
def signals(door):
    """What the daemon is asked to show and to log."""
    heard = []

    def answer(call):
        heard.append(call.request)
        call.answers.put(Reply())

    server = RequestServer(door.config, answer, lambda fault: None)
    yield heard
    server.close()


def plug(door, stick, *options):
    arguments = ["courier", str(stick), "--config", str(door.config_file), *options]
    return CliRunner().invoke(app, arguments)


def opened(door, path):
    return unseal(path.read_bytes(), path.name, door.site, [door.key])[1]


def receipt(door, stick):
    return opened(door, stick / "edge-iris/front/receipt.sealed")


def log_entries(door, *people):
    events = [Event("unlocked", 0.0, name, None, None, time.time(), True) for name in people]
    audit.append(door.config.log_file, events, 100)


def test_the_bundle_goes_in_and_sealed_files_come_out(door, stick, signals):
    shutil.copy(door.export("ada"), stick / "FRONT.BUNDLE")
    log_entries(door, "Ada Lovelace")
    capture = Capture("Grace Hopper", 1.0, ())
    layout.save_capture(door.config.captures_dir, door.key, capture)
    assert plug(door, stick).exit_code == 0

    assert installed_header(door.config).serial == receipt(door, stick).serial == 1
    folder = stick / "edge-iris/front"
    assert opened(door, folder / "config.sealed").text == door.config_file.read_text()
    (log,) = folder.glob("log-*.sealed")
    assert [e.person for e in opened(door, log).entries] == ["Ada Lovelace"]
    assert [opened(door, path) for path in layout.find_captures(stick)] == [capture]
    written = b"".join(path.read_bytes() for path in folder.rglob("*.*"))
    assert not [word for word in (b"Lovelace", b"Hopper", b"simulated") if word in written]
    assert (signals[0].cue, signals[-1].cue) == (Cue.WORKING, Cue.DONE)
    assert (signals[-1].event, signals[-1].reason[:22]) == ("courier", "Installed FRONT.BUNDLE")


def test_the_newest_of_this_doors_bundles_wins_among_other_doors_and_sites(door, stick):
    other = SiteKeys.generate()
    shutil.copy(door.export(), stick / "z old.bundle")
    shutil.copy(door.export(), stick / "m.bundle")
    shutil.copy(door.export(key=door.site.door_key("back")), stick / "back.bundle")
    shutil.copy(door.export(site=other, key=other.door_key("front")), stick / "a.bundle")
    (stick / "._m.bundle").write_bytes(b"left by macOS")
    for _ in range(2):
        assert plug(door, stick).exit_code == 0
        assert (receipt(door, stick).serial, receipt(door, stick).problem) == (2, "")


@pytest.mark.parametrize("reason", ["older", "cut short", "another door", "another pipeline"])
def test_a_refused_bundle_shows_on_the_light_and_in_the_receipt(door, stick, signals, reason):
    door.install(serial=50)
    data = {
        "older": lambda: door.export().read_bytes(),
        "cut short": lambda: door.export(serial=51).read_bytes()[:-1],
        "another door": lambda: door.export(key=door.site.door_key("back")).read_bytes(),
        "another pipeline": lambda: door.export(serial=51, pipeline_version=-1).read_bytes(),
    }[reason]()
    (stick / "front.bundle").write_bytes(data)
    assert reason in str(plug(door, stick).exception)
    assert signals[-1].cue is Cue.FAILED
    assert reason in receipt(door, stick).problem
    assert installed_header(door.config).serial == receipt(door, stick).serial == 50


def test_the_receipt_does_not_vouch_for_a_damaged_bundle(door, stick):
    door.install()
    door.config.bundle_file.write_bytes(door.config.bundle_file.read_bytes()[:-1])
    plug(door, stick)
    assert receipt(door, stick).serial is None


def test_a_capture_stays_until_a_bundle_says_that_the_site_has_dealt_with_it(door, stick):
    done, waiting = (
        layout.save_capture(door.config.captures_dir, door.key, Capture(name, 1.0, ()))
        for name in ("ada", "bob")
    )
    for _ in range(2):
        shutil.copy(door.export(), stick / "front.bundle")
        plug(door, stick)
        assert done.exists()
    dealt_with = frozenset([capture_id(done.read_bytes())])
    shutil.copy(door.export(dealt_with=dealt_with), stick / "front.bundle")
    plug(door, stick)
    for place in (door.config.captures_dir, stick):
        assert [path.name for path in layout.find_captures(place)] == [waiting.name]


def test_a_bundle_for_a_replaced_key_is_a_problem_only_if_it_is_the_newest(door, stick):
    shutil.copy(door.export(key=door.site.door_key("front")), stick / "before.bundle")
    shutil.copy(door.export(), stick / "front.bundle")
    assert plug(door, stick).exit_code == 0
    shutil.copy(door.export(key=door.site.door_key("front")), stick / "after.bundle")
    assert "after.bundle was made for another key" in str(plug(door, stick).exception)


def test_a_log_that_lost_entries_does_not_replace_the_copy_that_has_them():
    whole = Log(tuple(LogEntry(number, 0.0, "denied") for number in (1, 2, 3)))
    thinned = Log((whole.entries[0], whole.entries[2]))
    assert layout.log_stem(Log(whole.entries[:2])) == layout.log_stem(whole)
    assert layout.log_stem(thinned) != layout.log_stem(whole)


def test_a_damaged_log_does_not_erase_the_copy_on_the_stick(door, stick):
    for name in ("ada", "bob"):
        log_entries(door, name)
        plug(door, stick)
    door.config.log_file.write_bytes(b"rubbish" * 999)
    assert "is damaged" in str(plug(door, stick).exception)
    logs = [opened(door, path) for path in stick.rglob("log*")]
    assert sorted(len(log.entries) for log in logs) == [0, 2]


def test_a_new_sd_cards_longer_log_does_not_erase_the_old_sd_cards(door, stick):
    log_entries(door, "ada")
    plug(door, stick)
    door.config.log_file.unlink()
    for name in ("bob", "chloe"):
        log_entries(door, name)
    plug(door, stick)
    logs = [opened(door, path) for path in stick.rglob("log*")]
    assert sorted(len(log.entries) for log in logs) == [1, 2]


def test_a_full_stick_still_delivers_its_bundle(door, stick, signals, monkeypatch):
    def full(path, data, mode):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr(layout, "write_atomically", full)
    shutil.copy(door.export(), stick)
    assert "No space left" in str(plug(door, stick).exception)
    assert installed_header(door.config).serial == 1
    assert signals[-1].cue is Cue.FAILED


def test_a_stick_that_did_not_mount_is_a_failure(door, stick, signals):
    assert "FAT32 or exFAT" in str(plug(door, stick, "--mounted").exception)
    assert signals[-1].cue is Cue.FAILED
    assert not list(stick.iterdir())


def test_the_courier_can_be_turned_off(door, stick):
    door.configure(courier={"enabled": False})
    shutil.copy(door.export(), stick)
    assert plug(door, stick).exit_code == 0
    assert not door.config.bundle_file.exists()
    assert len(list(stick.iterdir())) == 1
