import pytest

from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, stranger_rate, threshold


@pytest.mark.parametrize("eyes", [1, 100, 200_000])
def test_all_of_an_attempts_comparisons_add_up_to_one_in_a_million(eyes):
    assert stranger_rate(threshold(eyes)) * eyes * PROBES_PER_ATTEMPT == pytest.approx(1e-6)


def test_against_a_table_of_the_normal_distribution():
    # Six standard deviations leave 9.866e-10 in the tail, at each of 41 rotations.
    assert stranger_rate(0.5 - 6 * 0.013) == pytest.approx(41 * 9.866e-10, rel=1e-3)


def test_a_larger_gallery_is_stricter_and_an_empty_one_is_not_lax():
    assert threshold(20_000) < threshold(100) < threshold(1) == threshold(0)
