from datetime import date

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.site.schedules import parse_day


@pytest.mark.parametrize("text", ["2031-03-25", "25/03/2031", "3/25/2031", "25 Mar 2031"])
def test_a_date_that_can_mean_one_day(text):
    assert parse_day(text) == date(2031, 3, 25)


@pytest.mark.parametrize(
    ("text", "why"), [("03/04/2031", "2031-03-04 or 2031-04-03"), ("2031-02-30", "not a date")]
)
def test_a_date_that_means_two_days_or_none(text, why):
    with pytest.raises(EdgeIrisError, match=why):
        parse_day(text)
