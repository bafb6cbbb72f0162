"""Times open-iris's encoder and matcher. `benchmarks.speed` runs this in open-iris's own Python.

Neither needs its segmentation model: the encoder is given a random 128x360 strip.
"""

import json
import statistics
import time

import cv2
import iris
import numpy as np


def milliseconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main():
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    filters, encoder = iris.ConvFilterBank(), iris.IrisEncoder()
    matcher = iris.HammingDistanceMatcher()
    strip = iris.NormalizedIris(
        normalized_image=rng.integers(256, size=(128, 360), dtype=np.uint8),
        normalized_mask=np.ones((128, 360), bool),
    )
    template = encoder(filters(strip))
    figures = {
        "version": iris.__version__,
        "encode": milliseconds(lambda: encoder(filters(strip)), 7),
        "compare": milliseconds(lambda: matcher.run(template, template), 25),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
