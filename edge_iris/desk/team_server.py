"""The HTTPS server of `edge-iris serve`.

Anyone on the network can reach it. Tornado therefore takes handshakes and reads requests without
giving them a thread, and until someone has signed in, their requests must be small and prompt.
"""

import asyncio
import gc
import logging
import signal
import socket
import ssl
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

from flask import Flask
from tornado import httputil
from tornado.http1connection import HTTP1Connection, HTTP1ServerConnection
from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream
from tornado.wsgi import WSGIContainer

from edge_iris.desk.guards import MAX_REQUEST_BYTES, MAX_STRANGER_BYTES
from edge_iris.desk.session import Desk
from edge_iris.desk.throttle import MOST_WAITING

PATIENCE_SECONDS = 10.0  # For a handshake and the headers, and again for a stranger's body.
MOST_STRANGERS = 400  # Connections. This leaves most of the usual 1,024 file descriptors free.

_UPLOAD_SECONDS = 3600.0
_OPERATOR_THREADS = 32
_STRANGER_THREADS = MOST_WAITING + 16
_BUFFER_BYTES = 2**20
_LOOK_SECONDS = 0.25
_SWITCH_SECONDS = 0.0005


def serve_team(app: Flask, desk: Desk, listener: socket.socket, tls: ssl.SSLContext) -> None:
    """Returns when the desk has locked, or when the program is told to stop."""
    # Decrypting a large site sets off full collections, which would scan every imported library.
    gc.freeze()
    # A page gives up the interpreter at each query. While a bundle is being built, it would
    # otherwise wait 5 ms each time to get it back.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Tornado would log each address, which may hold a name, and every stranger's bad handshake.
    for name in ("tornado.access", "tornado.general"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    listener.setblocking(False)
    listener.listen(socket.SOMAXCONN)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(app, desk, listener, tls))


async def _serve(app: Flask, desk: Desk, listener: socket.socket, tls: ssl.SSLContext) -> None:
    told_to_stop = asyncio.Event()
    with suppress(NotImplementedError, RuntimeError):  # Only Unix's main thread has signals.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, told_to_stop.set)
    router = _Router(app, desk, listener.getsockname()[1])
    server = _Server(
        router,
        ssl_options=tls,
        idle_connection_timeout=PATIENCE_SECONDS,
        body_timeout=PATIENCE_SECONDS,
        max_body_size=MAX_STRANGER_BYTES,
        max_buffer_size=_BUFFER_BYTES,
    )
    server.add_socket(listener)
    try:
        while desk.site and not told_to_stop.is_set():
            await asyncio.sleep(_LOOK_SECONDS)
    finally:
        server.stop()
        await server.close_all_connections()
        router.close()


class _Container(WSGIContainer):
    def __init__(self, app: Flask, threads: ThreadPoolExecutor, port: int) -> None:
        super().__init__(app, threads)
        self.port = port

    def environ(self, request: httputil.HTTPServerRequest) -> dict[str, Any]:
        request.host = "server"  # Tornado cannot take the port out of every Host header.
        environ = super().environ(request)
        environ["SERVER_PORT"] = str(self.port)
        # Tornado would otherwise take a download from its thread 8 kB at a time.
        environ["wsgi.file_wrapper"] = lambda file, _: _whole(file)
        environ["wsgi.input_terminated"] = True
        request.body = b""
        return environ


def _whole(file: Any) -> list[bytes]:
    with file:
        return [file.read()]


class _Router(httputil.HTTPServerConnectionDelegate):
    """Strangers have threads of their own, so that they cannot keep an operator waiting."""

    def __init__(self, app: Flask, desk: Desk, port: int) -> None:
        self.strangers: dict[IOStream, None] = {}  # Their connections, oldest first.
        self._desk = desk
        self._threads = ThreadPoolExecutor(_STRANGER_THREADS), ThreadPoolExecutor(_OPERATOR_THREADS)
        self._for_strangers, self._for_operators = (
            _Container(app, threads, port) for threads in self._threads
        )

    def close(self) -> None:
        for threads in self._threads:
            threads.shutdown(wait=False, cancel_futures=True)

    def start_request(
        self, server_conn: object, request_conn: httputil.HTTPConnection
    ) -> httputil.HTTPMessageDelegate:
        return _Reader(cast(HTTP1Connection, request_conn), self._route)

    def _route(self, request: httputil.HTTPServerRequest) -> WSGIContainer:
        if not any(self._desk.find(cookie.value) for cookie in request.cookies.values()):
            return self._for_strangers
        connection = cast(HTTP1Connection, request.connection)
        connection.set_max_body_size(MAX_REQUEST_BYTES)
        connection.set_body_timeout(_UPLOAD_SECONDS)
        self.strangers.pop(connection.stream, None)
        return self._for_operators


class _Reader(httputil.HTTPMessageDelegate):
    """Reads one request into memory, where an eye's image leaves no temporary file."""

    def __init__(
        self,
        connection: HTTP1Connection,
        route: Callable[[httputil.HTTPServerRequest], WSGIContainer],
    ) -> None:
        self._connection, self._route = connection, route
        self._chunks: list[bytes] = []

    def headers_received(
        self,
        start_line: httputil.RequestStartLine | httputil.ResponseStartLine,
        headers: httputil.HTTPHeaders,
    ) -> None:
        self._request = httputil.HTTPServerRequest(
            connection=self._connection,
            start_line=cast(httputil.RequestStartLine, start_line),
            headers=headers,
        )
        self._container = self._route(self._request)

    def data_received(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def finish(self) -> None:
        self._request.body, self._chunks = b"".join(self._chunks), []
        self._container(self._request)

    def on_connection_close(self) -> None:
        self._chunks = []


class _Server(HTTPServer):
    """When strangers hold too many connections, each new one takes the place of their oldest."""

    def handle_stream(self, stream: IOStream, address: tuple[Any, ...]) -> None:
        strangers = cast(_Router, self.request_callback).strangers
        strangers[stream] = None
        if len(strangers) > MOST_STRANGERS:
            oldest = next(iter(strangers))
            del strangers[oldest]
            oldest.close()
        stream.set_nodelay(True)
        super().handle_stream(stream, address)

    def on_close(self, server_conn: object) -> None:
        stream = cast(HTTP1ServerConnection, server_conn).stream
        cast(_Router, self.request_callback).strangers.pop(stream, None)
        super().on_close(server_conn)
