"""What Home Assistant's broker is told, and what it can make a real daemon do."""

import json
import time

import pytest

from edge_iris.door.config_file import load_config
from edge_iris.door.events import Event
from edge_iris.door.exchange.link import home_assistant
from edge_iris.door.exchange.link.discovery import entry_message
from edge_iris.door.hardware.pins import Input
from edge_iris.door.policy.relay import SWING_SECONDS
from edge_iris.protocol.link.mqtt import BrokerError, Connection
from edge_iris.protocol.terms import Broker, HomeAssistant
from edge_iris.site.doors.broker import link_site, parse_broker
from edge_iris.site.link.home_assistant import set_home_assistant
from edge_iris.site.link.mosquitto import write_broker
from tests.door.running import wait_until
from tests.link.rig import HOST, LinkInThread, Meddler, Network, free_port


class Home:
    """Listens as Home Assistant would, and keeps the last message of each topic."""

    def __init__(self, broker):
        self.last, self.heard = {}, []
        self.connection = Connection(broker, self._hear, lambda _: None)
        self.connection.subscribe("#")
        wait_until(lambda: self.connection.connected, lambda: self.connection.problem)

    def _hear(self, _, message):
        self.heard.append((message.topic, message.payload))
        self.last = self.last | {message.topic: message.payload}

    def entity(self, name):
        found = [text for topic, text in self.last.items() if topic.endswith(f"/{name}/config")]
        return json.loads(found[0]) if found and found[0] else None

    def availability(self):
        return (entry := self.entity("entry")) and self.last.get(entry["availability_topic"])

    def state(self):
        return json.loads(self.last[self.entity("fault")["state_topic"]])

    def entries(self):
        return [json.loads(text) for topic, text in self.heard if topic.endswith("/home/entry")]

    def send(self, command, **options):
        topic = self.entity("entry")["state_topic"].replace("/entry", "/command")
        self.connection.publish(topic, command, confirm=True, **options)

    def close(self):
        self.connection.close()


def own_login(broker):
    read = lambda name: broker.config.with_name(name).read_text()  # noqa: E731
    identity = read("home-assistant.crt") + read("home-assistant.key")
    return Broker(HOST, broker.port, True, read("ca.crt"), identity)


def turn_on(run, home, options=""):
    assert "Confirmed by: front." in run(f"home-assistant site --on {options}").out
    wait_until(lambda: home.availability() == b"online")
    wait_until(lambda: bool(home.entity("lock")) == ("--unlocking" in options))


def in_clear(meddler):
    return sorted(topic for topic in meddler.retained() if "home" in topic)


def reasons(daemon):
    return [event["reason"] for event in daemon.events.of("unlocked")]


def settle(home):
    """Returns when the door has had its turn at all that was sent to it."""
    echoes = lambda: sum(topic.endswith("/echo") for topic, _ in home.heard)  # noqa: E731
    before = echoes()
    wait_until(lambda: echoes() >= before + 2)


def test_it_is_off_until_asked_for_and_leaves_nothing_when_turned_off(
    site, open_broker, daemon, front, started, run
):
    home, meddler = started(Home(site.settings.link.broker)), started(Meddler(open_broker.port))
    started(LinkInThread(front)).wait_for_broker()
    daemon.press_exit()
    run("sync site --wait 60")
    assert run("home-assistant site").out == "Home Assistant is off.\n"
    assert not [topic for topic in home.last if "home" in topic]

    turn_on(run, home)
    assert home.entity("contact")["device"]["name"] == "front"
    home.send(b"UNLOCK")
    time.sleep(SWING_SECONDS)  # A door that opens just after a relock was not forced.
    daemon.pins.inputs[Input.DOOR_CONTACT] = True
    wait_until(lambda: home.state()["forced_open"] == "ON")
    assert (home.state()["contact"], home.state()["tamper"]) == ("ON", "OFF")
    daemon.press_exit()
    assert wait_until(home.entries) == [{"event_type": "unlocked", "reason": "exit button"}]
    assert reasons(daemon) == ["exit button"] * 2

    run("home-assistant site --off")
    wait_until(lambda: not in_clear(meddler))


def test_the_site_clears_what_a_door_that_has_gone_has_left(
    site, open_broker, daemon, front, started, run
):
    home, meddler = started(Home(site.settings.link.broker)), started(Meddler(open_broker.port))
    for ending in ("home-assistant site --off", "door replace-key site front --out new.key"):
        link = started(LinkInThread(front)).wait_for_broker()
        turn_on(run, home)
        link.close()
        wait_until(lambda: home.availability() == b"offline")
        assert in_clear(meddler)
        run(ending)
        assert in_clear(meddler) == []


def test_availability_follows_the_daemon_and_outlasts_the_broker(
    site, open_broker, daemon, front, started, run
):
    home = started(Home(site.settings.link.broker))
    started(LinkInThread(front)).wait_for_broker()
    turn_on(run, home)
    late_will = home.entity("entry")["availability_topic"], b"offline"
    home.connection.publish(*late_will, retain=True, confirm=True)
    wait_until(lambda: late_will in home.heard and home.availability() == b"online")

    open_broker.close()
    home.last = {}
    open_broker.start()
    wait_until(lambda: home.availability() == b"online" and home.entity("fault"))
    daemon.close()
    wait_until(lambda: home.availability() == b"offline")


def test_it_unlocks_only_when_allowed_live_and_out_of_lockdown(
    site, broker, daemon, front, started, run
):
    home, link = started(Home(own_login(broker))), started(LinkInThread(front)).wait_for_broker()
    turn_on(run, home, "--unlocking")
    home.send(b"UNLOCK", retain=True)
    home.send(b"OPEN SESAME")
    settle(home)
    link.close()
    home.send(b"UNLOCK")
    started(LinkInThread(front))
    settle(home)
    assert reasons(daemon) == []

    home.send(b"UNLOCK")
    daemon.events.next("unlocked", "administrator through Home Assistant")
    run("lockdown site")
    daemon.events.next("lockdown")
    settle(home)
    home.send(b"UNLOCK")
    daemon.events.next("denied", "lockdown: administrator through Home Assistant")
    run("lockdown site --off")

    turn_on(run, home)
    daemon.events.next("lockdown lifted")
    home.send(b"UNLOCK")
    daemon.press_exit()
    wait_until(lambda: home.entries()[-1]["reason"] == "exit button")
    assert reasons(daemon) == ["administrator through Home Assistant", "exit button"]


def test_a_command_that_the_network_held_up_is_dropped(
    site, broker, daemon, front, started, run, monkeypatch
):
    network = started(Network(broker.port))
    link_site(site, parse_broker(f"mqtts://{HOST}:{network.port}"))
    front.update(site)
    monkeypatch.setattr(home_assistant, "COMMAND_SECONDS", 1.5)
    home, link = started(Home(own_login(broker))), started(LinkInThread(front)).wait_for_broker()
    turn_on(run, home, "--unlocking")
    network.after(1, "down", lambda: (home.send(b"UNLOCK"), time.sleep(2)))
    wait_until(lambda: any("held up" in line for line in link.said), lambda: link.said)
    assert reasons(daemon) == []


def test_its_login_reaches_nothing_else(site, broker, daemon, front, started, run):
    home = started(Home(own_login(broker)))
    started(LinkInThread(front)).wait_for_broker()
    turn_on(run, home)
    assert [t for t in home.last if not (t.startswith("homeassistant/") or "/home/" in t)] == []
    root = f"edge-iris/{site.door_key('front').key_id.hex()}"
    for topic in ("to-site", "to-door/question", "to-door/offer/a-1", "home/state", "home/echo"):
        wait_until(lambda: home.connection.connected and not home.connection.problem)
        made = home.connection.made
        with pytest.raises(BrokerError, match="Not authorized"):
            home.connection.publish(f"{root}/{topic}", b"", confirm=True)
        wait_until(lambda made=made: home.connection.made > made)
    assert broker.config.with_name("home-assistant.key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("kind", "reason", "without_names"),
    [
        ("unlocked", "recognised", "recognised"),
        ("unlocked", "administrator ann, over the link", "administrator"),
        ("denied", "lockdown: administrator ann", "lockdown: administrator"),
    ],
)
def test_names_are_left_out_unless_asked_for(kind, reason, without_names):
    event = Event(kind, 0.0, '{{ "Bo" }}', reason, "bo.png", 0.0, True, 7)
    said = [json.loads(entry_message(event, HomeAssistant(names))) for names in (False, True)]
    assert said == [
        {"event_type": kind, "reason": without_names},
        {"event_type": kind, "reason": reason, "person": '{{ "Bo" }}'},
    ]


def test_another_broker_is_not_told_what_one_was(site, open_broker, run):
    said = run("home-assistant site --on --names --unlocking").err
    assert "and who it was" in said
    assert "can open the doors" in said
    assert "anyone who reaches it" in said
    link_site(site, parse_broker(f"mqtt://{HOST}:{open_broker.port}", "door", "secret"))
    assert "with names and with unlocking" in run("home-assistant site").out
    link_site(site, parse_broker(f"mqtt://localhost:{open_broker.port}"))
    assert site.settings.link.home_assistant is None


def test_only_the_sites_own_broker_keeps_it_at_a_new_address(site, broker, run):
    run("home-assistant site --on --unlocking")
    write_broker(site, "localhost", broker.port, broker.config.parent)
    assert site.settings.link.home_assistant
    link_site(site, parse_broker(f"mqtts://{HOST}:{free_port()}"))
    assert site.settings.link.home_assistant is None


def test_doors_that_have_not_heard_that_it_is_off_are_named(site, open_broker, front, run):
    open_broker.close()
    for leave in (f"link site mqtt://{HOST}:{free_port()}", "link site --off"):
        set_home_assistant(site, HomeAssistant(unlocking=True))
        assert "the broker before can open, and sees the events of: front" in run(leave).out


def test_what_cannot_be_done_is_explained(run):
    assert "no link" in run("home-assistant site --on", fails=True).err
    assert "with --on" in run("home-assistant site --unlocking", fails=True).err


def test_a_door_without_a_name_in_its_config_is_announced_again_when_home_assistant_starts(
    open_broker, front, daemon, started, run
):
    front.config_file.write_text(front.config_file.read_text().replace('name = "front"', ""))
    front.config = load_config(front.config_file)
    assert front.config.door.name is None
    started(LinkInThread(front)).wait_for_broker()
    home = started(Home(Broker(HOST, open_broker.port, False)))
    turn_on(run, home)
    home.last = {}
    home.connection.publish("homeassistant/status", b"online", confirm=True)
    assert wait_until(lambda: home.entity("entry"))["device"]["name"] == "front"
