import numpy as np
import pytest

from tests.vision.corneas import drawn_cornea


def places(cornea):
    return np.array(sorted((glint.x, glint.y) for glint in cornea.glints))


@pytest.mark.parametrize("radius", [40, 100, 300])
def test_glints_on_pupil_and_iris_are_placed_in_iris_radii_at_any_scale(radius):
    spots = [(-0.55, 0.1), (0.2, -0.1)]
    np.testing.assert_allclose(places(drawn_cornea(*spots, radius=radius)), spots, atol=0.015)


def test_a_smeared_glint_is_still_found():
    np.testing.assert_allclose(places(drawn_cornea((0.2, 0), smear=15)), [(0.2, 0)], atol=0.02)


@pytest.mark.parametrize(
    "spots",
    [[], [(0.1, 0, 0.25, 0.25)], [(0.1, 0, 0.015, 0.145)], [(0, 0.9)]],
    ids=["nothing", "wide glare", "streak", "wet lid"],
)
def test_other_things_are_no_glints(spots):
    assert not drawn_cornea(*spots).glints


def test_a_glint_that_goes_out_is_missing_and_one_that_stays_is_not():
    [gone] = drawn_cornea((-0.2, 0), (0.2, 0.2)).missing_from(drawn_cornea((0.2, 0.2)))
    assert gone.x == pytest.approx(-0.2, abs=0.02)


@pytest.mark.parametrize(("here", "there"), [(1.0, 0.3), (1.0, 0.6), (0.9, 1.9)])
def test_a_printed_glint_never_goes_missing_as_the_light_changes(here, there):
    printed = drawn_cornea((0.2, 0), brightness=here)
    assert printed.glints
    assert not printed.missing_from(drawn_cornea((0.2, 0), brightness=there))
