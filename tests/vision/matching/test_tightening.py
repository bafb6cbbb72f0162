"""The net, on rendered eyes that all mirror the same blinds."""

import numpy as np
import pytest

from edge_iris.enrollment.templates import enrol_eye
from edge_iris.vision.encoding.template import records_of
from edge_iris.vision.matching.tightening import still_matching, tightened, tightenings
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import distance_at, threshold
from tests.vision.rendered import enrolled_eye, template, template_behind_blinds

OWNERS, STRANGERS = range(6), range(10, 16)


def mirroring(identity):
    return enrol_eye([template_behind_blinds(identity)])


def let_in(gallery, identity):
    match = gallery.search(template_behind_blinds(identity, 1), threshold(len(gallery)))
    return match and match.index


def test_strangers_whom_the_blinds_let_in_are_kept_out():
    eyes = [mirroring(n) for n in OWNERS]
    assert any(let_in(Gallery(records_of(eyes)), n) is not None for n in STRANGERS)
    gallery = Gallery.from_bytes(Gallery.of(eyes).to_bytes())
    assert [let_in(gallery, n) for n in STRANGERS] == [None] * len(STRANGERS)
    assert sum(let_in(gallery, n) == n for n in OWNERS) >= 4


def test_a_clean_site_is_left_as_it_is():
    assert tightenings(records_of(enrolled_eye(n) for n in OWNERS)) == []


@pytest.mark.parametrize("count", [0, 1])
def test_a_site_without_a_pair_is_left_as_it_is(count):
    assert tightenings(records_of(mirroring(n) for n in range(count))) == []


def test_only_the_eyes_that_mirror_it_are_tightened_and_none_is_loosened():
    records = records_of([*map(enrolled_eye, OWNERS), *map(mirroring, STRANGERS[:3])])
    after = tightened(records, tightenings(records))
    assert (after["weight"] < records["weight"]).tolist() == [False] * 6 + [True] * 3
    assert (after["weight"] <= records["weight"]).all()
    assert not np.any(after["planes"] & ~records["planes"])


def test_one_eye_held_twice_is_not_taken_for_a_reflection():
    again = enrol_eye([template(0, 2)])
    assert tightenings(records_of([*map(enrolled_eye, OWNERS), again])) == []


def test_copies_of_one_template_are_no_strangers_and_share_its_fate():
    assert tightenings(records_of([enrolled_eye(0)] * 9)) == []
    (needed,) = tightenings(records_of([mirroring(n) for n in OWNERS] * 2))
    assert needed.eyes.tolist() == list(range(12))


def test_most_true_matches_outlast_the_reflection_and_no_false_one_does():
    eyes = [mirroring(n) for n in OWNERS]
    codes = [template_behind_blinds(n, 1).code for n in OWNERS]
    matching = np.array([still_matching(code, eyes, [], threshold(6)) for code in codes])
    assert matching.sum() == matching.trace() >= 5


def test_a_weak_true_match_is_known_by_standing_clear_of_the_others():
    eyes, limit = [mirroring(n) for n in range(4)], distance_at(0.01 / 5)
    codes = [template_behind_blinds(n, 1).code for n in range(8)]
    matching = [still_matching(code, eyes, [], limit) for code in codes]
    assert np.array_equal(matching, np.eye(8, 4))


def test_an_eye_that_is_held_many_times_is_still_known():
    copies = [enrol_eye([template(0, shot)]) for shot in range(5)]
    assert all(still_matching(template(0, 5).code, copies, [], threshold(5)))
