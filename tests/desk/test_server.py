import http.client
import io
import tempfile
import threading
from unittest.mock import Mock

import numpy as np
import pytest
from werkzeug.datastructures import FileStorage
from werkzeug.test import stream_encode_multipart

from edge_iris.desk.loopback import address, listen
from edge_iris.desk.server import server_for
from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import encode_png
from tests.site.samples import PASSPHRASE


@pytest.fixture
def server(app):
    server = server_for(app, listen(0))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield server
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(server.close)
    thread.join(30)


def test_it_listens_on_loopback_only(server):
    host, port = server.socket.getsockname()
    assert (host, address(server.socket)) == ("127.0.0.1", f"http://127.0.0.1:{port}/")


def test_a_port_in_use_is_named(server):
    port = server.socket.getsockname()[1]
    with pytest.raises(EdgeIrisError, match=f"Cannot listen on port {port}"):
        listen(port)


def test_large_uploads_and_downloads_touch_no_temporary_file(server, monkeypatch):
    # Every kind of temporary file begins by asking for its folder.
    monkeypatch.setattr(tempfile, "gettempdir", Mock(wraps=tempfile.gettempdir))
    connection = http.client.HTTPConnection(*server.socket.getsockname(), timeout=60)
    cookie = {}

    def ask(url, **fields):
        body, _, boundary = stream_encode_multipart(fields, use_tempfile=False)
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        connection.request("POST" if fields else "GET", url, fields and body.read(), kind | cookie)
        response = connection.getresponse()
        assert response.status in (200, 303)
        return response, response.read()

    cookie["Cookie"] = ask("/unlock", passphrase=PASSPHRASE)[0].headers["Set-Cookie"].split(";")[0]
    large = encode_png(np.random.default_rng(0).integers(256, size=(1200, 1600), dtype=np.uint8))
    sent, _ = ask("/enrol", person="Ada", files=FileStorage(io.BytesIO(large), "noise.png"))
    _, picture = ask(sent.headers["Location"] + "/0/0?whole")
    # Past the sizes at which waitress and werkzeug would each turn to a file.
    assert min(len(large), len(picture)) > 2**20
    connection.close()
    tempfile.gettempdir.assert_not_called()
