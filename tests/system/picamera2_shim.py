"""What picamera2 needs beneath it to run on libcamera's virtual pipeline. Loaded on the SD card.

picamera2's own code runs unchanged but for the list of raw modes. The virtual camera has no
exposure, focus or crop, so those controls are not exercised.
"""

import contextlib
import os
import queue
import sys
import threading
import time
import types
from pathlib import Path
from unittest.mock import MagicMock

import libcamera

PERIOD = 1 / 14


def before_import():
    """Stand-ins for the screen preview and the DNG writer, which the door never calls."""
    for name in ("kms", "pidng", "pidng.camdefs", "pidng.core"):
        sys.modules[name] = MagicMock()


def after_import():
    from picamera2 import Picamera2

    Picamera2._get_raw_modes = _modes
    _provide_buffers()
    _pace_frames()
    # The pipeline never sets a frame's status, and picamera2 drops a frame that has no good one.
    good = types.SimpleNamespace(status=libcamera.FrameMetadata.Status.Success, sequence=0)
    libcamera.FrameBuffer.metadata = property(lambda buffer: good)
    libcamera.FrameBuffer = _two_planes(libcamera.FrameBuffer)


def _modes(picamera):
    stream = picamera.camera.generate_configuration([libcamera.StreamRole.Viewfinder]).at(0)
    return [{"format": "SBGGR10", "size": (stream.size.width, stream.size.height)}]


def _provide_buffers():
    from picamera2 import dma_heap
    from picamera2.allocators import dmaallocator

    if Path("/dev/dma_heap/system").exists():  # A real heap, under another name than a Pi's.
        dma_heap.heapNames[:] = ["/dev/dma_heap/system"]
        return

    def allocate(name, size):
        descriptor = os.memfd_create(name)
        os.ftruncate(descriptor, size)
        return dma_heap.UniqueFD(descriptor)

    dmaallocator.DmaHeap = lambda: types.SimpleNamespace(alloc=allocate, close=lambda: None)
    dmaallocator.fcntl = types.SimpleNamespace(ioctl=lambda *arguments: 0)


def _two_planes(frame_buffer):
    """picamera2 describes a frame as one plane; the pipeline writes brightness and colour apart."""

    def make(planes):
        grey, colour = planes[0], frame_buffer.Plane()
        colour.fd, colour.length = grey.fd, grey.length // 3
        colour.offset = grey.length = 2 * colour.length
        return frame_buffer([grey, colour])

    make.Plane = frame_buffer.Plane
    return make


def _pace_frames():
    """The pipeline fills a request the moment that it is queued; a sensor keeps time."""
    waiting = queue.Queue()
    queue_now = libcamera.Camera.queue_request

    def pace():
        while True:
            camera, request = waiting.get()
            time.sleep(-time.monotonic() % PERIOD)
            with contextlib.suppress(RuntimeError):  # The camera has been stopped meanwhile.
                queue_now(camera, request)

    libcamera.Camera.queue_request = lambda camera, request: waiting.put((camera, request))
    threading.Thread(target=pace, daemon=True).start()
