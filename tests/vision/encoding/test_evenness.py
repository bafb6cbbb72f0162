"""Rendered people who all wear the same make of patterned contact lens."""

from functools import cache

import numpy as np
import pytest

from benchmarks.alterations import LENSES
from edge_iris import match
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import IrisCode, code_records, distance, evidence_by_shift
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Gallery, identify
from edge_iris.vision.threshold import threshold
from tests.vision.rendered import picture

STRANGERS = range(1, 5)


@cache
def wearing(lens, identity, shot=0, dilation=0.36):
    image = picture(identity, shot, dilation=dilation)
    return LENSES[lens](image, read_eye(image).eye.iris, np.random.default_rng([identity, shot]))


@pytest.mark.parametrize("dilation", [0.36, 0.5])
@pytest.mark.parametrize("lens", LENSES)
def test_the_lens_opens_the_door_to_no_stranger(lens, dilation):
    enrolled = read_eye(wearing(lens, 0, 0, dilation))
    gallery = Gallery.of([fuse([enrolled.template])])
    strangers = [wearing(lens, n, 0, dilation) for n in STRANGERS]
    assert not any(identify(each, gallery).match for each in strangers)
    assert all(distance(enrolled.code, read_eye(each).code) > threshold(1) for each in strangers)


@pytest.mark.parametrize("lens", ["lens with spokes", "lens with dots"])
def test_the_wearer_is_known_by_the_middle_of_the_iris_with_the_lens_or_without(lens):
    gallery = Gallery.of([fuse([read_eye(wearing(lens, 0)).template])])
    assert identify(wearing(lens, 0, 1), gallery).match
    assert identify(picture(0, 2, dilation=0.36), gallery).match
    assert match(wearing(lens, 0), wearing(lens, 0, 1)).same_eye


@pytest.mark.parametrize("copied", [0.45, 1])
def test_a_shared_outer_iris_is_no_match_even_where_the_coder_sees_no_print(copied):
    one, other = (read_eye(picture(n, dilation=0.36)).code for n in (0, 1))
    shared = np.random.default_rng(0).random(one.signs().shape) < copied
    shared[:, : one.clear_rows + 1] = False
    forged = IrisCode.of(np.where(shared, one.signs(), other.signs()), -7, other.clear_rows)
    assert evidence_by_shift(one, code_records([forged])).max() > 7
    assert distance(one, forged) > threshold(1)


def test_a_print_round_a_wide_pupil_is_refused_with_advice():
    refusal = read_eye(wearing("lens with spokes", 0, 0, 0.58)).refusal
    assert refusal == Refusal.PATTERNED_LENS
    assert "Take out the lens" in refusal.advice
    assert read_eye(picture(0, dilation=0.58)).refusal is None
