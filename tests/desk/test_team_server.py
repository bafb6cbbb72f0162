"""`edge-iris serve` over real TLS on loopback."""

import hashlib
import http.client
import os
import re
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlencode

import pytest

from edge_iris.desk import team_server
from edge_iris.desk.loopback import LOOPBACK, listen
from edge_iris.site.team.tls import CERTIFICATE_NAME, KEY_NAME, own_context
from tests.cli.commands import run_command
from tests.desk.team import PASSWORD
from tests.site.samples import PASSPHRASE

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class Colleague:
    """Trusts the site's certificate and no other."""

    def __init__(self, site, port):
        self.tls = ssl.create_default_context(cafile=site.path / CERTIFICATE_NAME)
        self.port, self.cookies = port, {}

    def connect(self):
        plain = socket.create_connection((LOOPBACK, self.port), 60)
        return self.tls.wrap_socket(plain, server_hostname=LOOPBACK)

    def ask(self, url, **fields):
        connection = http.client.HTTPSConnection(LOOPBACK, self.port, timeout=60, context=self.tls)
        with closing(connection):
            body = urlencode(fields) or None
            connection.request("POST" if fields else "GET", url, body, FORM | self.cookies)
            response = connection.getresponse()
            if cookies := response.headers.get_all("Set-Cookie"):
                self.cookies = {"Cookie": "; ".join(each.split(";")[0] for each in cookies)}
            return response.status, response.read()


@pytest.fixture
def start(served, site):
    desk = served.extensions["desk"]
    with ExitStack() as stack:

        def start():
            listener, (tls, _) = listen(0), own_context(site, [LOOPBACK])
            thread = threading.Thread(
                target=team_server.serve_team, args=(served, desk, listener, tls)
            )
            thread.start()
            stack.callback(thread.join, 60)
            stack.callback(desk.lock)
            return Colleague(site, listener.getsockname()[1])

        yield start


def until_closed(connection):
    received = b""
    with connection, suppress(ConnectionError, ssl.SSLEOFError):
        while part := connection.recv(4096):
            received += part
    return received


def test_only_someone_signed_in_may_send_much(start, site):
    colleague = start()
    connection = colleague.connect()
    connection.sendall(b"POST /enrol HTTP/1.1\r\nHost: x\r\nContent-Length: 100000\r\n\r\n")
    assert until_closed(connection).startswith(b"HTTP/1.1 400")  # Without a byte of the body.
    assert colleague.ask("/sign-in", name="admin", password=PASSWORD)[0] == 303
    assert colleague.ask("/people", name="Ada", padding="x" * 100_000)[0] == 303
    assert site.person("Ada")
    assert colleague.ask("/site/backup", go="on")[0] == 303
    link = re.search(rb'href="([^"]+)" download', colleague.ask("/")[1])[1]
    assert colleague.ask(link.decode())[1].startswith(b"EIBACKUP")


def test_a_slow_stranger_is_cut_off_at_every_stage(start, monkeypatch):
    monkeypatch.setattr(team_server, "PATIENCE_SECONDS", 2)
    colleague = start()
    silent = socket.create_connection((LOOPBACK, colleague.port), 60)
    in_the_headers, in_the_body = colleague.connect(), colleague.connect()
    in_the_headers.sendall(b"GET / HTTP/1.1\r\n")
    in_the_body.sendall(b"POST /sign-in HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\nname=")
    assert [until_closed(each) for each in (silent, in_the_headers, in_the_body)] == [b""] * 3


def test_a_crowd_of_idle_connections_keeps_nobody_out(start, monkeypatch):
    monkeypatch.setattr(team_server, "PATIENCE_SECONDS", 600)
    monkeypatch.setattr(team_server, "MOST_STRANGERS", 50)
    colleague = start()
    with ExitStack() as stack:
        address = LOOPBACK, colleague.port
        crowd = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(100)]
        assert colleague.ask("/sign-in", name="admin", password=PASSWORD)[0] == 303
        assert until_closed(crowd[49]) == b""


def test_the_certificate_is_kept_until_it_lacks_a_name_and_its_key_is_encrypted(site):
    first = own_context(site, [LOOPBACK, "büro.example"])[1]
    assert own_context(site, [LOOPBACK])[1] == first
    assert own_context(site, ["other.example"])[1] != first
    assert "BEGIN ENCRYPTED PRIVATE KEY" in (site.path / KEY_NAME).read_text()


def test_two_commands_lead_to_a_sign_in_page(site, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EDGE_IRIS_PASSPHRASE", PASSPHRASE)
    monkeypatch.setenv("EDGE_IRIS_OPERATOR_PASSWORD", PASSWORD)
    run_command(f"operator add {site.path} Rae --role reception", capsys)
    (listed,) = run_command(f"operator list {site.path} --json", capsys).json
    assert (listed["name"], listed["role"], len(listed)) == ("Rae", "reception", 3)
    (credential := tmp_path / "passphrase").write_text(PASSPHRASE + "\n")
    command = [sys.executable, "-c", "from edge_iris.cli.main import main; main()", "serve"]
    command += [site.path, "--listen", f"{LOOPBACK}:0", "--passphrase-file", credential]
    environment = os.environ | {"EDGE_IRIS_PASSPHRASE": "not this one"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address, _, fingerprint = (server.stdout.readline() for _ in range(3))
            colleague = Colleague(site, int(re.search(r":(\d+)/", address)[1]))
            with colleague.connect() as connection:
                shown = hashlib.sha256(connection.getpeercert(binary_form=True)).hexdigest()
            assert shown == fingerprint.strip()
            status, page = colleague.ask("/")
            assert (status, b"Sign in" in page) == (200, True)
            colleague.ask("/sign-in", name="Rae", password=PASSWORD)
            run_command(f"add {site.path} Ada", capsys)
            assert b"Ada" in colleague.ask("/people")[1]
            run_command(f"operator remove {site.path} Rae", capsys)
            assert colleague.ask("/people")[0] == 303
        finally:
            server.terminate()
    assert server.returncode == 0 or os.name == "nt"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--listen 8443", "takes HOST:PORT"),
        ("--listen 127.0.0.1:99999", "takes HOST:PORT"),
        ("--listen 127.0.0.1:0 --cert c.pem", "both --cert and --key"),
        ("--listen 127.0.0.1:0 --cert c.pem --key k.pem", "k.pem: No such file"),
        ("--listen 127.0.0.1:0 --cert c.pem --key c.pem", "in PEM format"),
        ("--listen 127.0.0.1:0 --passphrase-file c.pem", "passphrase in c.pem is wrong"),
    ],
)
def test_bad_options_are_named(site, tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.pem").write_text("nothing of the kind")
    assert cause in run_command(f"serve {site.path} {options}", capsys, fails=True).err
