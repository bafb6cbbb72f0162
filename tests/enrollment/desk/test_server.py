import http.client
import io
import os
import tempfile
import threading
import zipfile

import pytest
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from edge_iris.enrollment.desk.server import address, listen
from edge_iris.errors import EdgeIrisError
from tests.enrollment.samples import PASSPHRASE, png


@pytest.fixture
def server(app):
    server = listen(app, 0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield server
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(server.close)
    thread.join(30)


def test_it_listens_on_loopback_only(server):
    host, port = server.socket.getsockname()
    assert (host, address(server)) == ("127.0.0.1", f"http://127.0.0.1:{port}/")


def test_a_port_in_use_is_named(app, server):
    port = server.socket.getsockname()[1]
    with pytest.raises(EdgeIrisError, match=f"Cannot listen on port {port}"):
        listen(app, port)


def test_large_uploads_and_downloads_touch_no_temporary_file(server, monkeypatch, tmp_path):
    # With this as their folder, any attempt at a temporary file fails the request.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    connection = http.client.HTTPConnection(*server.socket.getsockname(), timeout=60)
    cookie = {}

    def ask(url, **fields):
        boundary, body = encode_multipart(fields)
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        connection.request("POST" if fields else "GET", url, fields and body, kind | cookie)
        response = connection.getresponse()
        assert response.status in (200, 303)
        return response, response.read()

    cookie["Cookie"] = ask("/unlock", passphrase=PASSPHRASE)[0].headers["Set-Cookie"].split(";")[0]
    large = png(1) + os.urandom(3 * 10**6)
    ask("/enrol", person="Ada", files=FileStorage(io.BytesIO(large), "eye.png"))
    ask("/people/1/export", now="")
    download = ask("/")[1].decode().split('" download')[0].rsplit('"', 1)[1]
    with zipfile.ZipFile(io.BytesIO(ask(download)[1])) as archive:
        assert large in map(archive.read, archive.namelist())
    connection.close()
