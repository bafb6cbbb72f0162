import numpy as np
import pytest

from edge_iris.research.kadim.trials import Trial


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_k_means_helps_a_person_with_two_looks(rng):
    codes = np.array([[0, 10, 0, 10], [4, 4, 4, 4], [6, 6, 6, 6]], float)[..., None]
    trial = Trial(codes, np.arange(4))
    assert trial.recognised([[0]], rng).tolist() == [[1, 1, 1]]
    assert trial.recognised([[0]], rng, k_means=False)[0, 0] == 0


def test_selection_finds_the_features_that_tell_people_apart(rng):
    codes = rng.random((9, 3, 12))
    codes[..., 3], codes[..., 7] = np.arange(9)[:, None] // 3, np.arange(9)[:, None] % 3
    orders, shares = Trial(codes, np.arange(3)).forward_selection(rng)
    assert [sorted(order[:2]) for order in orders] == [[3, 7]] * 3
    assert all(len(set(order)) == 10 for order in orders)
    assert shares[0] == 1


def test_noise_scores_chance_unless_the_tested_codes_are_enrolled(rng):
    noise = rng.random((20, 10, 3, 30))
    fair = np.mean([Trial(codes, np.arange(3)).forward_selection(rng)[1] for codes in noise])
    loose = np.mean([Trial(codes, None).forward_selection(rng)[1] for codes in noise])
    assert fair == pytest.approx(0.1, abs=0.04)
    assert loose > 0.8
