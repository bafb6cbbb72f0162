import math
from dataclasses import replace

import numpy as np
import pytest

from edge_iris.simulation.eyes import photograph, render
from edge_iris.simulation.scene import Scene
from training import examples

SMALL = Scene(1, size=(200, 160), centre=(100, 80), iris_radius=50, dilation=0.4)


def test_a_picture_is_repeatable_and_shots_differ():
    assert np.array_equal(photograph(1, 1), photograph(1, 1))
    assert not np.array_equal(photograph(1, 1), photograph(1, 2))


def test_the_masks_have_the_areas_of_their_circles():
    drawn = render(SMALL)
    assert drawn.iris.sum() == pytest.approx(math.pi * 50**2, rel=0.01)
    assert drawn.pupil.sum() == pytest.approx(math.pi * 20**2, rel=0.01)


def test_closing_the_lids_hides_the_iris():
    wide, half, shut = (render(replace(SMALL, openness=o)).visible.sum() for o in (1, 0.5, 0))
    assert wide > 1.5 * half > 1000
    assert shut < 0.01 * wide


@pytest.mark.parametrize("seed", range(6))
def test_the_finder_is_taught_the_place_that_was_drawn(seed):
    spot = np.zeros((96, 128), np.uint8)
    spot[29:32, 89:92] = 255
    view, answer = examples.show_finder((spot, np.array([90, 30, 20])), np.random.default_rng(seed))
    row, column = np.unravel_index(answer[0].argmax(), answer[0].shape)
    taught = (np.array([column, row]) + answer[1:3, row, column] + 0.5) * 4 - 0.5
    assert math.dist(taught, np.unravel_index(view.argmax(), view.shape)[:0:-1]) < 2


def test_the_outliner_is_taught_nested_masks():
    shown = [examples.outliner_example(seed) for seed in range(8)]
    masks = [examples.show_outliner(example, np.random.default_rng(0))[1] for example in shown]
    assert all(
        (pupil + visible <= iris + 0.02).all() for pupil, iris, visible in np.divide(masks, 255)
    )
    assert sum(visible.mean() > 12 for _, _, visible in masks) >= 4
