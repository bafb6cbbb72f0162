"""Sits before a page's camera through Flask's test client, as static/camera.js does."""

import re
from functools import cache
from itertools import count

import cv2
import numpy as np

from edge_iris.simulation.eyes import photograph

FRAME_MS = 100
NOBODY = np.full((720, 1280), 120, np.uint8)


@cache
def eye(identity, shot=0, colour=False):
    return photograph(identity, shot, colour=colour)


def face(*, left, right):
    """As a camera sees it: the person's left eye is on the right."""
    return np.hstack([eye(right), eye(left)])


def jpeg(picture, number=0):
    """No two numbers in a row of a hundred give the same frame, nor the same crop of an eye."""
    moved = np.roll(picture, (number % 10, number // 10 % 10), axis=(0, 1))
    moved = cv2.add(moved, np.full_like(moved, number % 7))
    pixels = moved[..., ::-1] if moved.ndim == 3 else moved
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()


class Sitter:
    def __init__(self, client, page):
        self.client, self.run, self.ms = client, "first", 0
        self.url = re.search(r'data-url="([^"]+)"', client.get(page).text)[1]
        self._numbers = count()

    def put(self, path, data=b"", **query):
        return self.client.put(f"{self.url}/{path}", data=data, query_string=query)

    def send(self, picture, ms=FRAME_MS):
        number = next(self._numbers)
        self.ms += ms
        return self.put("frame", jpeg(picture, number), run=self.run, ms=self.ms)

    def show(self, picture, until=lambda answer: True, ms=FRAME_MS, most=60):
        """Returns the first answer that `until` is true of."""
        for _ in range(most):
            response = self.send(picture, ms)
            assert response.status_code == 200, response.text
            if until(response.json):
                return response.json
        raise AssertionError(f"After {most} frames: {response.json}")
