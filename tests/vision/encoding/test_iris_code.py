import cv2
import numpy as np
import pytest

from edge_iris.vision.encoding.bit_planes import BANDS, agreement, turned
from edge_iris.vision.encoding.coder import signs_of
from edge_iris.vision.encoding.iris_code import (
    SHIFTS,
    IrisCode,
    best_shift,
    code_records,
    distance,
    distances,
    evidence_by_shift,
)
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, strip_of
from edge_iris.vision.threshold import distance_at, threshold


def code_of(signs):
    return IrisCode.of(signs)


def random_signs(seed):
    return np.random.default_rng(seed).integers(-1, 2, (BANDS, ROWS, COLUMNS), dtype=np.int8)


def test_packed_counting_equals_counting_bit_by_bit():
    one, other = random_signs(0), random_signs(1)
    probes = turned(code_of(one).planes, SHIFTS)
    surplus, compared = agreement(probes, code_of(other).planes[None])
    products = [np.roll(one, shift, axis=-1) * other for shift in SHIFTS]
    assert surplus[0].tolist() == [product.sum() for product in products]
    assert compared[0].tolist() == [np.count_nonzero(product) for product in products]


def test_signs_survive_packing():
    assert np.array_equal(code_of(random_signs(0)).signs(), random_signs(0))


@pytest.mark.parametrize(("columns", "found"), [(-20, True), (7, True), (20, True), (22, False)])
def test_a_turn_is_found_up_to_28_degrees(columns, found):
    code, rolled = code_of(random_signs(0)), code_of(np.roll(random_signs(0), columns, -1))
    assert (distance(code, rolled) <= threshold(1)) == found
    assert (best_shift(code, rolled) == columns) == found


def test_distance_is_the_same_either_way():
    one, other = code_of(random_signs(0)), code_of(random_signs(1))
    assert distance(one, other) == distance(other, one)


@pytest.mark.parametrize("known_columns", [0, 20])
def test_a_code_with_few_bits_does_not_even_match_itself(known_columns):
    signs = random_signs(0)
    signs[..., known_columns:] = 0
    assert distance(code_of(signs), code_of(signs)) == 0.5


@pytest.mark.parametrize(("blur", "hidden_columns"), [(0.3, 0), (0.3, 140), (1.5, 0), (4, 60)])
def test_strangers_spread_no_wider_than_modelled_at_any_blur_or_mask(blur, hidden_columns):
    codes = noise_codes(60, blur, hidden_columns)
    records = code_records(codes[20:])
    assert 0.5 < np.std([evidence_by_shift(code, records) for code in codes[:20]]) < 1.03


def noise_codes(count, blur, hidden_columns=0):
    """Random textures that fade toward the limbus, as an iris's does, under a sensor's noise."""
    visibility = np.tile(np.arange(COLUMNS) >= hidden_columns, (ROWS, 1)).astype(np.float32)
    shape = count, 2, 2 * ROWS, 2 * COLUMNS
    contrast, codes = np.linspace(0.08, 0.03, 2 * ROWS, dtype=np.float32)[:, None], []
    for white, grain in np.random.default_rng(0).standard_normal(shape, np.float32):
        texture = cv2.GaussianBlur(white, (0, 0), 2 * blur)
        fine = np.exp(contrast * texture / texture.std() + 0.005 * grain)
        codes.append(IrisCode.of(signs_of(strip_of(fine, visibility, 100, 0.4))[0]))
    return codes


def test_the_elastic_comparison_passes_no_more_strangers_than_modelled():
    codes = noise_codes(200, 0.6)
    records = code_records(codes[100:])
    apart = np.concatenate([distances(code, records) for code in codes[:100]])
    # The model gives 100 and 10 of these 10,000 pairs.
    assert 10 < np.count_nonzero(apart <= distance_at(1e-2)) <= 100
    assert np.count_nonzero(apart <= distance_at(1e-3)) <= 10


def test_an_iris_that_has_stretched_unevenly_matches_although_no_one_rotation_fits():
    signs, columns = random_signs(0), np.arange(COLUMNS)
    moved = signs[..., columns - np.rint(3 * np.sin(columns * 2 * np.pi / COLUMNS)).astype(int)]
    moved[..., 100:180] = np.roll(moved[..., 100:180], 1, axis=1)
    noisy = np.where(np.random.default_rng(1).random(signs.shape) < 0.4, moved, random_signs(2))
    one, other = code_of(signs), code_of(noisy)
    assert evidence_by_shift(one, code_records([other])).max() < 6
    assert distance(one, other) == distance(other, one) < threshold(200_000)


def test_a_code_matches_itself_best_of_all():
    code, other = noise_codes(2, 0.6)
    assert distance(code, code) < 0.2 < threshold(1) < distance(code, other)
