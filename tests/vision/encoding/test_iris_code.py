import cv2
import numpy as np
import pytest

from edge_iris.vision.encoding.iris_code import (
    BANDS,
    SHIFTS,
    IrisCode,
    agreement,
    best_shift,
    distance,
    distances_by_shift,
    encode,
    turned,
)
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip
from edge_iris.vision.threshold import STRANGER_SPREAD, threshold


def random_signs(seed):
    return np.random.default_rng(seed).integers(-1, 2, (BANDS, ROWS, COLUMNS), dtype=np.int8)


def test_packed_counting_equals_counting_bit_by_bit():
    one, other = random_signs(0), random_signs(1)
    probes = turned(IrisCode.of(one).planes, SHIFTS)
    surplus, compared = agreement(probes, IrisCode.of(other).planes[None])
    products = [np.roll(one, shift, axis=-1) * other for shift in SHIFTS]
    assert surplus[0].tolist() == [product.sum() for product in products]
    assert compared[0].tolist() == [np.count_nonzero(product) for product in products]


def test_signs_survive_packing():
    assert np.array_equal(IrisCode.of(random_signs(0)).signs(), random_signs(0))


@pytest.mark.parametrize(("columns", "found"), [(-20, True), (7, True), (20, True), (21, False)])
def test_a_turn_is_found_up_to_28_degrees(columns, found):
    code, rolled = IrisCode.of(random_signs(0)), IrisCode.of(np.roll(random_signs(0), columns, -1))
    assert (distance(code, rolled) <= threshold(1)) == found
    assert (best_shift(code, rolled) == columns) == found


def test_distance_is_the_same_either_way():
    one, other = IrisCode.of(random_signs(0)), IrisCode.of(random_signs(1))
    assert distance(one, other) == distance(other, one)


@pytest.mark.parametrize("known_columns", [0, 20])
def test_a_code_with_few_bits_does_not_even_match_itself(known_columns):
    signs = random_signs(0)
    signs[..., known_columns:] = 0
    assert distance(IrisCode.of(signs), IrisCode.of(signs)) == 0.5


@pytest.mark.parametrize(("blur", "hidden_columns"), [(0.3, 0), (0.3, 140), (1.5, 0), (4, 60)])
def test_strangers_spread_no_wider_than_modelled_at_any_blur_or_mask(blur, hidden_columns):
    usable = np.broadcast_to(np.arange(COLUMNS) >= hidden_columns, (ROWS, COLUMNS))
    noise = np.random.default_rng(0).standard_normal((60, ROWS, COLUMNS), np.float32)
    codes = [
        encode(Strip(cv2.GaussianBlur(one, (0, 0), blur), usable, 100, None, None)) for one in noise
    ]
    planes = np.array([code.planes for code in codes[20:]])
    weights = np.array([code.weight for code in codes[20:]])
    spread = np.std([distances_by_shift(code, planes, weights) for code in codes[:20]])
    assert 0.5 < spread / STRANGER_SPREAD < 1.03
