import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from edge_iris.research.kadim.matching import distances, min_max, two_means


def test_scaling_takes_its_range_from_the_enrolled_and_clips_the_rest():
    enrolled = np.array([[10.0, 1], [20, 1 + 1e-15]])
    assert min_max(np.array([[15.0, 1], [99, 7], [0, 0]]), enrolled).tolist() == [
        [0.5, 0],
        [1, 0],
        [0, 0],
    ]


def test_clusters_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    codes = rng.normal(size=(5, 10, 3))
    codes[:, :4] += 20
    for eye, ours in zip(codes, two_means(codes, rng), strict=True):
        theirs = KMeans(2, n_init=3, random_state=0).fit(eye).cluster_centers_
        np.testing.assert_allclose(np.sort(ours, axis=0), np.sort(theirs, axis=0))


def test_identical_codes_give_that_code_twice():
    assert two_means(np.ones((4, 2)), np.random.default_rng(0)).tolist() == [[1, 1], [1, 1]]


def test_the_distance_is_to_the_nearer_template():
    rng = np.random.default_rng(0)
    queries, templates = rng.random((4, 6)), rng.random((3, 2, 6))
    expected = np.minimum(cdist(queries, templates[:, 0]), cdist(queries, templates[:, 1]))
    np.testing.assert_allclose(distances(queries, templates), expected)
