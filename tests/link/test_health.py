"""What `status` says of real doors on a real broker."""

import shutil
from contextlib import closing
from types import SimpleNamespace

from edge_iris.door.exchange import outgoing
from edge_iris.door.hardware.pins import Input
from edge_iris.errors import EdgeIrisError
from edge_iris.site.link import line
from tests.door.running import wait_until
from tests.link.rig import LinkInThread


def needs(run):
    return {(each["kind"], each["door"], each["detail"]) for each in run("status site --json").json}


def test_faults_and_alarms_are_listed_and_outlast_the_doors_silence(broker, front, daemon, run):
    with closing(LinkInThread(front)):
        run("sync site --wait 60")
        wait_until(lambda: ("fault", "front", "camera") in needs(run), lambda: needs(run))
        daemon.pins.inputs[Input.DOOR_CONTACT] = True
        wait_until(lambda: ("alarm", "front", "forced open") in needs(run), lambda: needs(run))
    found = run("status site --json --check", fails=True).json
    assert [each["kind"] for each in found][:2] == ["alarm", "silent"]
    assert all(each["since"] for each in found)


def test_a_loss_is_listed_from_its_change_until_its_receipt(broker, front, started, run):
    assert "Nothing needs a person" in run("status site --check").out  # It may go by stick.
    run("holiday add site 2091-06-04")
    [first] = run("status site --json --check", fails=True).json
    run("revoke site bob")
    [second] = run("status site --json").json
    assert (second["kind"], second["since"]) == ("loss unconfirmed", first["since"])
    assert "bob (revoked)" in second["text"]
    started(LinkInThread(front))
    run("sync site --wait 60")
    assert needs(run) == {("fault", "front", "daemon")}
    broker.close()
    assert needs(run) >= {("broker", None, None), ("silent", "front", None)}


def test_a_door_with_a_damaged_bundle_is_sent_it_again(broker, front, started, run):
    with closing(LinkInThread(front)):
        run("sync site --wait 60")
    broker.forget()
    front.config.bundle_file.write_bytes(b"rot")
    started(LinkInThread(front)).wait_for_broker()
    assert ("no usable bundle", "front", None) in needs(run)
    run("sync site")
    assert front.admits() == {"ada", "bob"}


def test_sync_fails_if_it_cannot_store_what_a_door_sends(broker, front, started, run, monkeypatch):
    def full(*_, **__):
        raise EdgeIrisError("The disk is full.")

    started(LinkInThread(front))
    run("sync site --wait 60")
    monkeypatch.setattr(line, "collect", full)
    assert "The disk is full" in run("sync site", fails=True).err


def test_a_gain_that_needs_an_untrusted_clock_says_so(broker, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    run("disallow site bob front")
    assert "will refuse" in run("allow site bob front --hours Mon-Fri").out
    assert "will refuse" not in run("allow site bob front --always").out


def test_an_old_image_of_the_sd_card_is_noticed_whatever_the_clocks_say(
    broker, front, started, run, tmp_path, monkeypatch
):
    state = front.config.door.state_dir
    image = shutil.copytree(state, tmp_path / "image")
    with closing(LinkInThread(front).wait_for_broker()):
        run("sync site --wait 60")
        run("revoke site bob")
        run("sync site --wait 60")
    broker.forget()
    shutil.rmtree(state)
    shutil.copytree(image, state)
    assert front.admits() == {"ada", "bob"}
    monkeypatch.setattr(outgoing, "time", SimpleNamespace(time=lambda: 60.0))
    started(LinkInThread(front)).wait_for_broker()
    assert ("loss unconfirmed", "front", None) in needs(run)
    run("sync site --wait 60")
    assert front.admits() == {"ada"}
