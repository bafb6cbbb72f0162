import math
from dataclasses import replace

import numpy as np
import pytest

from edge_iris.simulation.reflex import Reflex, pupil_mm

LIT = [(1.0, math.inf)]


def fall(reflex, seconds, lit=LIT):
    return 1 - reflex.dilation(seconds, lit) / reflex.dilation(seconds)


def in_a_hall(seed=0):
    return Reflex.of(seed, 35, ambient_lux=100, white_lux=140)


def test_sizes_are_those_of_the_published_formula():
    # Its limits are 7.75 and 2 mm at the reference age, and 846 lies a third of the way down.
    sizes = [pupil_mm(flux, 28.58) for flux in (0, 846, 1e15)]
    assert sizes == pytest.approx([7.75, 7.75 - 5.75 / 3, 2], abs=0.01)
    assert pupil_mm(0, 78.58) == pytest.approx(7.75 - 50 * 0.052786, abs=0.01)


def test_it_begins_in_200_to_350_ms_and_is_mostly_over_after_1300():
    for reflex in map(in_a_hall, range(20)):
        assert fall(reflex, 1.2) == 0 < fall(reflex, 1.36)
        assert fall(reflex, 2.3) > 0.85 * fall(reflex, 4)


def test_age_weakens_it_and_open_shade_leaves_almost_nothing():
    young, old, dazzled = (
        np.mean([fall(Reflex.of(seed, *who, 140), 3) for seed in range(20)])
        for who in ((25, 100), (80, 100), (25, 3000))
    )
    assert 0.15 < young < 0.22
    assert old < 0.75 * young
    assert dazzled < 0.015


def test_the_pupil_widens_again_after_the_light():
    assert fall(in_a_hall(), 2.3, [(1, 2)]) > 10 * fall(in_a_hall(), 8, [(1, 2)]) > 0


def test_some_pupils_do_not_answer():
    assert fall(replace(in_a_hall(), amplitude=0), 3) == 0
