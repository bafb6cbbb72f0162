import time
from datetime import date, datetime, timedelta

import pytest

from edge_iris.door.scanner.visit import NOT_LIVE
from edge_iris.site.link.health import Concern, ConcernKind, concerns
from edge_iris.site.logs.reading import AuditEntry
from edge_iris.site.people.editing import add_person
from edge_iris.site.people.left_in import record_left_in
from edge_iris.site.team.alert_rules import AlertRules
from edge_iris.site.team.alert_services import AlertMemory, AlertService

PLAIN, NAMED = (AlertService(n, "", "", n == 2, date.min) for n in (1, 2))
TAMPER = Concern(ConcernKind.ALARM, "front", 'Alarm at "front": tamper.', detail="tamper")
SILENT = Concern(ConcernKind.SILENT, "front", '"front" does not answer on the link.')


class Night:
    def __init__(self):
        self.memory, self.services = AlertMemory(), [PLAIN, NAMED]
        self.restart()

    def restart(self):
        self.rules = AlertRules("clinic", self.memory)

    def at(self, now, *happenings, known=True):
        """Returns the titles of the alerts that this makes for the plain service."""
        before = len(self.memory.outbox.get(1, []))
        concerns = [each for each in happenings if isinstance(each, Concern)]
        self.rules.follow_concerns(self.services, concerns, lambda _: known, now)
        self.rules.follow_log(self.services, [h for h in happenings if h not in concerns], now)
        return [a.title.removeprefix("Edge Iris: ") for a in self.memory.outbox.get(1, [])[before:]]


@pytest.fixture
def night():
    return Night()


def logged(event, reason, person=None, seconds_ago=1):
    moment = datetime.now().astimezone() - timedelta(seconds=seconds_ago)
    return AuditEntry(moment, "front", event, person, None, reason, True, 1, None, person)


@pytest.mark.parametrize("entry_at", [0, 1, 2, 20])
def test_an_alarm_is_sent_once_and_cleared_once_whenever_its_log_entry_comes(night, entry_at):
    sent = []
    for second in range(30):
        happenings = [TAMPER] * (1 <= second < 10) + [logged("alarm", "tamper")] * (
            second == entry_at
        )
        sent += night.at(second, *happenings)
    assert sent == ['alarm (tamper) at "front"', 'cleared: alarm (tamper) at "front"']
    assert night.at(31, TAMPER) == ['alarm (tamper) at "front"']


def test_an_alarm_that_only_the_log_tells_of_is_sent(night):
    assert night.at(0, logged("alarm", "forced", seconds_ago=3600)) == ['alarm (forced) at "front"']
    assert night.at(1) + night.at(3) == ['cleared: alarm (forced) at "front"']


def test_a_passing_fault_is_not_sent_and_a_lasting_one_is(night):
    fault = Concern(ConcernKind.FAULT, "front", "The camera is unplugged.", detail="camera")
    assert night.at(0, fault) + night.at(29, fault) + night.at(30) + night.at(40, fault) == []
    assert night.at(70, fault) == ['fault (camera) at "front"']


def test_a_restart_neither_repeats_a_silent_door_nor_takes_it_for_cleared(night):
    assert night.at(0, SILENT) + night.at(20, SILENT) == ['no answer at "front"']
    night.restart()
    assert night.at(0, known=False) + night.at(14, known=False) == []
    assert night.at(15, SILENT) + night.at(99, SILENT) == []
    assert night.at(100) + night.at(102) == ['cleared: no answer at "front"']


@pytest.mark.parametrize(("age", "sent"), [(280, 0), (301, 1)])
def test_a_loss_counts_its_five_minutes_from_when_it_was_saved(night, age, sent):
    loss = Concern(
        ConcernKind.LOSS_UNCONFIRMED, "front", "It may still admit Ada.", time.time() - age
    )
    assert len(night.at(0, loss)) == sent


def test_people_are_named_only_to_a_service_that_asks(night):
    loss = Concern(ConcernKind.LOSS_UNCONFIRMED, "front", "It may still admit Ada.", 1.0)
    night.at(0, loss, logged("denied", NOT_LIVE, "Ada"), logged("denied", "not recognised"))
    assert ["Ada" in repr(alert) for alert in night.memory.outbox[1]] == [False, False]
    assert ["Ada" in repr(alert) for alert in night.memory.outbox[2]] == [True, True]


def test_a_run_of_fakes_makes_one_alert_a_minute(night):
    fake = logged("denied", NOT_LIVE, "Ada")
    assert [now for now in range(0, 125, 5) if night.at(now, fake)] == [0, 60, 120]


def test_a_service_added_later_hears_of_what_still_lasts(night):
    night.services = [NAMED]
    night.at(0, TAMPER)
    night.services = [PLAIN, NAMED]
    assert night.at(1, TAMPER) == ['alarm (tamper) at "front"']
    assert len(night.memory.outbox[2]) == 1


def test_a_failed_imports_leavers_are_named_only_to_services_that_ask_for_names(night, site):
    record_left_in(site, {add_person(site, "Ada Ng").id: None})
    night.at(0, *concerns(site))
    [title] = night.at(30, *concerns(site))
    assert title.startswith("leavers left in (failed import of ")
    assert ["Ada Ng" in str(night.memory.outbox[each.id]) for each in (PLAIN, NAMED)] == [
        False,
        True,
    ]
