import os
from contextlib import ExitStack, closing

import pytest

from edge_iris.site.doors.broker import link_site, parse_broker
from edge_iris.site.doors.pairing import pair
from edge_iris.site.link.mosquitto import write_broker
from tests.cli.commands import run_command
from tests.door.running import CAMERA, DoorInThread, SteeredCamera
from tests.link.rig import HOST, MOSQUITTO, Mosquitto, free_port
from tests.site.doors.doorside import Doorside
from tests.site.samples import PASSPHRASE, enrol


@pytest.fixture
def started(site):
    """Closes what it is given when the test ends, before the site."""
    if not (MOSQUITTO or os.environ.get("EDGE_IRIS_REQUIRE_BROKER")):
        pytest.skip("Mosquitto is not installed")
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def broker(site, tmp_path, started):
    """The site's own."""
    port = free_port()
    return started(Mosquitto(write_broker(site, HOST, port, tmp_path / "the broker"), port))


@pytest.fixture
def open_broker(site, tmp_path, started):
    broker = started(Mosquitto.plain(tmp_path))
    link_site(site, parse_broker(f"mqtt://{HOST}:{broker.port}"))
    return broker


@pytest.fixture
def front(site, tmp_path):
    """Admits ada and bob, with a first bundle from a stick. Name it after the broker's fixture."""
    enrol(site, ada=1, bob=2)
    door = Doorside(tmp_path / "door", pair(site, "front", everyone=True, time_zone="UTC").key)
    door.plug(door.stick(site))
    return door


@pytest.fixture
def run(site, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    monkeypatch.chdir(tmp_path)
    return lambda line, fails=False: run_command(line, capsys, fails=fails)


@pytest.fixture
def daemon(front, started):
    """The door's real controller, with a contact and an exit button, and nobody before it."""
    front.configure(camera=CAMERA, inputs={"door_contact_pin": 23, "exit_button_pin": 24})
    camera = SteeredCamera(front.config_file.parent)
    camera.show("unplugged")
    daemon = started(DoorInThread(front.config, camera))
    daemon.events.next("locked")
    return daemon
