from hypothesis import given, settings
from hypothesis import strategies as st

from edge_iris.door.hardware.pins import Debouncer, Input

BUTTON = Input.EXIT_BUTTON


def reported(samples):
    """The changes reported for one sample each 20 ms."""
    debouncer = Debouncer({BUTTON: False})
    return [
        active
        for tick, level in enumerate(samples)
        for _, active in debouncer.changes({BUTTON: bool(level)}, tick * 0.02)
    ]


def test_a_spike_is_no_press():
    assert reported([0, 1, 0, 0, 1, 0]) == []


def test_a_chattering_press_is_one_press_and_one_release():
    assert reported([1, 0, 1, 1, 1, 0, 1, 0, 0]) == [True, False]


def test_two_quick_presses_are_both_seen():
    assert reported([1, 1, 0, 0, 1, 1]) == [True, False, True]


@given(st.lists(st.booleans()), st.booleans())
@settings(derandomize=True, deadline=None, database=None)
def test_no_chatter_loses_the_last_edge(chatter, final):
    assert [False, *reported([*chatter, final, final])][-1] == final
