"""Two costs on this computer, which the simulated doorway's benchmarks charge and count in."""

import statistics
import time
from collections import deque
from functools import cache

import numpy as np

from benchmarks.speed import yardstick
from edge_iris.simulation.reader_head import FRAME_SIZE

_YARDSTICKS: deque[float] = deque(maxlen=9)


def yardstick_seconds() -> float:
    """The median of the last few, so that it follows the computer's load."""
    started = time.thread_time()
    yardstick()
    _YARDSTICKS.append(time.thread_time() - started)
    return statistics.median(_YARDSTICKS)


@cache
def copying_seconds() -> float:
    """The processor time that it takes to copy one frame out of a camera's four buffers."""
    width, height = FRAME_SIZE
    buffers, kept = np.ones((4, height * 3 // 2, width), np.uint8), deque(maxlen=6)
    times = []
    for number in range(60):
        started = time.thread_time()
        kept.append(buffers[number % len(buffers), :height].copy())
        kept[-1][::16, ::16].mean()
        times.append(time.thread_time() - started)
    return statistics.median(times)
