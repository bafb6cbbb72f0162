"""Which alerts are due: one when something needs a person, and one more when it has cleared."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from edge_iris.site.link.health import Concern, ConcernKind
from edge_iris.site.logs.intake import ALARM
from edge_iris.site.logs.reading import AuditEntry
from edge_iris.site.team.alert_services import Alert, AlertMemory, AlertService, Raised, Tone

Key = tuple[str, str | None, str]

NOT_LIVE = "not live"  # The reason that a door logs for a fake.
LOGGED_EVENTS = ALARM, "denied"

# How long a concern must last to be reported. A restart of a door or a broker takes less.
_PATIENCE_SECONDS = {
    ConcernKind.ALARM: 0,
    ConcernKind.SILENT: 20,
    ConcernKind.BROKER: 20,
    ConcernKind.LOSS_UNCONFIRMED: 300,
}
_USUAL_PATIENCE_SECONDS = 30
_CLEAR_SECONDS = 2.0  # An alarm's log entry may arrive a moment before the door's new state.
_ONE_FAKE_IN_SECONDS = 60.0
_LATE_ENTRY_SECONDS = 600.0
_MOST_UNSENT = 200  # For each service. Past this, the oldest are dropped.

# The text of any other kind may name people, and goes only to services that ask for names.
_NAMES_NOBODY = {
    ConcernKind.ALARM,
    ConcernKind.BROKER,
    ConcernKind.FAULT,
    ConcernKind.NO_BUNDLE,
    ConcernKind.OUT_OF_DATE,
    ConcernKind.SILENT,
}


class AlertRules:
    """Puts alerts into the outboxes of `memory`. `now` is in seconds on any steady clock."""

    def __init__(self, site_name: str, memory: AlertMemory) -> None:
        self._site_name, self._memory = site_name, memory
        self._present_since: dict[Key, float] = {}
        self._absent_since: dict[Key, float] = {}
        self._cleared: dict[Key, tuple[float, float]] = {}  # On the steady clock, and in Unix time.
        self._last_fake: dict[str, float] = {}

    def follow_concerns(
        self,
        services: Sequence[AlertService],
        concerns: Iterable[Concern],
        is_known: Callable[[Key], bool],
        now: float,
    ) -> None:
        """`is_known` says whether a concern's absence means that it has ended.

        It does not for a door that has yet to answer, as after a restart.
        """
        present: dict[Key, Concern] = {concern.key: concern for concern in concerns}
        self._present_since = {key: self._present_since.get(key, now) for key in present}
        for key, concern in present.items():
            lasted = now - self._present_since[key]
            if concern.kind is ConcernKind.LOSS_UNCONFIRMED and concern.since:
                lasted = max(lasted, time.time() - concern.since)
            if lasted >= _PATIENCE_SECONDS.get(concern.kind, _USUAL_PATIENCE_SECONDS):
                self._raise(services, key, concern.text, concern.kind not in _NAMES_NOBODY)

        absent = [key for key in self._memory.raised if key not in present and is_known(key)]
        self._absent_since = {key: self._absent_since.get(key, now) for key in absent}
        for key in absent:
            if now - self._absent_since[key] >= _CLEAR_SECONDS:
                self._clear(services, key, now)

    def follow_log(
        self, services: Sequence[AlertService], entries: Iterable[AuditEntry], now: float
    ) -> None:
        """The log tells of fakes, and of alarms that ended while nobody was listening."""
        for entry in entries:
            moment = entry.last_time or entry.time
            at = f'at "{entry.door}" on {moment:%Y-%m-%d at %H:%M}'
            if entry.event == ALARM:
                key = ConcernKind.ALARM, entry.door, entry.reason
                steady, unix = self._cleared.get(key, (-math.inf, 0.0))
                if now - steady > _LATE_ENTRY_SECONDS or moment.timestamp() > unix:
                    self._raise(services, key, f"Alarm {at}: {entry.reason}.", False)
            elif entry.reason == NOT_LIVE and self._is_new_fake(entry.door, now):
                title = f'possible fake at "{entry.door}"'
                for service in services:
                    whose = f"{entry.label}'s" if service.names and entry.label else "An enrolled"
                    text = f"{whose} iris was shown {at}, and refused because it was not live."
                    self._post(service, title, text, Tone.RAISED)

    def note_new_passphrase(self, services: Sequence[AlertService]) -> None:
        """The last alert of a program that can no longer read the site."""
        text = (
            "The site's passphrase was changed. No more alerts are sent, and no door is kept in "
            "step, until the server or the desk is started with the new one."
        )
        for service in services:
            self._post(service, "alerts have stopped", text, Tone.RAISED)

    def _is_new_fake(self, door: str, now: float) -> bool:
        if is_new := now - self._last_fake.get(door, -math.inf) >= _ONE_FAKE_IN_SECONDS:
            self._last_fake[door] = now
        return is_new

    def _raise(self, services: Sequence[AlertService], key: Key, text: str, may_name: bool) -> None:
        raised = self._memory.raised.setdefault(key, Raised(_title(key)))
        for service in services:
            if service.id not in raised.told:
                raised.told.add(service.id)
                hidden = f"Needs attention: {raised.title}. The site's overview says more."
                body = hidden if may_name and not service.names else text
                self._post(service, raised.title, body, Tone.RAISED)

    def _clear(self, services: Sequence[AlertService], key: Key, now: float) -> None:
        raised = self._memory.raised.pop(key)
        self._cleared[key] = now, time.time()
        for service in services:
            if service.id in raised.told:
                text = f"This has cleared: {raised.title}."
                self._post(service, f"cleared: {raised.title}", text, Tone.CLEARED)

    def _post(self, service: AlertService, title: str, text: str, tone: Tone) -> None:
        # The time is in the text, since a service that is down gets the alert late.
        origin = f"Site {self._site_name}, {datetime.now().astimezone():%Y-%m-%d %H:%M:%S %Z}."
        outbox = self._memory.outbox.setdefault(service.id, [])
        outbox.append(Alert(f"Edge Iris: {title}", f"{text}\n{origin}", tone))
        del outbox[:-_MOST_UNSENT]


def _title(key: Key) -> str:
    kind, door, detail = key
    what = {ConcernKind.SILENT: "no answer", ConcernKind.BROKER: "no connection to the broker"}.get(
        ConcernKind(kind), kind
    )
    return f"{what}{f' ({detail})' if detail else ''}" + (f' at "{door}"' if door else "")
