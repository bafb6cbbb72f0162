import numpy as np
import pytest

from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.encoding.template import CENTROID_SCALE, Template
from edge_iris.vision.threshold import threshold
from tests.vision.rendered import template


@pytest.mark.parametrize("shots", [[0], [0, 0, 0], [0, 1], [0, 1, 2, 3]])
def test_any_number_of_images_gives_two_centroids_and_a_code_that_matches(shots):
    eye = fuse([template(1, shot) for shot in shots])
    assert len(eye.centroids) == 2
    assert distance(template(1, 7).code, eye.code) < threshold(20_000)


def test_the_centroids_are_the_means_of_two_plain_clusters():
    code, rng = template(1).code, np.random.default_rng(0)
    kinds = rng.standard_normal((2, *template(1).tiles.shape), np.float32)
    noise = 0.2 * rng.standard_normal((6, *kinds.shape[1:]), np.float32)
    templates = [Template(code, kinds[n % 2] + noise[n]) for n in range(6)]
    upright = np.array([each.vectors[len(each.vectors) // 2] for each in templates])
    means = sorted([upright[::2].mean(axis=0).tolist(), upright[1::2].mean(axis=0).tolist()])
    found = sorted((fuse(templates).centroids / CENTROID_SCALE).tolist())
    assert np.allclose(found, means, atol=1 / CENTROID_SCALE)


def test_noisy_tilted_images_fuse_into_a_better_code_than_any_one():
    noisy = [template(1, shot, noise=30, tilt=8 * shot - 8) for shot in range(3)]
    visit = template(1, 7).code
    assert distance(visit, fuse(noisy).code) < min(distance(visit, t.code) for t in noisy)


def test_the_same_images_give_the_same_entry():
    templates = [template(1, shot) for shot in range(4)]
    assert fuse(templates).to_bytes() == fuse(templates).to_bytes()


def test_a_bit_that_under_a_third_of_the_images_know_is_left_unknown():
    whole = template(1)
    signs = whole.code.signs()
    signs[..., :60] = 0
    covered = Template(IrisCode.of(signs), whole.tiles)
    assert fuse([whole, covered, covered]).code.signs()[..., :60].any()
    assert not fuse([whole, covered, covered, covered]).code.signs()[..., :60].any()
