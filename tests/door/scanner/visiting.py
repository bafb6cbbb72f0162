"""Visits in the simulated doorway, on its simulated clock."""

import cv2
import numpy as np

from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.visit import Lookup, Visit, VisitSettings, attend
from edge_iris.protocol.rules import Person
from edge_iris.simulation.doorway import CONFIG
from edge_iris.simulation.head import Head
from edge_iris.simulation.reader_head import FRAME_SIZE
from edge_iris.vision.search import Gallery
from tests.door.paired import enrolled_eye

ON_THE_LEFT = Head(0, (-8, 0, 15))  # Its left eye is in the picture's left half.


def ada_and_bob():
    gallery = Gallery.of([enrolled_eye("ada"), enrolled_eye("bob")])
    return Lookup.of(gallery, [Person("ada"), Person("bob")])


def visit_at(doorway, lookup, config=CONFIG, feedback=None, lingerers=None):
    visit = Visit(VisitSettings.of(config, doorway.optics), lookup, lingerers)
    return attend(doorway, visit, feedback or Feedback())


def side_by_side(left, right):
    """Each sight fills its own half of the frame."""

    def sight(seconds, now, region):
        columns = region.left + region.step * np.arange(region.shape[1])
        on_the_left = columns < FRAME_SIZE[0] / 2
        if on_the_left.all() or not on_the_left.any():
            return (left if on_the_left[0] else right)(seconds, now, region)
        return np.where(on_the_left, left(seconds, now, region), right(seconds, now, region))

    return sight


def changing(at, first, then):
    return lambda seconds, *rest: (first if seconds < at else then)(seconds, *rest)


def blurred(sight):
    """As through a smeared lens."""
    return lambda seconds, now, region: cv2.GaussianBlur(
        sight(seconds, now, region), (0, 0), 4 / region.step
    )
