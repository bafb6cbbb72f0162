"""The link as its unit runs it, at a door whose SD card fails."""

import re
import sys
from pathlib import Path

import pytest

from edge_iris.door.exchange.installed import open_installed
from edge_iris.errors import EdgeIrisError
from tests.door.running import wait_until
from tests.link.rig import LinkInProcess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits another process")

UNIT = Path(__file__).parents[2] / "systemd/edge-iris-link.service"


def admitted(door):
    try:
        return {person.name for person in open_installed(door.config).owners}
    except EdgeIrisError:
        return set()


@pytest.fixture
def link(broker, front, started):
    import resource

    link = started(LinkInProcess(front))
    most = int(re.search(r"^LimitDATA=(\d+)M", UNIT.read_text(), re.MULTILINE)[1]) * 2**20
    resource.prlimit(link.process.pid, resource.RLIMIT_DATA, (most, most))
    return link.wait_for_broker()


def test_a_full_door_admits_nobody_tells_the_site_and_recovers_by_itself(link, front, run):
    import resource

    unlimited = resource.prlimit(link.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(link.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
    said = run("revoke site bob")
    assert admitted(front) == set()
    assert "Cannot store" in said.out + said.err
    resource.prlimit(link.process.pid, resource.RLIMIT_FSIZE, unlimited)
    wait_until(lambda: admitted(front) == {"ada"})
    assert "up to date" in run("sync site").out


def test_sync_sends_the_bundle_again_to_a_door_whose_copy_is_damaged(link, front, run):
    run("sync site")
    front.config.bundle_file.write_bytes(front.config.bundle_file.read_bytes()[:-1])
    wait_until(lambda: "no usable bundle" in link.said)
    run("sync site")
    assert admitted(front) == {"ada", "bob"}
