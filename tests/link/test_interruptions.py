"""The broker, the door's link and the PC are killed, and the network cut, at each stage."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge_iris.door.exchange.installed import installed_header, signed_header
from edge_iris.protocol.messages import Capture, CapturedImage
from edge_iris.protocol.stick import save_capture
from edge_iris.site.doors import inbox
from edge_iris.site.doors.broker import forget_former_brokers, link_site, parse_broker
from edge_iris.site.gallery.eyes import fused_templates, store_eye
from edge_iris.site.link.delivery import deliver
from edge_iris.site.link.session import SiteLink
from edge_iris.site.people.editing import add_person, revoke, suspend
from tests.door.running import PATIENCE_SECONDS, wait_until
from tests.link.rig import HOST, PC_COMMAND, LinkInProcess, LinkInThread, Network, logs_agree
from tests.site.doors.doorside import standing

CROWD = 200  # Their bundle has four parts.
MIDWAY = 200_000


@pytest.fixture
def network(site, broker, started):
    """The site and its doors reach the broker through this."""
    network = started(Network(broker.port))
    link_site(site, parse_broker(f"mqtts://{HOST}:{network.port}"))
    forget_former_brokers(site, site.settings.link.broker)
    return network


@pytest.fixture
def crowd(site, front):
    [template] = fused_templates(site, site.person("ada"))
    with site.transaction():
        for number in range(CROWD):
            store_eye(site, add_person(site, f"p{number}").id, "left", template)


@pytest.mark.parametrize("victim", ["broker", "link", "pc", "network"])
def test_afterwards_all_agree_and_nothing_is_lost_or_doubled(
    site, broker, network, front, crowd, started, run, victim
):
    link = started((LinkInProcess if victim == "link" else LinkInThread)(front)).wait_for_broker()
    run("sync site --wait 60")
    captures = []

    def take_capture():
        taken = Capture("cy", 0.0, (CapturedImage("left", os.urandom(3 * MIDWAY)),))
        path = save_capture(front.config.captures_dir, site.door_key("front"), taken)
        captures.append(path.read_bytes())

    def strike():
        if victim == "pc":
            return pc.kill()
        return {"broker": broker.close, "link": link.close, "network": network.cut}[victim]()

    def before_the_receipt():
        old = signed_header(front.config)
        return network.when(lambda: signed_header(front.config) != old, strike)

    for news, set_trap in (
        (lambda: revoke(site, "p0"), lambda: network.after(MIDWAY, "up", strike)),
        (lambda: revoke(site, "p1"), lambda: network.after(MIDWAY, "down", strike)),
        (lambda: revoke(site, "p2"), before_the_receipt),
        (
            lambda: front.log(*["unlocked", "locked"] * 2000, room=10_000),
            lambda: network.after(MIDWAY, "up", strike),
        ),
        (take_capture, lambda: network.after(MIDWAY, "down", strike)),
    ):
        news()
        struck = set_trap()
        if victim == "pc":
            pc = subprocess.Popen([*PC_COMMAND, "sync", "site", "--wait", "60"])
            assert pc.wait() == -signal.SIGKILL
        with ThreadPoolExecutor() as pool:
            syncing = pool.submit(run, "sync site --wait 60")
            assert struck.wait(PATIENCE_SECONDS)
            assert installed_header(front.config).people >= CROWD - 1  # Old or new, but whole.
            network.down = False
            if victim == "broker":
                broker.start()
            if victim == "link":
                link = started(LinkInProcess(front))
            syncing.result()
        assert standing(site) == ("up to date", set(), None)
        assert installed_header(front.config).serial == site.door("front").serial
        assert logs_agree(site, front)
        assert [each.path.read_bytes() for each in inbox.waiting(site)] == captures
    assert not {"p0", "p1", "p2"} & front.admits()


def test_a_door_that_goes_silent_with_more_to_send_is_named(site, broker, front, started, run):
    front.log(*["unlocked"] * 5000, room=5000)
    link = started(LinkInProcess(front)).wait_for_broker()
    with SiteLink(site, lambda news: news.collected.log_entries and link.close()) as session:
        delivered = deliver(session, collect=True)
    assert (delivered.confirmed, delivered.cut_off) == (["front"], ["front"])


def test_an_upload_that_is_cut_short_leaves_the_bundle_before_it_usable(
    site, broker, network, front, crowd, started
):
    with SiteLink(site) as session:
        revoke(site, "bob")
        assert deliver(session, wait=0).waiting == ["front"]
        suspend(site, "ada")
        network.after(MIDWAY, "up", network.cut)
        delivered = deliver(session, wait=0)
    assert delivered.unsent == ["front"]
    assert "connection was lost" in str(delivered.problem)
    network.down = False
    started(LinkInThread(front))
    wait_until(lambda: "bob" not in front.admits())
    assert standing(site)[1] == {"ada", "bob"}
