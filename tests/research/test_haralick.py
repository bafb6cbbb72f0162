import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from edge_iris.research import haralick


@pytest.mark.parametrize(
    ("feature", "name"),
    [
        (haralick.energy, "ASM"),
        (haralick.entropy, "entropy"),
        (haralick.homogeneity, "homogeneity"),
        (haralick.dissimilarity, "dissimilarity"),
    ],
)
def test_features_agree_with_scikit_image(feature, name):
    image = np.random.default_rng(0).binomial(7, 0.4, (20, 30)).astype(np.uint8)
    p = graycomatrix(image, [1], [0, np.pi / 2], 8, symmetric=True, normed=True)
    np.testing.assert_allclose(feature(p.transpose(2, 3, 0, 1)), graycoprops(p, name))


def test_the_others_agree_with_a_matrix_worked_by_hand():
    # Both means are 1.25, so the four cells lie 0.5, 1, 1 and 1.5 from them.
    p = np.array([[0.6, 0.15], [0.15, 0.1]])
    assert haralick.max_probability(p) == 0.6
    assert haralick.autocorrelation(p) == pytest.approx(0.6 + 2 * 0.3 + 4 * 0.1)
    assert haralick.absolute_cluster_moment(p, 3) == pytest.approx(0.075 + 0.3 + 0.3375)
    assert haralick.absolute_cluster_moment(p, 4) == pytest.approx(0.0375 + 0.3 + 0.50625)
