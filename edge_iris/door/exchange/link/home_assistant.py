"""Shows the door to Home Assistant. It needs its own connection, for its own MQTT last will."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from edge_iris.door.config import Config
from edge_iris.door.events import Event
from edge_iris.door.exchange.installed import read_key
from edge_iris.door.exchange.link import discovery
from edge_iris.door.exchange.link.daemon_watch import DaemonWatch
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.ipc.socket import ask_daemon
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.home_topics import HOME_STATUS, HomeTopics
from edge_iris.protocol.link.mqtt import BrokerError, Connection, Incoming
from edge_iris.protocol.terms import Broker, HomeAssistant, Terms

COMMAND_SECONDS = 5.0  # A command that may be older than this is dropped.

_ECHO_SECONDS = 1.0
_REST_SECONDS = 0.05
_COMMAND_GAP_SECONDS = 0.5  # Bounds what a flood of commands writes to the log.
_ENTRIES_KEPT = 100


class HomePublisher:
    """Does nothing until the terms of the door's bundle turn it on.

    A command is not signed and bears no time. So the door sends itself the time through the
    broker, which delivers in order: a command is no older than the last echo before it.
    """

    def __init__(
        self, config: Config, topics: HomeTopics, daemon: DaemonWatch, say: Callable[[str], None]
    ) -> None:
        self._config, self._topics, self._daemon, self._say = config, topics, daemon, say
        self._name = config.door.name or read_key(config).door
        self._home_started = threading.Event()
        self._terms: Terms | None = None
        self._connection: Connection | None = None
        self._retained: dict[str, bytes] = {}
        self._entries: deque[Event] = deque(maxlen=_ENTRIES_KEPT)
        self._commands: deque[tuple[bytes, float]] = deque(maxlen=1)
        self._echo_sent = self._echo_heard = self._obeyed_at = -math.inf
        self._availability: deque[bytes] = deque(maxlen=1)
        self._made, self._problem = 0, ""
        self._woken, self._closed = threading.Event(), threading.Event()
        daemon.on_event.append(self._note)
        daemon.on_state.append(lambda _: self._woken.set())
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, terms: Terms | None) -> None:
        """None while the door has no usable bundle."""
        self._terms = terms
        self._woken.set()

    def close(self) -> None:
        self._closed.set()
        self._woken.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            self._woken.clear()
            try:
                self._turn()
            except BrokerError as error:
                if str(error) != self._problem:
                    self._problem = str(error)
                    self._say(f"Home Assistant was not told. {error}")
                self._closed.wait(COMMAND_SECONDS)
            self._closed.wait(_REST_SECONDS)
            self._woken.wait(_ECHO_SECONDS if self._connection else None)
        if self._connection:
            self._connection.close()

    def _turn(self) -> None:
        terms = self._terms
        choice = terms.home_assistant if terms else None
        broker = terms.broker if terms and choice else None
        if self._connection and self._connection.broker != broker:
            self._leave(self._connection, for_good=terms is not None)
        if broker and not self._connection:
            self._connection, self._made = self._join(broker), 0
        if not (choice and self._connection and self._connection.connected):
            self._entries.clear()  # Home Assistant would take a late one for something new.
            self._commands.clear()
            return
        if choice.unlocking and time.monotonic() - self._echo_sent >= _ECHO_SECONDS:
            self._echo_sent = time.monotonic()
            self._connection.publish(self._topics.echo, str(self._echo_sent).encode())
        self._publish(self._connection, choice)
        if self._commands:
            self._obey(choice, *self._commands.pop())

    def _join(self, broker: Broker) -> Connection:
        topics, will = self._topics, (self._topics.availability, discovery.OFFLINE)
        connection = Connection(
            broker, self._hear, self._changed, will=will, retain_will=True, any_date=True
        )
        for topic in (topics.command, topics.echo, topics.availability, HOME_STATUS):
            connection.subscribe(topic, retain_as_published=True)
        return connection

    def _leave(self, connection: Connection, *, for_good: bool) -> None:
        """If this cannot clear the retained messages, the site does when it next sends anything."""
        self._connection = None
        if for_good:
            with suppress(BrokerError):
                for topic in self._topics.retained:
                    connection.publish(topic, b"", retain=True, confirm=True)
        connection.close(will=not for_good)

    def _publish(self, connection: Connection, choice: HomeAssistant) -> None:
        topics, state = self._topics, self._daemon.state
        wanted = dict.fromkeys(topics.retained, b"")
        wanted |= discovery.configs(self._config, self._name, choice, topics)
        if state:
            wanted[topics.state] = discovery.state_message(state)
        else:
            del wanted[topics.state]  # Home Assistant's templates would fail on an empty state.
        wanted[topics.availability] = discovery.ONLINE if state else discovery.OFFLINE
        heard = self._availability.pop() if self._availability else None
        # All is sent again after the broker or Home Assistant restarts, or the site clears it.
        if self._made != connection.made or heard == b"" or self._home_started.is_set():
            self._home_started.clear()
            self._made, self._retained = connection.made, {}
        # The will of a connection that died can come after its successor has said "online".
        if heard == discovery.OFFLINE != wanted[topics.availability]:
            self._retained.pop(topics.availability, None)
        for topic, payload in wanted.items():
            if self._retained.get(topic) != payload:
                connection.publish(topic, payload, retain=True, confirm=True)
                self._retained[topic] = payload
        while self._entries:
            if entry := discovery.entry_message(self._entries.popleft(), choice):
                connection.publish(topics.entry, entry)
        self._problem = ""

    def _obey(self, choice: HomeAssistant, command: bytes, sent_after: float) -> None:
        now, by = time.monotonic(), discovery.THROUGH_HOME_ASSISTANT
        unlocks = command == discovery.UNLOCK
        if not choice.unlocking or (unlocks and now - self._obeyed_at < _COMMAND_GAP_SECONDS):
            return
        self._obeyed_at = now if unlocks else self._obeyed_at
        try:
            if now - sent_after > COMMAND_SECONDS:
                raise EdgeIrisError("It may have been held up on the way.")
            ask_daemon(self._config, UnlockRequest(None, by) if unlocks else LockRequest(by))
        except (EdgeIrisError, OSError) as error:
            self._say(f"A command from Home Assistant was not carried out. {error}")

    def _note(self, event: Event) -> None:
        if self._connection:
            self._entries.append(event)
            self._woken.set()

    def _changed(self, _: Connection) -> None:
        self._echo_sent = -math.inf
        self._woken.set()

    def _hear(self, _: Connection, message: Incoming) -> None:
        topics, payload = self._topics, message.payload
        if message.topic == topics.availability:
            self._availability.append(payload)
        elif message.topic == HOME_STATUS and payload == discovery.ONLINE:
            self._home_started.set()
        elif message.retained:
            return
        elif message.topic == topics.echo:
            with suppress(ValueError):
                if self._echo_heard < (sent := float(payload)) <= time.monotonic():
                    self._echo_heard = sent
            return
        elif message.topic == topics.command and payload in (discovery.LOCK, discovery.UNLOCK):
            self._commands.append((payload, self._echo_heard))
        self._woken.set()
