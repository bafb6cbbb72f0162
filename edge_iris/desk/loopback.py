"""The pages listen on this computer's loopback address, and nowhere else."""

import os
import socket

from edge_iris.errors import EdgeIrisError

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Already accepts connections. Port 0 takes any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise EdgeIrisError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port."
        ) from None


def address(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
