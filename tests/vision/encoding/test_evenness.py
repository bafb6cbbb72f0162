"""Rendered people who all wear the same make of patterned contact lens."""

from functools import cache

import numpy as np
import pytest

from benchmarks.alterations import LENSES
from edge_iris import match
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import code_records, evidence_by_shift
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery, identify
from tests.vision.rendered import picture

STRANGERS = range(1, 5)


@cache
def wearing(lens, identity, shot=0):
    image = picture(identity, shot, dilation=0.36)
    return LENSES[lens](image, read_eye(image).eye.iris, np.random.default_rng([identity, shot]))


@pytest.mark.parametrize("lens", ["lens with spokes", "lens with dots"])
def test_the_lens_opens_the_door_to_no_stranger_and_its_wearer_gets_in(lens):
    enrolled = read_eye(wearing(lens, 0))
    gallery = Gallery.of([fuse([enrolled.template])])
    strangers = code_records(read_eye(wearing(lens, n)).code for n in STRANGERS)
    assert evidence_by_shift(enrolled.code, strangers).max() > 7, "The lens would fool nobody."
    assert not any(identify(wearing(lens, n), gallery).match for n in STRANGERS)
    assert not any(match(wearing(lens, 0), wearing(lens, n)).same_eye for n in STRANGERS)
    assert identify(wearing(lens, 0, 1), gallery).match
