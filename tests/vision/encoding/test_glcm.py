import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from edge_iris.vision.encoding import glcm

# The example in Haralick, Shanmugam and Dinstein (1973), figure 2.
HARALICK = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]])
HORIZONTAL = np.array([[4, 2, 1, 0], [2, 4, 0, 0], [1, 0, 6, 1], [0, 0, 1, 2]])


def test_the_matrix_is_haralicks():
    assert glcm.cooccurrence(HARALICK, 4, (0, 1)) == pytest.approx(HORIZONTAL / 24)


def test_features_of_a_matrix_worked_by_hand():
    # i + j is 0, 1 or 2 with chances 5/8, 2/8 and 1/8, so its mean is 1/2.
    p = np.array([[5, 1], [1, 1]]) / 8
    assert glcm.Moments.of(p).contrast() == pytest.approx(1 / 4)
    assert glcm.Moments.of(p).correlation() == pytest.approx((1 / 8 - 1 / 16) / (3 / 16))
    assert glcm.Moments.of(p).cluster_shade() == pytest.approx((-5 + 2 + 27) / 64)
    assert glcm.Moments.of(p).cluster_prominence() == pytest.approx((5 + 2 + 81) / 128)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(
    ("offset", "degrees"), [((0, 1), 0), ((1, 1), 45), ((1, 0), 90), ((1, -1), 135)]
)
def test_matrix_and_features_agree_with_scikit_image(offset, degrees, symmetric):
    levels = np.random.default_rng(0).binomial(7, 0.3, (17, 23)).astype(np.uint8)
    theirs = graycomatrix(levels, [1], [np.radians(degrees)], 8, symmetric, normed=True)
    ours = glcm.cooccurrence(levels, 8, offset, symmetric)
    assert ours == pytest.approx(theirs[:, :, 0, 0])
    assert glcm.Moments.of(ours).contrast() == pytest.approx(graycoprops(theirs, "contrast").item())
    assert glcm.Moments.of(ours).correlation() == pytest.approx(
        graycoprops(theirs, "correlation").item()
    )


def test_a_stack_of_matrices_gives_each_its_own_value():
    stack = np.array([[[0.5, 0], [0, 0.5]], [[0, 0.5], [0.5, 0]], [[1, 0], [0, 0]]])
    assert glcm.Moments.of(stack).contrast() == pytest.approx([0, 1, 0])
    assert glcm.Moments.of(stack).correlation() == pytest.approx([1, -1, 1])
