"""Here a picture is a letter, and two pictures match when their letters do."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_iris.enrollment.sorting import Labelled, largest_group, sort_pictures, to_replace


def same(one, other, opposite_sides):
    """A capital is a weak likeness of its small letter."""
    return one == other or (one.lower() == other.lower() and not opposite_sides)


def labelled(left="", right="", none=""):
    sides = (("left", left), ("right", right), (None, none))
    return [Labelled(side, letter) for side, letters in sides for letter in letters]


def kept(pictures, known=(), **options):
    eyes, refused = sort_pictures([Labelled(s, [v]) for s, v in known], pictures, same, **options)
    assert sorted([*refused, *(n for eye in eyes for n in eye.pictures)]) == list(
        range(len(pictures))
    )
    return {"".join(pictures[n].value for n in eye.pictures): eye.side for eye in eyes}


@pytest.mark.parametrize(
    ("pictures", "eyes"),
    [
        (labelled("a", "b"), {"a": "left", "b": "right"}),
        (labelled("aA"), {"aA": "left"}),
        (labelled("aa", "AA"), {"aa": "left", "AA": "right"}),
        (labelled("xaa"), {"aa": "left"}),
        (labelled("ax", "bb"), {"bb": "right"}),
        (labelled("aab", "bb"), {"aa": "left", "bb": "right"}),
        (labelled("aa", "aaa"), {"aaa": "right"}),
        (labelled("aaa", "aax"), {"aaa": "left"}),
        (labelled(none="a"), {"a": None}),
        (labelled(none="ab"), {}),
        (labelled(none="aabb"), {"aa": None, "bb": None}),
        (labelled(none="aax"), {"aa": None}),
        (labelled(none="aabbcc"), {}),
        (labelled("a", none="abb"), {"aa": "left", "bb": None}),
        (labelled("aaaxx", "bbyyy"), {}),
        (labelled("aaax", "bbby"), {"aaa": "left", "bbb": "right"}),
        (labelled("a", "b", "cc"), {"a": "left", "b": "right"}),
    ],
)
def test_a_new_person(pictures, eyes):
    assert kept(pictures) == eyes


def test_an_enrolled_eye_is_never_outvoted():
    assert kept(labelled("axxx"), [("left", "a")]) == {"a": "left"}


def test_the_missing_eye_is_added_only_when_confirmed_and_never_by_a_namesake():
    known = [("left", "a")]
    assert kept(labelled(right="b"), known) == kept(labelled(none="bb"), known) == {}
    assert kept(labelled("a", "b"), known) == {"a": "left"}
    assert kept(labelled(right="b"), known, other_eye=True) == {"b": "right"}
    assert kept(labelled(none="b"), known, other_eye=True) == {"b": None}
    assert kept(labelled("x", "y"), known, other_eye=True) == {}
    assert kept(labelled("x", "b"), known, vouched=[0], other_eye=True) == {"b": "right"}


BOTH, UNSIDED = [("left", "a"), ("right", "b")], [(None, "a"), (None, "b")]


@pytest.mark.parametrize(
    ("known", "pictures", "ousted"),
    [
        (BOTH, labelled("x"), {"left": [0]}),
        (BOTH, labelled(none="b"), {"right": [1]}),
        (BOTH, labelled("b", "a"), {"left": [0], "right": [1]}),
        (BOTH, labelled("b"), {}),
        (BOTH, labelled(none="x"), {}),
        (UNSIDED, labelled("x"), {}),
        (UNSIDED, labelled("b"), {"left": [1]}),
        (UNSIDED, labelled("x", "y"), {"left": [0], "right": [1]}),
        (BOTH[:1], labelled(right="a"), {"right": [0]}),
        (BOTH[:1], labelled(none="x"), {"left": [0]}),
        (BOTH[:1], labelled(right="x"), {}),
    ],
)
def test_which_stored_eye_is_replaced(known, pictures, ousted):
    eyes, _ = to_replace([Labelled(side, [value]) for side, value in known], pictures, same)
    assert {eye.side: eye.ousts for eye in eyes} == ousted


def test_an_eye_of_unknown_side_learns_it():
    assert kept(labelled(right="a"), [(None, "a")]) == {"a": "right"}


def test_pictures_that_match_only_through_a_third_are_one_eye():
    assert largest_group([1, 9, 3, 2], lambda a, b, _: abs(a - b) <= 1) == [0, 2, 3]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(*[st.text("abcd", max_size=4)] * 3)
def test_nobody_gets_three_eyes_and_a_second_run_adds_nothing(left, right, none):
    pictures = labelled(left, right, none)
    eyes, refused = sort_pictures([], pictures, same)
    sides = [eye.side for eye in eyes if eye.side]
    assert len(eyes) <= 2
    assert len(sides) == len(set(sides))
    known = [(eye.side, pictures[eye.pictures[0]].value) for eye in eyes]
    assert kept([pictures[n] for n in sorted(refused)], known, vouched=range(len(eyes))) == {}
