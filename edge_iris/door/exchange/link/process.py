"""The link's two loops: one answers the site, and the other looks after the bundle.

They are apart so that a door that is installing still reports an alarm.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue

from edge_iris.door.config import Config
from edge_iris.door.config_file import read_config_text
from edge_iris.door.exchange.installed import bundle_stamps, open_installed, read_key
from edge_iris.door.exchange.link.answering import Dispatcher
from edge_iris.door.exchange.link.brokers import BrokerChoice
from edge_iris.door.exchange.link.daemon_watch import DaemonWatch
from edge_iris.door.exchange.link.fetching import Fetcher
from edge_iris.door.exchange.link.home_assistant import HomePublisher
from edge_iris.door.exchange.link.obeying import Orders
from edge_iris.door.exchange.outgoing import sealed_config, sealed_receipt
from edge_iris.door.stored import file_stamp
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.link.dialogue import Nudge, Query, Response, SealedResponse
from edge_iris.protocol.link.envelope import Envelope, Topics
from edge_iris.protocol.link.home_topics import HomeTopics
from edge_iris.protocol.link.mqtt import BrokerError, Connection, Incoming
from edge_iris.protocol.sealing import seal
from edge_iris.protocol.terms import Broker, Terms

_BUSY_SECONDS, _IDLE_SECONDS = 0.05, 0.5  # Between looks at the door's files.
_ANSWER_GAP_SECONDS = 0.01  # Bounds the work that replayed questions cause.
_QUESTIONS_KEPT = 16
_ROSTER_BYTES = 2**19  # Half of the largest packet.
_LISTENING_SECONDS = 30.0  # A site that has not asked for this long is off, and is not nudged.


class DoorLink:
    """The link of one door, for as long as its key and its config stay the same."""

    def __init__(self, config: Config, config_file: Path, say: Callable[[str], None]) -> None:
        self._config, self._config_file, self._say = config, config_file, say
        self._began_with = self._setup_stamps()
        key = read_key(config)
        self._topics, self._envelope = Topics(key.key_id), Envelope(key)
        self.ended, self._offered = threading.Event(), threading.Event()
        self._questions: Queue[tuple[Connection, Query] | None] = Queue(_QUESTIONS_KEPT)
        self._fetcher = Fetcher(config, key, self._offered.set)
        self._dispatcher, self._orders = Dispatcher(config), Orders(config, self._wake)
        self._choice = BrokerChoice(config, key.key_id)
        self._connections: dict[Broker, Connection] = {}
        self._said: dict[Broker, str] = {}
        self._bundle: tuple[int, Terms] | None = None
        self._looked_at: object = None
        self._refused = frozenset[str]()
        self._asked_at, self._told = -_LISTENING_SECONDS, object()
        self._failure: BaseException | None = None
        self.daemon = DaemonWatch(config, self.ended)
        self.daemon.on_state.append(lambda _: self._wake())
        self._home = HomePublisher(config, HomeTopics(self._topics), self.daemon, say)

    def run(self, stopping: Callable[[], bool]) -> None:
        """Returns when told to stop, or when the key file or the config has changed."""
        fetching = threading.Thread(target=self._keep_bundle, daemon=True)
        try:
            self.daemon.looked.wait(1)
            self._look_at_bundle()
            fetching.start()
            while not stopping() and self._setup_stamps() == self._began_with:
                if self._failure:
                    raise self._failure
                self._connect()
                self._serve()
        finally:
            self.ended.set()
            self._home.close()
            for connection in self._connections.values():
                connection.close()
            if fetching.is_alive():
                self._offered.set()
                fetching.join()

    def _setup_stamps(self) -> object:
        return file_stamp(self._config_file), file_stamp(self._config.door.key_file)

    def _serve(self) -> None:
        listening = time.monotonic() - self._asked_at < _LISTENING_SECONDS
        with suppress(Empty, BrokerError):
            if asked := self._questions.get(timeout=_BUSY_SECONDS if listening else _IDLE_SECONDS):
                self._answer(*asked)
        news = self._news()
        if news != self._told and (listening or self._told is None):
            self._told = news
            for connection in self._connections.values():
                with suppress(BrokerError):
                    connection.publish(*self._nudge())

    def _news(self) -> object:
        failed = self._fetcher.failed("stalled"), self._refused
        return self._dispatcher.stamps(), self.daemon.state, self._orders.progress, failed

    def _answer(self, connection: Connection, question: Query) -> None:
        self._asked_at, key = time.monotonic(), read_key(self._config)
        self._choice.heard_site(connection.broker)
        if question.order:
            self._orders.take(question.order, key)
        refused, dispatch = self._refused, self._dispatcher.dispatch(question)
        files = dispatch.files
        if question.wants_roster:
            problem = self._fetcher.problem
            files += (sealed_receipt(self._config, problem, roster_bytes=_ROSTER_BYTES),)
        answer = Response(
            token=question.token,
            challenge=self._orders.challenge(),
            state=self.daemon.state,
            files=files,
            reports=dispatch.reports,
            log=dispatch.log,
            captures=dispatch.captures,
            piece=dispatch.piece,
            orders=self._orders.progress,
            stalled=self._fetcher.failed("stalled"),
            refused=refused,
            trouble=dispatch.trouble,
        )
        topic, sealed = self._topics.to_site, SealedResponse(question.token, seal(key, answer))
        connection.publish(topic, self._envelope.wrap(topic, sealed))
        behind = question.serial > (self._bundle[0] if self._bundle else 0)
        if behind and not self._fetcher.is_offered(question.serial):
            connection.subscribe(self._topics.offers)  # Its offer may have been lost on the way.
        time.sleep(_ANSWER_GAP_SECONDS)

    def _connect(self) -> None:
        if bundle := self._bundle:
            self._choice.follow(bundle[1].broker)
        wanted = self._choice.wanted()
        for broker in self._connections.keys() - wanted:
            self._connections.pop(broker).close()
            self._say(f"Left the broker {broker.url}.")
        for broker in wanted - self._connections.keys():
            # A Pi's clock may read 1970 after a power cut, and that must not strand it.
            connection = Connection(
                broker, self._hear, self._changed, will=self._nudge(), any_date=True
            )
            connection.subscribe(self._topics.questions)
            connection.subscribe(self._topics.offers)
            self._connections[broker] = connection

    def _nudge(self) -> tuple[str, bytes]:
        return self._topics.to_site, self._envelope.wrap(self._topics.to_site, Nudge())

    def _changed(self, connection: Connection) -> None:
        text = connection.problem or f"Connected to the broker {connection.broker.url}."
        if text != self._said.get(connection.broker):
            self._said[connection.broker] = text
            self._say(text)
        if connection.connected:
            self._told = None
            self._wake()
        else:
            self._fetcher.forget(connection)

    def _hear(self, connection: Connection, message: Incoming) -> None:
        if message.topic != self._topics.questions:
            self._fetcher.hear(connection, message.topic, message.payload)
        elif question := self._envelope.unwrap(message.topic, message.payload, Query):
            with suppress(Full):
                self._questions.put_nowait((connection, question))

    def _wake(self) -> None:
        with suppress(Full):
            self._questions.put_nowait(None)

    def _keep_bundle(self) -> None:
        try:
            while not self.ended.is_set():
                self._look_at_bundle()
                # A refusal is told only after the receipt that gives its reason is ready.
                self._refused = self._fetcher.failed("refused")
                self._offered.clear()
                if not self._fetcher.fetch(self._bundle[0] if self._bundle else None):
                    self._offered.wait(_IDLE_SECONDS)
                elif not self._fetcher.problem:
                    self._looked_at = None  # The bundle may be sound though no file has changed.
        except BaseException as error:
            self._failure = error

    def _look_at_bundle(self) -> None:
        """Checks the installed bundle, and seals a new receipt, if either may have changed."""
        config, fetcher = self._config, self._fetcher
        # A bundle can decay with no change to its file's stamp, which the daemon then notices.
        daemon = self.daemon.state
        stamp = bundle_stamps(config), daemon.faults.get("bundle") if daemon else None
        if (stamp, fetcher.problem) == self._looked_at:
            return
        before, unusable = self._bundle, ""
        try:
            bundle = open_installed(config, gallery=False)
            self._bundle = bundle.header.serial, bundle.terms
            del bundle
        except EdgeIrisError as error:
            self._bundle, unusable = None, f"The door has no usable bundle. {error}"
        self._home.follow(self._bundle[1] if self._bundle else None)
        if self._bundle and self._bundle != before:
            fetcher.problem = ""
            fetcher.drop_download()
            serial, terms = self._bundle
            self._say(
                f"The door holds bundle {serial}{'' if terms.broker else ', with no broker'}."
            )
        elif fetcher.problem or not self._bundle:
            self._say(fetcher.problem or unusable)
        self._looked_at = stamp, fetcher.problem
        reports = [sealed_receipt(config, fetcher.problem), *self._dispatcher.reports[1:]]
        if len(reports) == 1:
            with suppress(EdgeIrisError):
                reports.append(sealed_config(config, read_config_text(self._config_file)))
        self._dispatcher.reports = tuple(reports)
        self._wake()
