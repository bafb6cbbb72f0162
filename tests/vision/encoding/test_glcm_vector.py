import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from edge_iris.vision.encoding import glcm_vector
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip

PIXELS = np.random.default_rng(0).standard_normal((ROWS, COLUMNS)).astype(np.float32)
ALL = np.ones(PIXELS.shape, bool)


def strip(pixels, usable):
    return Strip(pixels, usable, 100, 0.4, fine=None, visibility=None)


def test_tile_contrast_follows_scikit_image():
    levels = glcm_vector.equal_levels(glcm_vector.bands(PIXELS)[2], ALL)
    starts = range(0, COLUMNS - 18, 4)
    matrices = [graycomatrix(levels[4:8, at : at + 18], [2], [0], 8, True, True) for at in starts]
    expected = [graycoprops(matrix, "contrast").item() for matrix in matrices]
    ours = glcm_vector.tile_features(strip(PIXELS, ALL))[1, : len(starts), 4]
    assert np.corrcoef(np.arctanh(ours), expected)[0, 1] == pytest.approx(1, abs=1e-4)


def test_levels_hold_equal_shares_of_the_usable_pixels():
    usable = PIXELS > 0
    counts = np.bincount(glcm_vector.equal_levels(PIXELS, usable)[usable])
    assert len(counts) == 8
    assert np.ptp(counts) <= 3


def test_a_turned_strip_gives_the_upright_vector_at_that_tilt():
    upright = glcm_vector.vectors_at_every_tilt(glcm_vector.tile_features(strip(PIXELS, ALL)))
    turned = glcm_vector.tile_features(strip(np.roll(PIXELS, -8, axis=1), ALL))
    likeness = glcm_vector.vectors_at_every_tilt(turned) @ upright[len(upright) // 2]
    assert likeness.argmax() == len(upright) // 2 + 2
    assert likeness.max() == pytest.approx(1, abs=1e-3)


def test_hidden_tiles_are_zero():
    usable = ALL.copy()
    usable[:, :64] = False
    tiles = glcm_vector.tile_features(strip(PIXELS, usable))
    assert not tiles[:, :12].any()
    assert tiles[:, 20:50].all()
    assert not glcm_vector.tile_features(strip(PIXELS, ~ALL)).any()
