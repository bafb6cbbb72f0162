from types import SimpleNamespace

import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from edge_iris.research.kadim import features
from edge_iris.vision.eye import Boundary

BANDS = np.random.default_rng(0).beta(2, 3, (3, 40, 40))


@pytest.mark.parametrize(
    ("rgb", "ihs"),
    [
        ((255, 0, 0), (1 / 3, 0, 1)),
        ((0, 255, 0), (1 / 3, 1 / 3, 1)),
        ((0, 0, 255), (1 / 3, 2 / 3, 1)),
        ((204, 204, 102), (2 / 3, 1 / 6, 0.4)),
        ((51, 51, 51), (0.2, 0, 0)),
        ((0, 0, 0), (0, 0, 0)),
    ],
)
def test_known_colours(rgb, ihs):
    assert features.to_ihs(np.array([[rgb]], np.uint8)).ravel() == pytest.approx(ihs)


def test_levels_are_equal_steps():
    values = np.array([0, 0.124, 0.125, 0.5, 0.99, 1])
    assert features.quantise(values, 8).tolist() == [0, 0, 1, 4, 7, 7]


def test_a_wide_iris_gives_its_own_pixels_midway_across_the_ring():
    image = np.random.default_rng(0).integers(0, 256, (576, 768, 3), np.uint8)
    eye = SimpleNamespace(pupil=Boundary(384, 288, 70), iris=Boundary(384, 288, 270))
    assert np.array_equal(features.cut_patch(image, eye), image[224:354, 490:620])
    assert np.array_equal(features.cut_patch(image, eye, 90), image[54:184, 320:450])


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_small_iris_gives_a_full_patch_of_nothing_but_iris(degrees):
    y, x = np.indices((240, 320))
    ring = (np.hypot(x - 163, y - 120) > 20) & (np.hypot(x - 160, y - 120) < 55)
    eye = SimpleNamespace(pupil=Boundary(163, 120, 20), iris=Boundary(160, 120, 55))
    patch = features.cut_patch(ring.astype(np.uint8) * 200, eye, degrees)
    assert patch.shape == (130, 130)
    assert (patch == 200).all()


def test_features_are_scikit_images_averaged_over_four_directions():
    code = dict(zip(features.NAMES, features.iris_code(features.matrices(BANDS, 8)), strict=True))
    for name, band in zip("IHS", BANDS, strict=True):
        angles = np.arange(4) * np.pi / 4
        p = graycomatrix((band * 8).astype(np.uint8), [1], angles, 8, symmetric=True, normed=True)
        for ours, theirs in {
            "energy": "ASM",
            "entropy": "entropy",
            "inverse difference moment": "homogeneity",
            "inertia": "contrast",
            "contrast": "contrast",
            "correlation": "correlation",
        }.items():
            assert code[f"{ours} ({name})"] == pytest.approx(graycoprops(p, theirs).mean())
        assert code[f"ASMU ({name})"] == pytest.approx(1)


def test_merging_levels_equals_counting_again():
    merged = features.coarsened(features.matrices(BANDS, 64), 4)
    np.testing.assert_allclose(merged, features.matrices(BANDS, 4))
