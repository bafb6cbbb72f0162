from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_iris.site.roster.dates import parse_date, settle_order
from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.text.dates import DateOrder, readings


@pytest.mark.parametrize(
    "text",
    [
        "2031-03-04",
        "2031/3/4",
        "2031.03.04",
        "20310304",
        "2031-03-04 00:00:00",
        "2031-03-04T17:30:00Z",
        "2031年3月4日",
        "٢٠٣١-٠٣-٠٤",
        "4 March 2031",
        "4th of March, 2031",
        "04-MAR-31",
        "Mar 4, 2031 5:30 PM",
        "Tuesday, March 4th 2031",
    ],
)
def test_spellings_that_leave_no_doubt(text):
    assert readings(text) == {None: date(2031, 3, 4)}


@pytest.mark.parametrize("text", ["03/04/2031", "3.4.2031", "03-04-31", "3/4/31 0:00"])
def test_a_date_that_could_be_either_is_asked_about(text):
    with pytest.raises(Question, match="row 7") as asked:
        settle_order({"2031-12-25": 2, "05/05/2031": 3, text: 7})
    assert asked.value.choices == {"day-first": "3 Apr 2031", "month-first": "4 Mar 2031"}


def test_another_date_in_the_file_settles_the_order():
    order, note = settle_order({"03/04/2031": 2, "12/25/2031": 3})
    assert parse_date("03/04/2031", order) == date(2031, 3, 4)
    assert note == 'Dates are read month first, as "12/25/2031" in row 3 shows.'


def test_both_orders_in_one_file_settle_nothing():
    with pytest.raises(RosterError, match=r"both day first .*row 3.* month first .*row 4"):
        settle_order({"03/04/2031": 2, "25/12/2031": 3, "12/25/2031": 4})


def test_an_answer_is_not_bent_to_fit_a_date():
    with pytest.raises(RosterError, match="not a date when read day first"):
        parse_date("12/25/2031", DateOrder.DAY_FIRST)


@pytest.mark.parametrize("text", ["yes", "31/02/2031", "47910", "March 2031", "4 Ma 2031", "1/2/3"])
def test_what_is_not_a_date(text):
    with pytest.raises(RosterError, match="is not a date"):
        parse_date(text, None)


@settings(derandomize=True, max_examples=200)
@given(st.dates(date(1969, 1, 1), date(2068, 12, 31)))
def test_any_day_reads_back_in_the_order_that_it_was_written(day):
    assert parse_date(f"{day:%d/%m/%y}", DateOrder.DAY_FIRST) == day
    assert parse_date(f"{day:%m/%d/%Y}", DateOrder.MONTH_FIRST) == day
