import numpy as np
import pytest
from scipy.stats import norm

from edge_iris.research.rates import Scores


def test_two_normal_distributions_give_their_textbook_rates():
    evenly = norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    scores = Scores.of(evenly, evenly + 4)
    assert scores.equal_error_rate() == pytest.approx(norm.cdf(-2), abs=1e-4)
    assert scores.missed_at(1e-3) == pytest.approx(norm.sf(4 + norm.ppf(1e-3)), abs=1e-3)
    assert scores.admitted_where_owners_pass(0.9) == pytest.approx(
        norm.cdf(norm.ppf(0.9) - 4), abs=1e-4
    )


def test_a_refused_image_is_a_miss_for_its_owner_and_no_stranger_at_all():
    distance = np.array(
        [
            [0.0, 0.1, 0.5, np.nan],
            [0.1, 0.0, 0.4, np.nan],
            [0.5, 0.4, 0.0, np.nan],
            [np.nan] * 4,
        ]
    )
    scores = Scores.of_all_pairs(distance, ["a", "a", "b", "b"])
    assert scores.owners.tolist() == [0.1, np.inf]
    assert scores.strangers.tolist() == [0.4, 0.5]
    assert scores.equal_error_rate() == 0.5


def test_a_rate_needs_five_false_matches_to_be_measured():
    assert Scores.of([0.1], np.linspace(0.4, 0.5, 4999)).missed_at(1e-3) is None
    assert Scores.of([0.1], np.linspace(0.4, 0.5, 5000)).missed_at(1e-3) == 0


@pytest.mark.parametrize(("owners", "strangers"), [([], [0.5] * 9000), ([0.1], [])])
def test_one_kind_of_pair_alone_gives_no_rates(owners, strangers):
    summary = Scores.of(owners, strangers).summary()
    assert summary["eer"] is None
    assert summary["fnmr_at_1e-3"] is None
