"""Serves the desk on this computer's loopback address, and nowhere else."""

import gc
import logging
import os
import socket
import sys

from flask import Flask
from waitress.server import BaseWSGIServer, create_server

from edge_iris.desk.guards import LOOPBACK, MAX_REQUEST_BYTES
from edge_iris.errors import EdgeIrisError

# More than the six connections that a browser opens, so that progress is never queued.
_THREADS = 8


def listen(app: Flask, port: int) -> BaseWSGIServer:
    """A server that already accepts connections; port 0 takes any free one. Call `run` on it."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise EdgeIrisError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port."
        ) from None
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


def address(server: BaseWSGIServer) -> str:
    return f"http://{LOOPBACK}:{server.getsockname()[1]}/"
