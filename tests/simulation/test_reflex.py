import math
from dataclasses import replace

import numpy as np
import pytest

from edge_iris.simulation.reflex import Reflex

LIT = [(1.0, math.inf)]


def fall(reflex, seconds, lit=LIT):
    return 1 - reflex.dilation(seconds, lit) / reflex.dilation(seconds)


@pytest.mark.parametrize(("age", "brightness"), [(20, 0), (45, 0.5), (90, 1)])
def test_it_begins_in_200_to_350_ms_and_takes_10_to_40_percent(age, brightness):
    for seed in range(20):
        reflex = Reflex.of(seed, age, brightness)
        assert fall(reflex, 1.2) == 0 < fall(reflex, 1.36)
        assert 0.099 < fall(reflex, 4) <= 0.4
        assert fall(reflex, 2.3) > 0.85 * fall(reflex, 4)


def test_age_and_bright_light_each_weaken_it():
    young, old, dazzled = (
        np.mean([fall(Reflex.of(seed, *who), 3) for seed in range(20)])
        for who in ((25, 0), (80, 0), (25, 1))
    )
    assert max(old, dazzled) < 0.75 * young


def test_the_pupil_widens_again_after_the_light():
    assert fall(Reflex.of(0), 2.3, [(1, 2)]) > 10 * fall(Reflex.of(0), 8, [(1, 2)]) > 0


def test_some_pupils_do_not_answer():
    assert fall(replace(Reflex.of(0), amplitude=0), 3) == 0
