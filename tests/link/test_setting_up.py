"""Brokers, certificates and keys, as they are first set up and as they change."""

import getpass
import shutil
import ssl
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from msgspec.structs import replace

from edge_iris.door.exchange.link import brokers
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.envelope import Topics
from edge_iris.protocol.link.mqtt import BrokerError, Connection
from edge_iris.site.doors import certificates
from edge_iris.site.doors.broker import broker_for, parse_broker
from edge_iris.site.doors.pairing import key_file, pair, replace_key
from edge_iris.site.link.mosquitto import write_broker
from edge_iris.site.site import Site
from edge_iris.site.store import vault
from tests.door.running import COMMAND, wait_until
from tests.link.rig import (
    HOST,
    LinkInProcess,
    LinkInThread,
    Mosquitto,
    free_port,
    logs_agree,
)
from tests.site.doors.doorside import standing
from tests.site.samples import CHEAP_KDF, PASSPHRASE, site_bytes

SECRET = bytes(32)


def tried(broker, on_message=lambda *_: None, **options):
    connection = Connection(broker, on_message, lambda _: None, **options)
    wait_until(lambda: connection.connected or connection.problem)
    return connection


def private_broker(folder, monkeypatch, *lines, last_day):
    """With TLS under an authority that the site does not have, whose certificate is ca.pem."""
    (folder / "ca.pem").write_text(certificates.authority_certificate(SECRET))
    with monkeypatch.context() as patch:
        patch.setattr(certificates, "_NO_END", last_day)
        (folder / "own.pem").write_text("".join(certificates.server_identity(SECRET, HOST)))
    tls = f"certfile {folder / 'own.pem'}", f"keyfile {folder / 'own.pem'}"
    return Mosquitto.plain(folder, *tls, *(lines or ["allow_anonymous true"]))


def test_two_commands_set_it_up_and_a_second_run_keeps_the_doors(site, front, started, run):
    link = started(LinkInProcess(front))
    wait_until(lambda: "with no broker" in link.said)
    assert "edge-iris broker" in run("sync site", fails=True).err
    line = f"broker site --host localhost --port {(port := free_port())} --out 'my broker'"
    assert "mosquitto -c" in run(line).out
    started(Mosquitto(Path("my broker/mosquitto.conf").absolute(), port))
    front.plug(front.stick(site))
    run("sync site --wait 60")
    run(line)
    assert standing(site)[0] == "up to date"
    assert "online" in run("link site").out
    again = subprocess.run([*COMMAND, "link", "--config", front.config_file], capture_output=True)
    assert b"already running" in again.stderr
    link.process.terminate()
    assert link.process.wait(60) == 0


def test_root_hands_the_broker_to_its_own_user_where_that_can_read_it(site, started):
    if getpass.getuser() != "root":
        pytest.skip("only root can")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        config = write_broker(site, HOST, port := free_port(), Path(folder))
        with closing(Mosquitto(config, port)) as broker:
            assert started(tried(site.settings.link.broker)).connected
            broker.stop()
        assert (config.parent / "data/mosquitto.db").owner() == "mosquitto"
        assert config.owner() == "root"


def test_only_the_sites_certificates_get_in_and_a_door_only_to_its_topics(site, broker, started):
    own, heard = site.settings.link.broker, []
    foreign = "".join(certificates.client_identity(SECRET, "site"))
    for changes in ({"identity": ""}, {"identity": foreign}, {"tls": False}):
        assert not started(tried(replace(own, **changes))).connected
    other = replace(own, authority=certificates.authority_certificate(SECRET))
    assert "not trusted" in started(tried(other, any_date=True)).problem

    front, back = (Topics(pair(site, name).key.key_id) for name in ("front", "back"))
    door = started(tried(broker_for(site, "front"), lambda _, got: heard.append(got.topic)))
    door.subscribe("#")
    door.publish(front.to_site, b"x", confirm=True)
    pc = started(tried(own))
    for topic in (back.questions, back.to_site, front.questions):
        pc.publish(topic, b"x", confirm=True)
    assert wait_until(lambda: heard) == [front.questions]
    key_id = front.root.split("/")[1]
    filling = f"{front.root}/home/more", f"homeassistant/button/{key_id}/more/config"
    for topic in (back.to_site, back.questions, front.offer("a-1"), *filling):
        with pytest.raises(BrokerError, match="Not authorized"):
            started(tried(broker_for(site, "front"))).publish(topic, b"x", confirm=True)


def test_the_sites_certificates_suit_any_clock_and_strict_clients(site, broker):
    own = site.settings.link.broker
    server = (broker.config.parent / "broker.crt").read_text()
    for text in (own.authority, own.identity, server):
        certificate = x509.load_pem_x509_certificate(text.encode())
        assert certificate.not_valid_before_utc.timestamp() < 0
        assert certificate.not_valid_after_utc.year == 9999
    strict = ssl.create_default_context(cadata=own.authority)
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    with strict.wrap_socket(ssl.create_connection((HOST, broker.port)), server_hostname=HOST):
        pass


def test_a_door_checks_a_private_broker_in_all_but_the_date(tmp_path, started, monkeypatch):
    ended = datetime(2001, 1, 1, tzinfo=UTC)
    port = started(private_broker(tmp_path, monkeypatch, last_day=ended)).port
    ca = (tmp_path / "ca.pem").read_bytes()
    named = parse_broker(f"mqtts://{HOST}:{port}", authority=ca)
    assert started(tried(named, any_date=True)).connected
    assert "expired" in started(tried(named)).problem
    for wrong in (replace(named, host="localhost"), parse_broker(named.url)):
        assert "not trusted" in started(tried(wrong, any_date=True)).problem


def test_a_broker_with_a_login_and_a_ca_that_soon_ends(
    site, front, started, run, tmp_path, monkeypatch
):
    passwords, secret = tmp_path / "passwords", "p\u00e4ss1"
    passwords.write_text(f"doors:{secret}\n", encoding="utf-8")
    subprocess.run([shutil.which("mosquitto_passwd"), "-U", passwords], check=True)
    soon = datetime.now(UTC) + timedelta(days=10)
    lines = f"password_file {passwords}", "allow_anonymous false"
    port = started(private_broker(tmp_path, monkeypatch, *lines, last_day=soon)).port
    line = f"link site mqtts://{HOST}:{port} --user doors --ca ca.pem"
    assert "EDGE_IRIS_BROKER_PASSWORD" in run(line, fails=True).err
    monkeypatch.setenv("EDGE_IRIS_BROKER_PASSWORD", "wrong")
    assert "refused the login" in run(line).err
    monkeypatch.setenv("EDGE_IRIS_BROKER_PASSWORD", secret)
    assert "lets this computer in" in run(line).out
    front.plug(front.stick(site))
    link = started(LinkInThread(front))
    synced = run("sync site --wait 60")
    assert f"valid only until {soon.astimezone():%Y-%m-%d}" in synced.err
    assert secret not in str((synced, link.said, run("history site"), site.settings))
    assert secret.encode() not in site_bytes(site) + front.config.bundle_file.read_bytes()


@pytest.mark.parametrize(
    ("url", "means"),
    [
        (" MQTTS://Broker.Example/ ", "mqtts://broker.example:8883"),
        ("mqtt://[::1]", "mqtt://[::1]:1883"),
        ("mqtt://me:hush@host", "Leave the password out"),
        ("host:1883", "Give the broker as"),
        ("https://host", "Give the broker as"),
        ("mqtt://host:99999", "Give the broker as"),
        ("mqtt://0.0.0.0", "cannot be the broker's host"),
        ("mqtt://192.168.1.500", "cannot be the broker's host"),
        ("mqtt://a b", "cannot be the broker's host"),
    ],
)
def test_addresses(url, means):
    try:
        assert parse_broker(url).url == means
    except EdgeIrisError as error:
        assert means in str(error)  # noqa: PT017
        assert "hush" not in str(error)  # noqa: PT017


def test_bad_input_links_nothing(site, run, tmp_path):
    (tmp_path / "mosquitto.conf").write_text("listener 1883")
    for line, cause in (
        ("broker site --host localhost --out .", "another broker's"),
        ("broker site --host localhost --out mosquitto.conf", "is a file"),
        ("broker site --host 'a\nuser root' --out new", "cannot be the broker's host"),
        ("broker site --host localhost --out 'a\nb'", "cannot name the folder"),
        ("link site mqtts://localhost --ca mosquitto.conf", "not a certificate"),
        ("link site mqtt://localhost --ca mosquitto.conf", "with TLS"),
        ("log site --follow", "no link"),
    ):
        assert cause in run(line, fails=True).err
    assert site.settings.link.broker is None


def test_a_door_follows_the_site_past_a_wrong_address_to_a_new_broker_and_off(
    site, broker, front, started, run, tmp_path, monkeypatch
):
    monkeypatch.setattr(brokers, "_FAREWELL_SECONDS", 2.0)
    link = started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    assert "Connection refused" in run(f"link site mqtt://{HOST}:{free_port()}").err
    assert "Confirmed by: front" in run("suspend site bob").out

    new = started(Mosquitto.plain(tmp_path))
    run(f"link site mqtt://{HOST}:{new.port}")
    run("sync site --wait 60")
    wait_until(lambda: run("sync site") and not site.settings.link.former)
    broker.close()
    assert "Confirmed by: front" in run("suspend site ada").out
    assert front.admits() == set()

    run("link site --off")
    wait_until(lambda: f"Left the broker mqtt://{HOST}:{new.port}." in link.said)
    assert "edge-iris export" in run("resume site ada").out


def test_the_link_outlives_a_new_passphrase_a_new_sd_card_and_a_restore(
    site, broker, front, started, run, monkeypatch
):
    monkeypatch.setattr(vault, "SCRYPT_COST", CHEAP_KDF)
    front.log("unlocked")
    run("backup site --out old.backup")
    monkeypatch.setenv("EDGE_IRIS_NEW_PASSPHRASE", new := "four other words here")
    assert "Not confirmed" in run("passphrase site").out
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", new)
    broker.forget()  # So the door has yet to learn the new keys.
    with closing(LinkInThread(front)):
        assert "Send it a new bundle" in run("unlock site front", fails=True).err
        run("sync site --wait 60")
    run("backup site --out new.backup")
    with Site.open(site.path, new) as renewed:
        assert not renewed.door("front").trusts_former_key
        front.new_sd_card(key_file(renewed, "front"))
        front.plug(front.stick(renewed))
    front.log("alarm")
    started(LinkInThread(front))
    run("sync site --wait 60")
    run("revoke site bob")

    run("restore new.backup restored")
    assert "confirm" in run("sync restored", fails=True).err
    assert front.admits() == {"ada"}
    run("revoke restored ada")
    run("confirm restored --yes")
    run("sync restored --wait 60")
    assert front.admits() == {"bob"}
    assert [e["event"] for e in run("log restored --json").json] == ["alarm", "unlocked"]

    # Whoever has the old backup and the old passphrase can neither read nor steer the door.
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    run("restore old.backup stolen")
    run("confirm stolen --yes")
    assert "handed over" in run("sync stolen", fails=True).out
    assert "handed over" in run("unlock stolen front", fails=True).err
    assert (front.admits(), run("log stolen --json").json) == ({"bob"}, [])
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", new)
    assert "Confirmed by: front" in run("revoke restored bob").out


def test_a_replaced_key_is_cut_off_until_the_door_has_the_new_one(
    site, broker, front, started, run
):
    started(LinkInProcess(front)).wait_for_broker()
    run("sync site --wait 60")
    key = replace_key(site, "front")
    front.log("alarm")
    assert "may still admit them: front" in run("revoke site bob").out
    assert (front.admits(), logs_agree(site, front)) == ({"ada", "bob"}, False)
    front.give(key)
    front.plug(front.stick(site))
    run("sync site --wait 60")
    assert (front.admits(), logs_agree(site, front)) == ({"ada"}, True)


def test_the_link_loads_no_vision_library():
    modules = "edge_iris.door.cli.main, edge_iris.door.exchange.link.process"
    code = f"import sys, {modules}; print({{'numpy', 'cv2', 'onnxruntime'}} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
