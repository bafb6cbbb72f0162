"""What the site says of a door at some time, against what the door did."""

import random
import time
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import closures, own_rules
from edge_iris.site.doors.pairing import pair, replace_key
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.doors.why import admitted_at, verdict_on
from edge_iris.site.people import editing
from edge_iris.site.upkeep.privacy import erase
from tests.site.doors.doorside import Doorside
from tests.site.judge import admits
from tests.site.samples import enrol

NAMES = ("ann", "bob", "cy")
DAYS = Schedule(hours=parse_hours("Mon-Fri 08:00-18:00"))


@pytest.fixture
def clock(monkeypatch):
    """Site and door share it. It starts on a Monday at noon."""
    clock = SimpleNamespace(now=datetime(2091, 6, 4, 12, tzinfo=UTC).timestamp())
    monkeypatch.setattr(time, "time", lambda: clock.now)
    return clock


@pytest.fixture
def front(site, clock, tmp_path):
    enrol(site, ann=1, bob=2, cy=3)
    return Doorside(tmp_path / "front", pair(site, "front", time_zone="UTC").key)


def typed(unix):
    return f"{datetime.fromtimestamp(unix, UTC):%Y-%m-%d %H:%M:%S}"


def said(site, unix):
    """Those who were certainly admitted, and those who may have been."""
    certain = admitted_at(site, "front", typed(unix)).certain
    names = {site.person(number).name: sure for number, sure in certain.items()}
    return {name for name, sure in names.items() if sure}, set(names)


def test_the_future_is_as_the_door_will_decide_in_its_own_zone(site):
    enrol(site, ann=1)
    pair(site, "front", time_zone="Asia/Tokyo")
    own_rules.allow(site, "ann", "front", DAYS)
    own_rules.set_validity(site, "ann", date(2091, 6, 4), datetime(2091, 6, 7, 15))
    closures.add_holiday(site, date(2091, 6, 5), name="Founders' Day")
    reasons = {
        "2091-06-01 12:00": "Access has not begun",
        "2091-06-04 07:59": "Outside allowed hours",
        "2091-06-04 08:00": "through: own rule",
        "2091-06-05 12:00": "Founders' Day",
        "2091-06-07 14:59": "through: own rule",
        "2091-06-07 15:00": "Access has expired",
    }
    at_the_door = admits(site, "ann", *reasons)
    assert len(at_the_door) == 2
    for moment, reason in reasons.items():
        verdict = verdict_on(site, "ann", "front", moment)
        assert verdict.admitted == (moment in at_the_door)
        assert reason in verdict.reason
        assert bool(admitted_at(site, "front", moment).certain) == verdict.admitted


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda site: editing.revoke(site, "ann"), "ann is revoked."),
        (lambda site: own_rules.disallow(site, "ann", "front"), 'ann is barred from "front".'),
        (lambda site: own_rules.drop_rule(site, "ann", "front"), "No rule allows ann"),
        (lambda site: closures.set_lockdown(site, [], True), '"front" is in lockdown.'),
    ],
)
def test_a_loss_is_named_and_so_is_a_door_that_has_not_heard(site, front, clock, change, reason):
    own_rules.allow(site, "ann", "front")
    assert "needs a new bundle first" in verdict_on(site, "ann", "front").reason
    front.update(site)
    assert verdict_on(site, "ann", "front").certain
    change(site)
    verdict = verdict_on(site, "ann", "front")
    assert (verdict.admitted, verdict.certain) == (False, False)
    assert verdict.reason.startswith(reason)
    assert verdict.reason.endswith("may still admit them.")
    assert "may also admit: ann" in admitted_at(site, "front").notes[0]
    clock.now += 1
    front.update(site)
    assert verdict_on(site, "ann", "front").certain


def test_a_door_that_does_not_trust_its_clock_admits_nobody_with_hours(site, front):
    own_rules.allow(site, "ann", "front", DAYS)
    front.update(site)
    assert "clock is not trusted" in verdict_on(site, "ann", "front").reason
    assert admitted_at(site, "front").certain == {}
    later = verdict_on(site, "ann", "front", "2091-06-05 12:00")
    assert (later.admitted, later.certain) == (True, False)


def test_the_past_outlasts_later_rules_a_new_key_and_an_erasure(site, front, clock):
    def then():
        clock.now += 3600
        return clock.now - 1800

    own_rules.allow(site, "ann", "front", DAYS)
    own_rules.allow(site, "cy", "front")
    before_any = then()
    front.update(site)
    first = then()
    editing.revoke(site, "ann")
    own_rules.allow(site, "bob", "front")
    stick = front.stick(site)
    on_its_way = then()
    read_folder(site, front.plug(stick))
    second = then()
    front.give(replace_key(site, "front"))
    own_rules.disallow(site, "bob", "front")
    front.update(site)
    third = then()
    erase(site, ["cy"])
    assert said(site, before_any) == (set(), set())
    assert said(site, first) == ({"ann"}, {"ann"})
    assert said(site, on_its_way) == (set(), {"ann", "bob"})
    assert said(site, second) == ({"bob"}, {"bob"})
    assert said(site, third) == (set(), set())
    assert "1 person erased since" in admitted_at(site, "front", typed(first)).notes[0]
    assert verdict_on(site, "ann", "front", typed(first)).answer.startswith('"front" admitted ann')


@pytest.mark.parametrize("seed", range(3))
def test_whoever_the_door_admitted_is_listed_and_nobody_else_is_certain(site, front, clock, seed):
    chance, sticks, did = random.Random(seed), [front.update(site)], {}
    steps = [
        lambda: own_rules.allow(
            site, chance.choice(NAMES), "front", chance.choice([Schedule(), DAYS])
        ),
        lambda: own_rules.disallow(site, chance.choice(NAMES), "front"),
        lambda: sticks.append(front.stick(site)),
        lambda: front.plug(chance.choice(sticks[-2:])),
        lambda: sticks.append(front.plug()),
        lambda: (
            (stick := chance.choice(sticks)).joinpath("edge-iris").exists()
            and read_folder(site, stick)
        ),
        lambda: front.update(site),
    ]
    for step in chance.choices(steps, k=50):
        clock.now += 3600
        step()
        did[clock.now + 1800] = front.admits(clock.now + 1800)
    clock.now += 3600
    exact = 0
    for moment, admitted in did.items():
        certain, possible = said(site, moment)
        assert certain <= admitted <= possible
        exact += bool(admitted) and certain == possible
    assert exact > 5


@pytest.mark.parametrize("text", ["2091-06-04", "soon", "25:00", "0001-01-01 00:00"])
def test_a_time_that_is_not_one_moment_is_refused(site, front, text):
    with pytest.raises(EdgeIrisError, match="is not a date"):
        verdict_on(site, "ann", "front", text)
