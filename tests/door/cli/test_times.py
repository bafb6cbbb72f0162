from datetime import datetime

import pytest

from edge_iris.door.cli.times import parse_duration, parse_moment
from edge_iris.errors import EdgeIrisError

NOW = datetime(2026, 3, 10, 12, 0).timestamp()


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("30", 30), ("0.5s", 0.5), ("10 Min", 600), ("1h30m", 5400), (" 2 hours ", 7200)],
)
def test_lengths_of_time(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-5m", "1h30", "1,5h", "10:00", "nan", "5 months"])
def test_an_unclear_length_is_refused(text):
    with pytest.raises(EdgeIrisError, match="not a length of time"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "end_of_day", "moment"),
    [
        ("2026-03-01", False, datetime(2026, 3, 1)),
        ("2026/03/01", True, datetime(2026, 3, 2)),
        ("2026-03-01 08:30", True, datetime(2026, 3, 1, 8, 30)),
        ("Yesterday", False, datetime(2026, 3, 9)),
        ("today", True, datetime(2026, 3, 11)),
        ("2h", True, datetime(2026, 3, 10, 10)),
        ("2 hours ago", False, datetime(2026, 3, 10, 10)),
    ],
)
def test_moments(text, end_of_day, moment):
    assert parse_moment(text, NOW, end_of_day=end_of_day) == moment.timestamp()


@pytest.mark.parametrize("text", ["01/02/2026", "1.2.2026", "2026", "2026-13-01"])
def test_a_date_that_could_mean_two_days_or_none_is_refused(text):
    with pytest.raises(EdgeIrisError, match="Write the year first"):
        parse_moment(text, NOW)
