from datetime import UTC, date, datetime, timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_iris.protocol.rules import Denial, Person, Rules, Schedule, WeeklySpan

MON, TUE, FRI, SAT, SUN = 0, 1, 4, 5, 6


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def hours(day, start, end, zone="Europe/Berlin"):
    return Rules(zone, (Schedule(hours=(WeeklySpan(day, int(start * 60), int(end * 60)),)),))


@pytest.mark.parametrize(
    ("moment", "open_"),
    [
        ("2026-01-05 06:59:59", False),  # Berlin is one hour ahead in winter...
        ("2026-01-05 07:00:00", True),
        ("2026-01-05 16:59:59", True),
        ("2026-01-05 17:00:00", False),
        ("2026-07-06 06:00:00", True),  # ...and two in summer.
        ("2026-07-06 16:00:00", False),
        ("2026-01-06 12:00:00", False),
    ],
)
def test_hours_follow_the_doors_wall_clock(moment, open_):
    assert hours(MON, 8, 18).denial(utc(moment)) == (None if open_ else Denial.OUTSIDE_HOURS)


def test_a_night_shift_belongs_to_the_day_it_starts_even_across_the_weeks_end():
    rules = hours(SUN, 22, 6, "UTC")
    assert rules.denial(utc("2026-01-04 22:00")) is None
    assert rules.denial(utc("2026-01-05 05:59")) is None
    assert rules.denial(utc("2026-01-05 06:00")) == Denial.OUTSIDE_HOURS
    assert rules.denial(utc("2026-01-04 03:00")) == Denial.OUTSIDE_HOURS


@pytest.mark.parametrize(
    ("night", "length"), [("2026-03-28", 7), ("2026-10-24", 9), ("2026-06-06", 8)]
)
def test_the_nights_when_clocks_change_are_an_hour_shorter_and_longer(night, length):
    rules, noon = hours(SAT, 22, 6), utc(f"{night} 12:00")
    assert sum(rules.denial(noon + 60 * m) is None for m in range(24 * 60)) == length * 60


def test_both_validity_days_are_included_in_the_doors_zone():
    rules = Rules("Pacific/Auckland", (Schedule(date(2026, 1, 10), date(2026, 1, 12)),))
    assert rules.denial(utc("2026-01-09 10:59:59")) == Denial.NOT_YET_VALID
    assert rules.denial(utc("2026-01-09 11:00:00")) is None
    assert rules.denial(utc("2026-01-12 10:59:59")) is None
    assert rules.denial(utc("2026-01-12 11:00:00")) == Denial.EXPIRED


def test_a_night_shift_does_not_outlast_the_last_day():
    rules = Rules("UTC", (Schedule(None, date(2026, 1, 2), (WeeklySpan(FRI, 22 * 60, 6 * 60),)),))
    assert rules.denial(utc("2026-01-02 23:00")) is None
    assert rules.denial(utc("2026-01-03 01:00")) == Denial.EXPIRED


def test_an_untrusted_clock_shuts_out_only_the_time_limited():
    limited = Schedule(last_day=date(2099, 1, 1))
    assert Rules().denial(None) is None
    assert Rules("UTC", (limited, Schedule())).denial(None) is None
    assert Rules("UTC", (limited,)).denial(None) == Denial.CLOCK_UNTRUSTED


@pytest.mark.parametrize(
    ("zone", "moment"), [("Mars/Olympus", 0), ("UTC", 1e30), ("UTC", float("nan"))]
)
def test_with_no_local_time_the_door_stays_shut(zone, moment):
    assert hours(MON, 0, 24, zone).denial(moment) == Denial.CLOCK_UNTRUSTED


def test_any_one_schedule_admits_and_none_admits_nobody():
    rules = Rules("UTC", hours(MON, 8, 9).schedules + hours(TUE, 8, 9).schedules)
    assert rules.denial(utc("2026-01-06 08:30")) is None
    assert Rules("UTC", ()).denial(0) == Denial.NOT_ALLOWED


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 6), st.integers(0, 1439), st.integers(1, 1440))
def test_a_window_opens_at_its_start_and_shuts_after_its_length(day, start, length):
    window = WeeklySpan(day, start, (start + length) % 1440)
    opens = datetime(2026, 1, 5) + timedelta(days=day, minutes=start)
    seen = [window.covers(opens + timedelta(minutes=m)) for m in (-1, 0, length - 1, length)]
    assert seen == [False, True, True, False]


def test_a_period_may_start_and_end_at_a_time_of_day():
    first, last = datetime(2031, 6, 29, 9, 30), datetime(2031, 6, 30, 15)
    schedule = Schedule.between(first, last)
    assert (schedule.first, schedule.last) == (first, last)
    rules = Rules("Europe/Berlin", (schedule,))
    assert rules.denial(utc("2031-06-29 07:29:59")) == Denial.NOT_YET_VALID
    assert rules.denial(utc("2031-06-29 07:30:00")) is None
    assert rules.denial(utc("2031-06-30 12:59:59")) is None
    assert rules.denial(utc("2031-06-30 13:00:00")) == Denial.EXPIRED


@pytest.mark.parametrize(
    "extra",
    [
        {"escorted": True},
        {"rules": {"holidays": []}},
        {"rules": {"schedules": [{"visits": 3}]}},
        {"rules": {"schedules": [{"hours": [[0, 480, 1080, "odd weeks"]]}]}},
    ],
)
def test_a_limit_that_this_version_does_not_know_is_refused(extra):
    assert msgspec.convert({"name": "Ann"}, Person) == Person("Ann", Rules(), None, False)
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"name": "Ann"} | extra, Person)


@pytest.mark.parametrize(
    ("schedule", "minutes"),
    [
        (Schedule.between(datetime(2026, 10, 25, 1), datetime(2026, 10, 25, 2, 30)), range(90)),
        (Schedule(hours=(WeeklySpan(6, 60, 150),)), range(90)),
        (Schedule(hours=(WeeklySpan(6, 150, 180),)), range(90, 180)),
        (Schedule.between(datetime(2026, 10, 25, 2, 30), None), range(90, 240)),
    ],
)
def test_a_rule_begins_and_ends_once_in_the_hour_that_is_repeated(schedule, minutes):
    rules, one_in_berlin = Rules("Europe/Berlin", (schedule,)), utc("2026-10-24 23:00")
    assert [m for m in range(240) if not rules.denial(one_in_berlin + 60 * m)] == list(minutes)
