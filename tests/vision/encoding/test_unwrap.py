from dataclasses import replace

import numpy as np
import pytest

from edge_iris.vision.encoding.unwrap import COLUMNS, mean_strip, unwrap
from edge_iris.vision.eye import Boundary, Cutout, Eye

Y, X = np.mgrid[-100:101, -100:101].astype(np.float32)


def strip_of(picture, frame_shape=(201, 201), visibility=1.0):
    detail = Cutout(0, 0, 201, picture)
    visible = Cutout(0, 0, 201, np.full_like(picture, visibility))
    return unwrap(Eye(Boundary(100, 100, 35), Boundary(100, 100, 90), detail, visible), frame_shape)


def test_columns_run_anticlockwise_from_the_right():
    brightest_at_the_top = strip_of(150 - Y)
    assert abs(brightest_at_the_top.pixels[8].argmax() - COLUMNS // 4) <= 1


def test_rows_run_outwards():
    assert (np.diff(strip_of(np.hypot(X, Y)).pixels[1:-1, 0]) > 0).all()


def test_what_lies_outside_the_frame_is_not_usable():
    usable = strip_of(150 - Y, frame_shape=(100, 201)).usable
    assert usable[:, 10:118].mean() > 0.9
    assert not usable[:, 130:254].any()


def test_a_speck_that_the_segmenter_missed_is_masked_and_filled():
    picture = 100 + np.random.default_rng(0).standard_normal(X.shape, np.float32)
    picture[np.hypot(X + 60, Y) < 3] = 255
    strip = strip_of(picture)
    assert not strip.usable[:, COLUMNS // 2].all()
    assert np.ptp(strip.pixels) < 0.2


def test_a_doubtful_mask_keeps_the_inner_iris_and_gives_up_the_rim():
    usable = strip_of(150 - Y, visibility=0.8).usable
    assert usable[:4].mean() > 0.9
    assert not usable[-4:].any()


def test_a_mean_of_strips_leaves_out_the_frame_in_which_a_part_was_hidden():
    clear, blink = strip_of(150 - Y), strip_of(150 + Y, visibility=0.0)
    turned = replace(clear, fine=np.roll(clear.fine, -10, axis=1))
    mean = mean_strip([clear, turned, blink], [0, 5, 0])
    assert mean.fine == pytest.approx(clear.fine, abs=0.01)
