import numpy as np
import pytest

from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.matching.lookalikes import LookalikeIndex, turned_onto
from edge_iris.vision.threshold import threshold
from tests.vision.rendered import template

PLACES = {1: 3, 2: 1100}


@pytest.fixture(scope="module")
def index():
    """Two rendered eyes, among enough unrelated codes to fill several blocks."""
    index, rng, signs = LookalikeIndex(), np.random.default_rng(0), template(3).code.signs()
    eyes = {place: template(eye).code for eye, place in PLACES.items()}
    for place in range(1200):
        rows = [np.roll(row, rng.integers(signs.shape[-1]), -1) for row in signs.swapaxes(0, 1)]
        index.add(eyes.get(place) or IrisCode.of(np.stack(rows, 1)))
    return index


@pytest.mark.parametrize("eye", PLACES)
@pytest.mark.parametrize("tilt", [-15, 0, 15])
def test_another_picture_of_an_eye_is_shortlisted(index, eye, tilt):
    assert PLACES[eye] in index.search(template(eye, 1, tilt=tilt).code).upright


@pytest.mark.parametrize(("step", "shift"), [(1, 64), (1, 128), (1, 201), (-1, 0), (-1, 77)])
def test_a_turned_or_mirrored_picture_is_shortlisted_and_turned_back(index, step, shift):
    known = template(2).code
    code = IrisCode.of(np.roll(template(2, 1).code.signs()[..., ::step], shift, axis=-1))
    assert PLACES[2] in index.search(code).turned
    assert distance(turned_onto(code, known), known) < threshold(20_000) < distance(code, known)
