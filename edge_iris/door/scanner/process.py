"""The scanner process: its end of the pipes to the controller, and its life and death."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Queue

import msgspec

from edge_iris.door.ipc.frames import read_frames, write_frame
from edge_iris.door.ipc.messages import FromScanner, Lost, ToScanner
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable

LAST_GASP_SECONDS = 2.0


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The controller gets a private copy of standard output, and what libraries print goes to
    # standard error, where it cannot be taken for a message.
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    frames = read_frames(os.fdopen(os.dup(0), "rb"))

    def send(message: FromScanner) -> None:
        write_frame(outgoing, msgspec.msgpack.encode(message))

    try:
        orders = next(frames)
        requests: Queue[ToScanner | None] = Queue()
        threading.Thread(target=_listen, args=[frames, requests], daemon=True).start()
        from edge_iris.door.scanner.serve import serve  # Here, so that a failed import is reported.

        config, open_doorway = pickle.loads(orders)
        serve(config, open_doorway, requests, send)
    except Exception as error:
        with suppress(OSError):
            send(_last_words(error))
    sys.stdout.flush()
    os._exit(0)  # A camera library's threads can keep a failed process from ending.


def _listen(frames: Iterator[bytes], requests: Queue[ToScanner | None]) -> None:
    decoder = msgspec.msgpack.Decoder(ToScanner)
    for frame in frames:
        requests.put(decoder.decode(frame))
    # The controller has gone. Even a hung scanner must follow, or it would keep the camera.
    requests.put(None)
    time.sleep(LAST_GASP_SECONDS)
    os._exit(1)


def _last_words(error: Exception) -> Lost:
    if isinstance(error, EdgeIrisError):
        return Lost("camera", printable(str(error)))
    return Lost("scanner", printable(f"The scanner failed: {type(error).__name__}: {error}"))


if __name__ == "__main__":
    main()
