"""A broker that reads, keeps, alters and repeats what it carries gains nothing by it."""

import os
import random
import socket
import threading
import time
from contextlib import closing, suppress

import pytest

from edge_iris.door.exchange.link import fetching, obeying
from edge_iris.protocol.keys import SiteKeys
from edge_iris.protocol.link.dialogue import LogMark, Order, Query
from edge_iris.protocol.link.envelope import Envelope, Topics
from edge_iris.protocol.link.mqtt import MAX_PACKET_BYTES, Connection
from edge_iris.protocol.stick import save_capture
from edge_iris.protocol.terms import Broker
from edge_iris.site.doors.pairing import pair
from edge_iris.site.link.delivery import deliver
from edge_iris.site.link.session import SiteLink
from edge_iris.site.people.editing import rename, revoke
from tests.door.running import wait_until
from tests.link.rig import HOST, LinkInThread, Meddler
from tests.site.doors.doorside import standing
from tests.site.samples import capture


@pytest.fixture
def meddler(open_broker, started):
    return started(Meddler(open_broker.port))


@pytest.fixture
def unlocks(monkeypatch):
    """What the link asks of the daemon."""
    asked = []
    monkeypatch.setattr(obeying, "ask_daemon", lambda _, request: asked.append(request))
    return asked


def test_nothing_is_readable(site, meddler, front, started, run, unlocks):
    rename(site, "ada", "Ada Lovelace")
    front.log("unlocked", "alarm")
    key = site.door_key("front")
    save_capture(front.config.captures_dir, key, capture("Cy Young", left=3))
    started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    run("unlock site front")
    seen = b"".join(got.topic.encode() + got.payload for got in list(meddler.heard))
    assert len(seen) > 100_000
    words = b"front", b"Lovelace", b"Young", b"unlocked", b"alarm", b"EIBUNDLE", b"EISEALED"
    assert [word for word in (*words, key.site_signing, key.site_sealing) if word in seen] == []


def test_a_recording_undoes_no_revocation_and_opens_no_door(
    site, meddler, front, started, run, unlocks
):
    with closing(LinkInThread(front)) as link:
        link.wait_for_broker()
        run("suspend site ada")
        run("unlock site front")
        recording = [got for got in meddler.heard if got.payload]
        run("revoke site bob")
        for got in recording * 2:
            meddler.send(got.topic, got.payload)
        run("sync site --wait 60")
    random.Random(1).shuffle(recording)
    for got in recording:
        meddler.send(got.topic, got.payload, retain=True)
    started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    assert (front.admits(), len(unlocks)) == (set(), 1)


def test_a_recording_does_not_pass_for_the_door(site, meddler, front, started, run):
    with closing(LinkInThread(front)):
        run("sync site --wait 60")
    answers = [got for got in meddler.heard if got.topic.endswith("to-site")]
    revoke(site, "bob")
    with SiteLink(site) as session:
        seen = session.presence("front").last_seen
        deliver(session, wait=0)
        for got in answers * 3:
            meddler.send(got.topic, got.payload, retain=True)
        assert deliver(session, wait=1).waiting == ["front"]
        presence = session.presence("front")
    assert (presence.online, presence.last_seen) == (False, seen)
    assert standing(site)[1] == {"bob"}


def test_an_order_needs_the_sites_signature_and_a_young_challenge_of_this_door(
    site, front, unlocks, monkeypatch
):
    orders, key = obeying.Orders(front.config, lambda: None), site.door_key("front")
    keys, back = site.settings.keys, pair(site, "back").key

    def outcome(order):
        orders.take(order, key)
        return wait_until(lambda: (now := orders.progress[order.challenge]).done and now).failure

    def order():
        return Order(orders.challenge(), "me", None)

    assert "signed" in outcome(order().signed(SiteKeys.generate(), key))
    assert "signed" in outcome(order().signed(keys, back))
    for_capture = Order(orders.challenge(), "me", "cy").signed(keys, key)
    assert "signed" in outcome(Order(for_capture.challenge, "me", None, for_capture.signature))
    assert "too late" in outcome(Order(os.urandom(16), "me", None).signed(keys, key))
    held_back, later = order().signed(keys, key), time.monotonic
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: later() + 5.1)
        assert "too late" in outcome(held_back)
    assert unlocks == []

    assert outcome(good := order().signed(keys, key)) == ""
    for _ in range(10):  # Enough for the door to forget how it went.
        outcome(order())
    assert "too late" in outcome(good)
    assert len(unlocks) == 1


@pytest.mark.parametrize("spoilt", ["part", "offer"])
def test_a_bundle_that_is_altered_on_the_broker_is_sent_again(
    site, meddler, front, started, run, monkeypatch, spoilt
):
    monkeypatch.setattr(fetching, "_PART_SECONDS", 1.0)
    revoke(site, "bob")
    run("sync site --wait 0", fails=True)
    for topic, payload in meddler.retained().items():
        if spoilt in topic:
            meddler.send(topic, payload[:-1] + bytes([payload[-1] ^ 1]), retain=True)
    started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    assert front.admits() == {"ada"}
    assert len(meddler.retained()) == 2


def test_a_flood_writes_nothing_and_delays_no_revocation_for_good(
    site, meddler, front, started, run
):
    link = started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    key, state = site.door_key("front"), front.config.door.state_dir
    topics, before = Topics(key.key_id), {p: p.stat().st_mtime_ns for p in state.iterdir()}
    question = Envelope(key).wrap(topics.questions, Query(b"", 0, LogMark()))
    for number in range(300):
        meddler.send(topics.questions, question if number % 2 else os.urandom(number))
        meddler.send(topics.offer(f"{number:x}-8000"), os.urandom(100))
    for topic in (topics.questions, topics.offer("a-1"), topics.to_site):
        meddler.send(topic, bytes(3 * MAX_PACKET_BYTES), retain=True)
    assert {p: p.stat().st_mtime_ns for p in state.iterdir()} == before
    revoke(site, "bob")
    run("sync site --wait 60")
    assert front.admits() == {"ada"}
    assert not [line for line in link.said if "lost" in line]


@pytest.mark.parametrize(
    "packet",
    [b"\x30\xff\xff\xff\x7f", b"\x34\x06\x00\x01t\x00\x01\x00", b"\x30\x01\xff"],
    ids=["256 MB announced", "kept until released", "malformed"],
)
def test_a_broker_that_breaks_the_limits_is_hung_up_on_and_called_again(packet):
    heard, up = [], threading.Event()
    with socket.create_server((HOST, 0)) as server:
        server.settimeout(60)
        broker = Broker(HOST, server.getsockname()[1], False)
        with closing(Connection(broker, lambda _, got: heard.append(got), lambda _: up.set())):
            with server.accept()[0] as line:
                line.settimeout(10)  # Less than the keepalive, which would also end it.
                line.recv(1000)
                line.sendall(b"\x20\x03\x00\x00\x00")  # CONNACK.
                up.wait()
                line.sendall(packet)
                with suppress(ConnectionResetError):
                    while line.recv(1000):
                        pass
            server.accept()[0].close()
    assert heard == []
