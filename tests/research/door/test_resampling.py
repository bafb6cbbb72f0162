import numpy as np
import pytest

from edge_iris.research.door.resampling import Resamples


def resamples(people, count=2000):
    return Resamples([str(person) for person in people], count, np.random.default_rng(0))


def test_more_images_of_the_same_people_do_not_narrow_the_interval():
    people = np.repeat(np.arange(100), 50)
    share = resamples(people).share(people < 50)
    # The binomial interval of 100 trials, not of 5,000.
    assert (share.mean, share.low, share.high) == pytest.approx((0.5, 0.4, 0.6), abs=0.015)


def test_what_never_happened_gets_the_exact_binomial_bound():
    never, always = (resamples(range(100)).share([outcome] * 100) for outcome in (False, True))
    assert (never.mean, never.low, never.high) == pytest.approx((0, 0, 0.0362), abs=1e-4)
    assert (always.mean, always.low, always.high) == pytest.approx((1, 0.9638, 1), abs=1e-4)


def test_close_pairs_vanish_with_the_one_person_who_is_in_them_all():
    first, second = np.triu_indices(50, 1)
    distances = np.where(first == 0, 0.1, 0.5)
    under = resamples(range(50)).pairs_under(first, second, distances, np.array([0.1, 0.2, 0.6]))
    assert (under[0] == 0).all()
    assert under[1].mean() == pytest.approx(2 / 50, rel=0.1)
    assert np.mean(under[1] == 0) == pytest.approx((49 / 50) ** 50, abs=0.04)
    assert (under[2] == 1).all()
