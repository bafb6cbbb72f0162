"""Two copies of one site on a real broker. The door's bundle is the judge."""

import shutil
from contextlib import closing

import pytest

from edge_iris.door.exchange.installed import signed_header
from edge_iris.site.link.syncer import Syncer
from edge_iris.site.site import Site
from tests.door.running import wait_until
from tests.link.rig import LinkInThread
from tests.site.samples import PASSPHRASE


@pytest.fixture
def copied(site, broker, front, run, tmp_path):
    """The folder `copy`, made while the door admits ada and bob."""
    with closing(LinkInThread(front).wait_for_broker()):
        run("sync site --wait 60")
    return shutil.copytree(site.path, tmp_path / "copy")


def test_an_old_copy_sends_nothing_until_it_has_taken_over(copied, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    run("revoke site bob")
    held = signed_header(front.config)
    assert "out of date" in run("sync copy", fails=True).err
    assert "out of date" in run("unlock copy front", fails=True).err
    assert "was not sent" in run("suspend copy ada").out
    assert "out of date" in [c["kind"] for c in run("status copy --json --check", fails=True).json]
    with Site.open(copied, PASSPHRASE) as copy, closing(Syncer(copy)) as desk:
        assert "out of date" in str(desk.problem)
    assert signed_header(front.config) == held

    said = run("confirm copy --yes").out
    assert 'bob gains "front"' in said
    assert 'ada loses "front"' in said
    run("sync copy --wait 60")
    assert front.admits() == {"bob"}
    assert "out of date" in run("sync site", fails=True).err


def test_an_old_copy_leaves_a_revocation_that_waits_on_the_broker(copied, front, started, run):
    run("revoke site bob")
    assert "out of date" in run("holiday add copy 2091-06-04").out
    started(LinkInThread(front))
    wait_until(lambda: front.admits() == {"ada"})
    run("sync site --wait 60")


def test_a_bundle_that_the_door_refuses_does_not_stop_the_site(copied, broker, front, started, run):
    with closing(LinkInThread(front).wait_for_broker()):
        run("revoke site bob")
    broker.forget()
    assert "waits on the broker" in run("holiday add copy 2091-06-04").out
    link = started(LinkInThread(front))
    wait_until(lambda: any("out-of-date copy" in line for line in link.said))
    assert "Confirmed by: front." in run("suspend site ada").out
    assert front.admits() == set()
