import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.hours import format_hours, parse_hours
from edge_iris.protocol.rules import WeeklySpan


@pytest.mark.parametrize(
    "text",
    [
        "Mon-Fri 08:00-18:00",
        "mon\u2013fri 8:00 \u2013 18:00",
        "Monday to Friday, 8am to 6pm",
        "MON - FRI: 08.00-18.00",
        "weekdays 0800-1800",
        "Mo,Tu,We,Th,Fr 8-18",
        " Mon-Wed 8-18;\r\nThurs. & Fri 8:00 AM-6:00 PM; ",
    ],
)
def test_office_hours_however_they_are_typed(text):
    assert parse_hours(text) == tuple(WeeklySpan(day, 480, 1080) for day in range(5))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("always", ""),
        ("Sat", "Sat 00:00-24:00"),
        ("22:00-06:00", "Mon-Sun 22:00-06:00"),
        ("Fri-Mon 10pm-12am", "Mon, Fri-Sun 22:00-24:00"),
        ("Mon 8-12, 13-17, Tue 12am-12pm", "Mon 08:00-12:00, 13:00-17:00; Tue 00:00-12:00"),
        ("Sun all day; Mon 09:00-05:00", "Mon 09:00-05:00; Sun 00:00-24:00"),
    ],
)
def test_other_hours(text, meaning):
    assert format_hours(parse_hours(text)) == meaning


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Mon-Fri 9-5", "morning or evening"),
        ("Mon-Fri 9:00-5:00", "morning or evening"),
        ("Mon 1-5pm", "morning or evening"),
        ("Mon 1-5", "morning or evening"),
        ("09:00-17:00 Mon-Fri", "days must come before"),
        ("Mon-Fri; 09:00-17:00", "has no times"),
        ("Mon 09:00-12:00; 13:00-17:00", "which days"),
        ("Mon 25:00-26:00", "not a time"),
        ("Mon 09:00-09:00", "empty"),
        ("Mon 09:00", "time range"),
        ("Funday", "not a day"),
        (";", "no day or time"),
        ("Mon " * 300, "at most"),
    ],
)
def test_doubtful_hours_are_refused_not_guessed(text, why):
    with pytest.raises(EdgeIrisError, match=why):
        parse_hours(text)


windows = st.builds(WeeklySpan, st.integers(0, 6), st.integers(0, 1439), st.integers(1, 1440))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sets(windows.filter(lambda window: window.start != window.end), max_size=6))
def test_written_hours_read_back_the_same(hours):
    assert parse_hours(format_hours(list(hours))) == tuple(sorted(hours))
