"""Revoking certificates, as a real Mosquitto judges it."""

from contextlib import closing

import pytest

from edge_iris.protocol.link.envelope import Topics
from edge_iris.protocol.link.home_topics import HomeTopics
from edge_iris.protocol.link.mqtt import BrokerError, Connection
from edge_iris.site.doors.broker import broker_for
from tests.door.running import wait_until
from tests.link.rig import HOST
from tests.link.test_home_assistant import own_login
from tests.site.samples import PASSPHRASE


def connect(login):
    connection = Connection(login, lambda *_: None, lambda _: None)
    wait_until(lambda: connection.connected or connection.problem)
    return closing(connection)


def gets_in(login):
    with connect(login) as connection:
        return connection.connected


def restart(broker, run, options=""):
    run(f"broker site --host {HOST} --port {broker.port} --out 'the broker' {options}")
    broker.stop()
    broker.start()


def test_a_replaced_door_is_shut_out(site, broker, front, run):
    old = broker_for(site, "front")
    said = run("door replace-key site front --out new.key").out
    assert "old certificate of a replaced door" in said
    assert gets_in(old)
    restart(broker, run)
    assert (gets_in(old), gets_in(broker_for(site, "front"))) == (False, True)
    assert "old certificate" not in run("status site").out


@pytest.mark.parametrize("by_passphrase", [True, False])
def test_home_assistants_old_certificate_is_shut_out(
    site, broker, front, run, monkeypatch, by_passphrase
):
    old, command = own_login(broker), HomeTopics(Topics(site.door_key("front").key_id)).command
    with (
        connect(site.settings.link.broker) as connection,
        pytest.raises(BrokerError, match="refused"),
    ):
        connection.publish(command, b"UNLOCK", confirm=True)
    if by_passphrase:
        monkeypatch.setenv("EDGE_IRIS_NEW_PASSPHRASE", PASSPHRASE)
        assert "old certificate of Home Assistant" in run("passphrase site").out
    restart(broker, run, "" if by_passphrase else "--new-home-assistant-certificate")
    assert not gets_in(old)
    with connect(own_login(broker)) as connection:
        connection.publish(command, b"UNLOCK", confirm=True)
