from datetime import UTC, date, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import Schedule, WeeklySpan
from edge_iris.site.access.gains_and_losses import compare_door
from edge_iris.site.access.schedules import describe
from edge_iris.site.access.time_sets import within
from edge_iris.site.access.who_may_pass import AccessList, Credentials

NOW = datetime(2031, 6, 2, 12, tzinfo=UTC)  # A Monday.
ANN = Credentials("Ann", (1,), (1,), False)
ALWAYS = Schedule()


def weekly(text):
    return Schedule(hours=parse_hours(text))


def door(*schedules, holder=ANN, zone="UTC", **more):
    return AccessList("front", zone, {7: holder}, {7: schedules}, **more)


def told(before, after):
    found = compare_door(before, after, NOW.timestamp())
    return tuple(
        [" and ".join(map(describe, shift.times)) or shift.what for shift in shifts]
        for shifts in (found.gains, found.losses)
    )


def test_only_the_times_that_differ_are_told():
    assert told(door(weekly("Mon-Fri 08:00-18:00")), door(weekly("Mon-Sat 08:00-17:00"))) == (
        ["Sat 08:00-17:00"],
        ["Mon-Fri 17:00-18:00"],
    )
    ending = Schedule.between(None, datetime(2031, 6, 30, 15))
    assert told(door(ALWAYS), door(ending)) == ([], ["from 2031-06-30 15:00"])


def test_another_spelling_or_a_change_in_the_past_is_no_change():
    split = door(weekly("Mon 08:00-12:00"), weekly("Mon 11:00-18:00"))
    assert told(door(weekly("Mon 08:00-18:00")), split) == ([], [])
    assert told(door(ALWAYS), door(Schedule(date(2031, 6, 2)))) == ([], [])
    assert told(door(Schedule(None, date(2031, 6, 1))), AccessList("front", "UTC")) == ([], [])


def test_eyes_and_the_waiver_count_but_names_and_new_templates_do_not():
    def becomes(**changes):
        return told(door(ALWAYS), door(ALWAYS, holder=replace(ANN, **changes)))

    assert becomes(name="Anne", templates=(5,)) == ([], [])
    assert becomes(eyes=(1, 2)) == (["eye"], [])
    assert becomes(eyes=(2,)) == (["eye"], ["eye"])
    assert becomes(reflex_waived=True) == (["reflex waiver"], [])


def test_another_time_zone_moves_the_hours():
    hours = weekly("Mon 08:00-18:00")
    berlin = door(hours, zone="Europe/Berlin")
    assert told(berlin, door(hours, zone="Europe/Paris")) == ([], [])
    assert told(berlin, door(hours, zone="Europe/London")) == (
        ["Mon 17:00-18:00"],
        ["Mon 07:00-08:00"],
    )
    assert told(door(ALWAYS), door(ALWAYS, zone="Europe/Berlin")) == ([], [])


def test_a_lockdown_is_a_loss_and_hides_no_change_made_during_it():
    assert told(door(ALWAYS), door(ALWAYS, lockdown=True)) == ([], ["at any time"])
    assert told(door(lockdown=True), door(ALWAYS, lockdown=True)) == (["at any time"], [])


HOURS = st.integers(0, 23).map(lambda hour: hour * 60)
DAYS = st.dates(date(2031, 5, 30), date(2031, 6, 12))
SPANS = st.lists(st.builds(WeeklySpan, st.integers(0, 6), HOURS, HOURS), max_size=3).map(tuple)
SCHEDULES = st.builds(Schedule, st.none() | DAYS, st.none() | DAYS, SPANS, HOURS, HOURS)
DOORS = st.builds(
    lambda times, holidays: door(*times, holidays=tuple(holidays)),
    st.lists(SCHEDULES, max_size=2),
    st.lists(DAYS, max_size=2),
)
MOMENTS = [NOW + timedelta(hours=hour) for hour in range(20 * 24)]


def open_at(schedules, holidays=()):
    return {m for m in MOMENTS if any(s.denial(m, holidays) is None for s in schedules)}


@settings(derandomize=True, max_examples=80, deadline=None)
@given(DOORS, DOORS)
def test_gains_and_losses_are_exactly_the_times_at_which_the_door_decides_otherwise(before, after):
    found = compare_door(before, after, NOW.timestamp())
    old, new = (open_at(side.times[7], side.holidays) for side in (before, after))
    for shifts, expected in ((found.gains, new - old), (found.losses, old - new)):
        assert open_at([s for shift in shifts for s in shift.times]) == expected
        assert bool(shifts) == bool(expected)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SCHEDULES, SCHEDULES)
def test_a_schedule_within_a_limit_admits_when_both_do(schedule, limit):
    both = within(schedule, limit)
    assert open_at([both] if both else []) == open_at([schedule]) & open_at([limit])


def test_nights_are_told_as_they_were_written():
    assert told(
        door(weekly("Mon-Fri 22:00-06:00; Sun 23:00-01:00")), door(weekly("Sat 10:00-11:00"))
    ) == (
        ["Sat 10:00-11:00"],
        ["Mon-Fri 22:00-06:00; Sun 23:00-01:00"],
    )
