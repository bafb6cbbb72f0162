from datetime import date, datetime

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.site.access.schedules import parse_day, parse_end


@pytest.mark.parametrize("text", ["2031-03-25", "25/03/2031", "3/25/2031", "25 Mar 2031"])
def test_a_date_that_can_mean_one_day(text):
    assert parse_day(text) == date(2031, 3, 25)


@pytest.mark.parametrize(
    ("text", "why"), [("03/04/2031", "2031-03-04 or 2031-04-03"), ("2031-02-30", "not a date")]
)
def test_a_date_that_means_two_days_or_none(text, why):
    with pytest.raises(EdgeIrisError, match=why):
        parse_day(text)


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("2031-06-30", date(2031, 6, 30)),
        ("2031-06-30 15:00", datetime(2031, 6, 30, 15)),
        ("2031-06-30T15:00:00", datetime(2031, 6, 30, 15)),
        ("30 June 2031 at 3pm", datetime(2031, 6, 30, 15)),
        ("30.6.2031 12:30 am", datetime(2031, 6, 30, 0, 30)),
        ("2031-06-30 24:00", datetime(2031, 7, 1)),
        (" None ", None),
    ],
)
def test_the_end_of_a_period(text, end):
    assert parse_end(text) == end


@pytest.mark.parametrize("time", ["25:00", "15:60", "13pm", "15:00+02:00", "15:00 UTC", "15"])
def test_a_time_that_cannot_be_read_is_never_dropped(time):
    with pytest.raises(EdgeIrisError):
        parse_end(f"2031-06-30 {time}")
