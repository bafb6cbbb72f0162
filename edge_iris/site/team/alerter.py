"""Sends a site's alerts for as long as a program has the site open."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from filelock import FileLock, Timeout
from msgspec import msgpack

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import OWNER_ONLY
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.link.health import ConcernKind, concerns
from edge_iris.site.link.syncer import Syncer
from edge_iris.site.logs.reading import LogFollower
from edge_iris.site.site import NotFoundError, Site
from edge_iris.site.team.alert_rules import LOGGED_EVENTS, AlertRules, Key
from edge_iris.site.team.alert_services import (
    AlertMemory,
    AlertService,
    alert_services,
    client_for,
    load_memory,
    save_memory,
    send,
)

LOCK_NAME = "alerts.lock"

_LISTEN_SECONDS = 0.1
_LOOK_SECONDS = 1.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 30.0
_PARTING_SECONDS = 2.0
_LAST_ALERT_SECONDS = 10.0

_log = logging.getLogger(__name__)


class Alerter:
    """Of several programs that have the site open, only the one that holds a lock file sends.

    Close this before the syncer.
    """

    def __init__(self, site: Site, syncer: Syncer) -> None:
        self._site, self._syncer = site, syncer
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="alerter", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        lock = FileLock(self._site.path / LOCK_NAME, timeout=0, mode=OWNER_ONLY)
        while True:
            try:
                with suppress(Timeout, EdgeIrisError):
                    if alert_services(self._site):
                        with lock:
                            _Duty(self._site, self._syncer).run(self._closed)
            except Exception:  # Nobody would hear that alerts had ended, so they go on.
                _log.exception("Sending alerts failed, and starts again.")
                self._closed.wait(_LONGEST_RETRY_SECONDS)
            if self._closed.wait(_LOOK_SECONDS):
                return


class _Duty:
    """One program's time as the sender. It works from memory, and saves that when it can."""

    def __init__(self, site: Site, syncer: Syncer) -> None:
        self._site, self._syncer = site, syncer
        self._memory = load_memory(site)
        self._saved = msgpack.encode(self._memory)
        self._rules = AlertRules(site.path.absolute().name, self._memory)
        self._entries = LogFollower(site, events=LOGGED_EVENTS, place=self._memory.log_place)
        self._changed = threading.Condition()  # It also guards the memory.
        self._services: Sequence[AlertService] = ()
        self._wanted: set[int] = set()
        self._senders: dict[int, threading.Thread] = {}

    def run(self, closed: threading.Event) -> None:
        news, looked_at = -1, 0.0
        try:
            while not closed.wait(_LISTEN_SECONDS):
                if self._syncer.news != news or time.monotonic() - looked_at >= _LOOK_SECONDS:
                    news, looked_at = self._syncer.news, time.monotonic()
                    with suppress(EdgeIrisError):  # The site is busy or damaged. Try again.
                        if not self._look():
                            return
                self._save()
            with suppress(EdgeIrisError):
                if self._site.passphrase_changed_elsewhere:
                    self._send_last_alert()
        finally:
            self._part()

    def _look(self) -> bool:
        """Returns False once the site has no services left."""
        site = self._site
        if not (services := alert_services(site)):
            return False
        found = concerns(site, self._syncer.link)
        known = {key for key in [*self._memory.raised] if self._is_known(key)}
        entries = self._entries.news()
        with self._changed:
            self._services = services
            self._wanted, now = {service.id for service in services}, time.monotonic()
            self._rules.follow_concerns(services, found, known.__contains__, now)
            self._rules.follow_log(services, entries, now)
            if entries:
                self._memory.log_place = self._entries.place
            for removed in self._memory.outbox.keys() - self._wanted:
                del self._memory.outbox[removed]
            self._changed.notify_all()
        for service in services:
            if not ((sender := self._senders.get(service.id)) and sender.is_alive()):
                sender = threading.Thread(target=self._send_all, args=[service], daemon=True)
                self._senders[service.id] = sender
                sender.start()
        return True

    def _is_known(self, key: Key) -> bool:
        kind, door, _ = key
        link = self._syncer.link
        if not is_linked(self._site):
            return True
        if kind == ConcernKind.BROKER:
            return bool(link.connection and link.connection.connected)
        if door and kind in (ConcernKind.ALARM, ConcernKind.FAULT, ConcernKind.SILENT):
            with suppress(NotFoundError):
                presence = link.presence(door)
                return presence.online or not presence.last_seen
        return True

    def _send_all(self, service: AlertService) -> None:
        """Each service has a thread of its own, so that a slow one delays no other."""
        try:
            client, retry = client_for(service.url), _FIRST_RETRY_SECONDS
        except EdgeIrisError:
            _log.warning("This version of Apprise cannot send to %s.", service.label)
            self._wait_while_wanted(service, None)
            return
        while True:
            with self._changed:
                while service.id in self._wanted and not self._memory.outbox.get(service.id):
                    self._changed.wait()
                if service.id not in self._wanted:
                    return
                alert = (outbox := self._memory.outbox[service.id])[0]
            if send(client, alert):
                retry = _FIRST_RETRY_SECONDS
                with self._changed, suppress(ValueError):  # A full outbox may have dropped it.
                    self._changed.notify_all()
                    outbox.remove(alert)
            else:
                if retry == _FIRST_RETRY_SECONDS:
                    _log.warning("%s did not take an alert. It will be retried.", service.label)
                self._wait_while_wanted(service, retry)
                retry = min(2 * retry, _LONGEST_RETRY_SECONDS)

    def _wait_while_wanted(self, service: AlertService, seconds: float | None) -> None:
        with self._changed:
            self._changed.wait_for(lambda: service.id not in self._wanted, seconds)

    def _save(self) -> None:
        with self._changed:
            encoded = msgpack.encode(self._memory)
        if encoded != self._saved:
            with suppress(EdgeIrisError):
                if alert_services(self._site):
                    save_memory(self._site, msgpack.decode(encoded, type=AlertMemory))
                self._saved = encoded

    def _send_last_alert(self) -> None:
        """The site is now under keys that this program lacks, so this alert cannot be stored."""
        with self._changed:
            self._rules.note_new_passphrase(self._services)
            self._changed.notify_all()
            outboxes = self._memory.outbox.values()
            self._changed.wait_for(lambda: not any(outboxes), _LAST_ALERT_SECONDS)

    def _part(self) -> None:
        """An alert that is still on its way after a moment stays in the outbox for next time."""
        with self._changed:
            self._wanted = set()
            self._changed.notify_all()
        deadline = time.monotonic() + _PARTING_SECONDS
        for sender in self._senders.values():
            sender.join(max(0.0, deadline - time.monotonic()))
        self._save()
