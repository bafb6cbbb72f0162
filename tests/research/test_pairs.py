import numpy as np
import pytest

from edge_iris.research import pairs
from edge_iris.research.pairs import all_distances
from edge_iris.simulation.eyes import photograph
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.matching import all_pairs
from edge_iris.vision.pipeline import read_eye
from tests.vision.rendered import template


def test_each_entry_is_the_distance_of_its_two_images_alone():
    a, b, c = (read_eye(photograph(*shot)).template.code for shot in ((0, 0), (0, 1), (1, 0)))
    matrix = all_distances([a, None, b, c])
    assert matrix[0, 2] == matrix[2, 0] == pytest.approx(distance(a, b))
    assert matrix[2, 3] == matrix[3, 2] == pytest.approx(distance(b, c))
    assert np.isnan(matrix).sum() == 7
    assert np.isnan(matrix[1]).all()


def test_no_codes_give_no_distances():
    assert np.isnan(all_distances([None, None])).all()


def test_every_pair_across_several_blocks_has_the_distance_that_a_door_would_find(monkeypatch):
    monkeypatch.setattr(pairs, "_ROWS_AT_ONCE", 5)
    monkeypatch.setattr(all_pairs, "_AT_ONCE", 2)
    codes = [template(eye, shot, tilt=9 * shot).code for shot in range(3) for eye in range(3)]
    expected = [[distance(one, other) for other in codes] for one in codes]
    assert np.allclose(all_distances(codes), expected, rtol=0, atol=1e-6)
