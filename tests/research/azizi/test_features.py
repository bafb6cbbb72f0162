import numpy as np
import pytest

from edge_iris.research.azizi import features


def test_the_matrices_have_the_printed_sizes():
    rows = np.zeros((8, 240))
    shapes = [matrix.shape for matrix in features.coefficient_matrices(rows, 21)]
    assert shapes == [(4, 120), (16, 120), (20, 120)]
    assert len(features.coefficient_matrices(rows, 56)) == 8


@pytest.mark.parametrize(
    ("quantiser", "levels"),
    [
        ("fixed range", [0, 3, 4, 4, 5, 5, 7, 7]),
        ("own range", [0, 3, 4, 4, 4, 4, 5, 7]),
        ("equal frequency", [0, 1, 2, 3, 4, 5, 6, 7]),
        ("unit range", [0, 0, 4, 7, 7, 7, 7, 7]),
    ],
)
def test_each_quantiser(quantiser, levels):
    coefficients = np.array([-40, -1, 0.5, 2, 5, 7, 13, 40])
    assert features.quantise(coefficients, quantiser).tolist() == levels


def test_stripes_give_the_seven_features_worked_by_hand():
    # Levels 1 and 8 in turn: two directions always cross a stripe, and the third never does.
    stripes = np.tile([-99.0, 99.0], (4, 10))
    expected = {
        "energy": 2 / 9 + 2 / 36,
        "contrast": 49 * 2 / 3,
        "correlation": -1 / 3,
        "homogeneity": 1 / 3 + 2 / 3 / 50,
        "autocorrelation": 8 * 2 / 3 + (1 + 64) / 6,
        "dissimilarity": 7 * 2 / 3,
        "inertia": 49 * 2 / 3,
    }
    assert dict(zip(features.FEATURES, features.vector([stripes]), strict=True)) == pytest.approx(
        expected
    )
