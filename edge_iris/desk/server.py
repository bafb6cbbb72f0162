"""The web server, set up to keep requests and responses out of temporary files."""

import gc
import logging
import socket
import sys

from flask import Flask
from waitress.server import BaseWSGIServer, create_server

from edge_iris.desk.guards import MAX_REQUEST_BYTES

# More than the six connections that a browser opens, so that progress is never queued.
_THREADS = 8


def server_for(app: Flask, listener: socket.socket) -> BaseWSGIServer:
    """Call `run` on it."""
    # Decrypting a large site sets off full collections, which would scan every imported library.
    gc.freeze()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        app,
        sockets=[listener],
        threads=_THREADS,
        max_request_body_size=MAX_REQUEST_BYTES,
        # Past these sizes waitress moves a request or a response to a temporary file.
        inbuf_overflow=sys.maxsize,
        outbuf_overflow=sys.maxsize,
    )
    assert isinstance(server, BaseWSGIServer)
    return server
