"""The open desk on a real broker. What a door admits is judged by the bundle that it holds."""

# ruff: noqa: F811  (fixtures from another folder)

import re
import threading

import pytest

from edge_iris.door.exchange.installed import signed_header
from edge_iris.door.exchange.link.fetching import Fetcher
from edge_iris.door.exchange.outgoing import waiting_captures
from edge_iris.door.hardware.pins import Input
from edge_iris.protocol.stick import save_capture
from edge_iris.site.link import delivery, syncer, words
from edge_iris.site.people import editing
from tests.desk.conftest import app, cheap_passphrases, clerk, clock, desk  # noqa: F401
from tests.door.running import wait_until
from tests.link.rig import LinkInThread
from tests.site.doors.doorside import standing
from tests.site.samples import PASSPHRASE, capture, enrol

UP_TO_DATE = "up to date", set(), None
LIVE = {"X-Requested-With": "live"}


@pytest.fixture(autouse=True)
def quick_syncs(monkeypatch):
    monkeypatch.setattr(syncer, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(syncer, "_QUIET_SECONDS", 0.1)
    monkeypatch.setattr(syncer, "_FORM_SECONDS", 60)


def shown(clerk, url, text):
    return wait_until(lambda: text in (page := clerk.open(url)) and page, lambda: clerk.open(url))


def test_a_loss_goes_at_once_and_the_rest_by_itself_until_the_desk_locks(
    site, broker, front, started, clerk
):
    started(LinkInThread(front)).wait_for_broker()
    shown(clerk, "/doors", "Online Daemon not running")
    said = clerk.send("/people/2/revoke")
    assert front.admits() == {"ada"}
    assert "Confirmed by: front." in said
    assert "may still admit" not in said

    assert "Export a new bundle" not in clerk.send("/people/2/reinstate")
    wait_until(lambda: front.admits() == {"ada", "bob"} and standing(site) == UP_TO_DATE)
    editing.suspend(site, "ada")  # By another program.
    wait_until(lambda: front.admits() == {"bob"} and standing(site) == UP_TO_DATE)

    clerk.send("/lock")
    assert not [each for each in threading.enumerate() if each.name == "syncer"]
    editing.resume(site, "ada")
    clerk.send("/unlock", passphrase=PASSPHRASE)
    wait_until(lambda: front.admits() == {"ada", "bob"})


def test_slow_sending_holds_up_no_form_and_losses_share_a_bundle(
    site, broker, front, started, clerk, monkeypatch
):
    started(LinkInThread(front)).wait_for_broker()
    shown(clerk, "/doors", "Online")
    wait_until(lambda: standing(site) == UP_TO_DATE)
    may_export, exports, export = threading.Event(), [], delivery.export_bundle

    def slow_export(*arguments):
        may_export.wait(60)
        exports.append(export(*arguments))
        return exports[-1]

    monkeypatch.setattr(delivery, "export_bundle", slow_export)
    monkeypatch.setattr(syncer, "_FORM_SECONDS", 0.1)
    for number in (1, 2):
        said = clerk.send(f"/people/{number}/revoke")
        assert "Still on its way to: front." in said
        assert "may still admit them: front" in said
    assert front.admits() == {"ada", "bob"}
    may_export.set()
    wait_until(lambda: standing(site) == UP_TO_DATE)
    assert (front.admits(), len(exports)) == (set(), 1)


def test_a_run_of_losses_does_not_keep_a_slow_door_starting_again(
    site, broker, front, started, clerk, monkeypatch
):
    enrol(site, cy=3, di=4)
    started(LinkInThread(front)).wait_for_broker()
    wait_until(lambda: standing(site) == UP_TO_DATE and "di" in front.admits())
    may_fetch, fetch_part = threading.Event(), Fetcher._part
    monkeypatch.setattr(Fetcher, "_part", lambda *a: may_fetch.wait(60) and fetch_part(*a))
    monkeypatch.setattr(syncer, "_FORM_SECONDS", 0.1)

    def revoke(number):
        """Returns whether that has made a new bundle."""
        before, sender = (
            site.door("front").serial,
            clerk.client.application.extensions["desk"]._opened.syncer,
        )
        assert "Still on its way to: front." in clerk.send(f"/people/{number}/revoke")
        wait_until(lambda: sender._served == sender._asked)
        return site.door("front").serial > before

    assert [revoke(number) for number in (1, 2, 3)] == [True, True, False]
    may_fetch.set()
    wait_until(lambda: front.admits() == {"di"} and standing(site) == UP_TO_DATE)


def test_with_the_broker_down_it_saves_says_so_and_sends_later(site, broker, front, started, clerk):
    started(LinkInThread(front)).wait_for_broker()
    shown(clerk, "/doors", "Online")
    broker.close()
    shown(clerk, "/people", "Changes do not reach the doors")
    said = clerk.send("/people/2/revoke")
    assert "saved, but was not sent" in said
    assert "may still admit them: front" in said
    assert re.search("Last seen .* Not connected", clerk.open("/doors"))
    broker.start()
    wait_until(lambda: front.admits() == {"ada"} and standing(site) == UP_TO_DATE)
    assert "do not reach" not in shown(clerk, "/doors", "Connected")


def test_a_door_that_is_away_is_named_and_gets_it_when_it_is_back(broker, front, started, clerk):
    assert "Never seen" in clerk.open("/doors")
    said = clerk.send("/people/2/suspend")
    assert "may still admit them: front" in said
    assert "Not confirmed by: front." in said
    started(LinkInThread(front))
    wait_until(lambda: "may still admit" not in clerk.open("/"))
    assert front.admits() == {"ada"}


def test_it_shows_and_unlocks_a_door_but_not_in_lockdown(broker, daemon, front, started, clerk):
    started(LinkInThread(front))
    assert "No camera is connected" in shown(clerk, "/doors/front", "Locked Closed Fault: camera")
    assert 'Unlocked "front"' in clerk.send("/doors/front/unlock")
    daemon.events.next("unlocked", "at the desk")
    shown(clerk, "/log", "at the desk")
    clerk.send("/captures", door="front", person="cy")
    assert "No camera is connected" in shown(clerk, "/enrol", "The capture failed")

    assert "Confirmed by: front." in clerk.send("/closures/lockdown")
    assert "in lockdown" in clerk.refused("/doors/front/unlock")
    shown(clerk, "/doors", "Locked Closed In lockdown")
    daemon.pins.inputs[Input.TAMPER] = True
    shown(clerk, "/roster", "Alarm at front: tamper.")
    assert "Alarm at front: tamper." in clerk.open("/alerts")


def test_a_capture_arrives_and_is_enrolled_or_discarded(site, broker, front, started, clerk):
    for name, eye in (("cy", 3), ("di", 4)):
        save_capture(front.config.captures_dir, site.door_key("front"), capture(name, left=eye))
    started(LinkInThread(front))
    wait_until(lambda: len(re.findall("Discard (cy|di)", clerk.open("/enrol"))) == 2)
    forms = re.findall(r'<bdi>(\w+)</bdi>.*?action="(/captures/\w+)/', clerk.html, re.DOTALL)
    cy, di = (url for _, url in sorted(forms))
    assert "Discard di" not in clerk.send(f"{di}/discard")
    assert 'cy gains "front"' in clerk.send(f"{cy}/enrol")
    assert "Ready to enrol" not in clerk.open("/enrol")
    assert "already" in clerk.refused(f"{di}/enrol")
    wait_until(lambda: "cy" in front.admits() and not waiting_captures(front.config))


def test_syncing_outdates_no_form_but_a_new_lockdown_does(site, broker, front, started, clerk):
    clerk.send("/closures/lockdown")
    clerk.open("/closures")
    lift = clerk.action("/closures/lift")
    started(LinkInThread(front))
    wait_until(lambda: standing(site) == UP_TO_DATE)
    assert "Nothing was saved" not in clerk.send(lift)
    wait_until(lambda: not signed_header(front.config).lockdown)
    clerk.send("/closures/lockdown")
    assert "Nothing was saved" in clerk.send(lift)


def test_it_goes_on_after_a_new_passphrase_and_waits_after_a_restore(broker, front, started, clerk):
    started(LinkInThread(front))
    clerk.send("/site/backup", file="backup")
    new = "another long passphrase"
    clerk.send("/site/passphrase", old=PASSPHRASE, new=new, again=new)
    assert "Confirmed by: front." in clerk.send("/people/2/revoke")

    clerk.send("/site/restore", file="backup", folder="beside", passphrase=PASSPHRASE)
    assert "exports nothing until" in shown(clerk, "/people", "Changes do not reach the doors")
    assert front.admits() == {"ada"}


def test_a_page_that_updates_itself_takes_no_notice_and_is_no_activity(broker, front, clerk, clock):
    clerk.post("/people/1/consent", day="today")
    assert "no effect" not in clerk.client.get("/doors", headers=LIVE).text
    assert "no effect" in clerk.open("/doors")
    for _ in range(3):
        clock.now += 199
        assert clerk.client.get("/doors", headers=LIVE).status_code == 200
    clock.now += 4
    assert not clerk.client.get("/pulse").json["unlocked"]


def test_a_certificate_near_its_end_is_shown(broker, front, clerk, monkeypatch):
    assert "near its end" not in shown(clerk, "/doors", "Connected")
    monkeypatch.setattr(words, "_WARNING_SECONDS", 10**12)
    assert "The broker's certificate is valid only until 9999-12-31" in clerk.open("/")
