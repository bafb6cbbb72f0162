"""Here a picture is a letter, and two pictures match when their letters do."""

from itertools import repeat
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_iris.enrollment import sorting
from edge_iris.enrollment.pictures import Picture
from edge_iris.enrollment.sorting import sort_pictures, sort_replacements
from edge_iris.vision.matching.same_eye import groups_of


@pytest.fixture(autouse=True, scope="module")
def _letters_match():
    def same(one, other, strictly=False):
        """A capital is a weak likeness of its small letter."""
        return one == other or (one.lower() == other.lower() and not strictly)

    def matches(one, others, strictly):
        each = repeat(strictly) if isinstance(strictly, bool) else strictly
        return list(map(same, repeat(one), others, each))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorting, "matches", matches)
        yield


def labelled(left="", right="", none=""):
    sides = (("left", left), ("right", right), (None, none))
    return [(side, letter) for side, letters in sides for letter in letters]


def offer(letters):
    return [Picture("", bytes, side, template=SimpleNamespace(code=c)) for side, c in letters]


def store(letters):
    return [SimpleNamespace(side=side, codes=[letter]) for side, letter in letters]


def kept(letters, known=(), vouched=(), **options):
    pictures, stored = offer(letters), store(known)
    eyes = sort_pictures(pictures, stored, [stored[n] for n in vouched], **options)
    assert {p for eye in eyes for p in eye.pictures} == {p for p in pictures if not p.objection}
    return {"".join(picture.code for picture in eye.pictures): eye.side for eye in eyes}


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
    stored = store(known)
    eyes = sort_replacements(offer(pictures), stored)
    assert {eye.side: [stored.index(old) for old in eye.replaces] for eye in eyes} == ousted


def test_an_eye_of_unknown_side_learns_it():
    assert kept(labelled(right="a"), [(None, "a")]) == {"a": "right"}


def test_pictures_that_match_only_through_a_third_are_one_eye():
    assert groups_of([1, 9, 3, 2], lambda a, others: [abs(a - b) <= 1 for b in others]) == [
        [1, 3, 2],
        [9],
    ]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(*[st.text("abcd", max_size=4)] * 3)
def test_nobody_gets_three_eyes_and_a_second_run_adds_nothing(left, right, none):
    pictures = offer(labelled(left, right, none))
    eyes = sort_pictures(pictures)
    sides = [eye.side for eye in eyes if eye.side]
    assert len(eyes) <= 2
    assert len(sides) == len(set(sides))
    known = [(eye.side, eye.pictures[0].code) for eye in eyes]
    refused = [(picture.side, picture.code) for picture in pictures if picture.objection]
    assert kept(refused, known, vouched=range(len(eyes))) == {}
