"""Listening for browsers: on loopback, unless `serve` is given another address."""

import os
import socket

from edge_iris.errors import EdgeIrisError

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    return listen_on(LOOPBACK, port, "--port")


def listen_on(host: str, port: int, option: str) -> socket.socket:
    """The socket already accepts connections. Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "this computer has no such name"
        raise EdgeIrisError(
            f"Cannot listen on port {port} of {host}: {cause}. Choose another with {option}."
        ) from None


def address(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
