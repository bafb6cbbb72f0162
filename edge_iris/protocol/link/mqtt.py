"""A connection to an MQTT broker that keeps itself up, and holds little whatever it is sent."""

import socket
import ssl
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from paho.mqtt.client import PUBLISH, Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.terms import Broker

MAX_PACKET_BYTES = 2**20
CONNECT_SECONDS = 4.0

_WRITE_SECONDS = 10.0
_KEEPALIVE_SECONDS = 15
_RETRY_SECONDS = 0.5, 4.0  # The first wait, which doubles, and the longest.
_HUNG_UP = "it hung up. It may need TLS, or a client certificate"
_QOS_BITS = 0b110
_NO_CHECK_TIME = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME, for which Python has no name.


class BrokerError(EdgeIrisError):
    """The broker cannot be reached, or will not take a message."""


class Incoming(NamedTuple):
    """`retained` is True of what the broker held from before the subscription."""

    topic: str
    payload: bytes
    retained: bool


class _Client(Client):
    """One connection's life. paho would buffer whatever a broker sends, asked for or not."""

    def __init__(self) -> None:
        super().__init__(
            CallbackAPIVersion.VERSION2,
            protocol=MQTTProtocolVersion.MQTTv5,
            reconnect_on_failure=False,
        )
        self.answered, self.ended = threading.Event(), threading.Event()
        self.refusal, self.served = "", False

    def loop_forever(self, *_: Any, **__: Any) -> MQTTErrorCode:
        try:
            return super().loop_forever()
        except Exception:  # paho raises all kinds on a malformed packet.
            return MQTTErrorCode.MQTT_ERR_PROTOCOL
        finally:
            self.ended.set()
            self.answered.set()

    def cut(self) -> None:
        with suppress(OSError, TypeError):
            socket.socket.shutdown(self.socket(), socket.SHUT_RDWR)  # type: ignore[arg-type]

    def _sock_recv(self, bufsize: int) -> bytes:
        # paho asks for all the rest of a packet, as soon as it has read the length.
        command = self._in_packet["command"]
        if bufsize > MAX_PACKET_BYTES or (command & 0xF0 == PUBLISH and command & _QOS_BITS):
            raise ConnectionAbortedError
        return super()._sock_recv(bufsize)


class Connection:
    """The callbacks run on the network's thread: they must be quick, and must not publish.

    `on_change` hears of each connection made, lost or failed. Messages come at most once. `will`
    is a topic and a payload. With `any_date`, the broker's certificate is checked in all but its
    dates. `expires` is the Unix time at which that certificate ends. `made` counts connections.
    """

    def __init__(
        self,
        broker: Broker,
        on_message: Callable[["Connection", Incoming], None],
        on_change: Callable[["Connection"], None],
        *,
        will: tuple[str, bytes] | None = None,
        retain_will: bool = False,
        any_date: bool = False,
    ) -> None:
        self.broker = broker
        self.problem = ""
        self.expires: float | None = None
        self.made = 0
        self._on_message, self._on_change = on_message, on_change
        self._will, self._retain_will, self._any_date = will, retain_will, any_date
        self._client: _Client | None = None
        self._topics: dict[str, SubscribeOptions] = {}
        self._mutex, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._keep_up, daemon=True).start()

    @property
    def connected(self) -> bool:
        return self._client is not None

    def subscribe(self, topic: str, *, retain_as_published: bool = False) -> None:
        """Now and on each new connection. Every call brings the retained messages again.

        With `retain_as_published`, a retained message is marked as one even when it is new.
        """
        with self._mutex:
            self._topics[topic] = options = SubscribeOptions(retainAsPublished=retain_as_published)
            if self._client:
                self._client.subscribe(topic, options=options)

    def unsubscribe(self, topic: str) -> None:
        with self._mutex:
            self._topics.pop(topic, None)
            if self._client:
                self._client.unsubscribe(topic)

    def publish(
        self, topic: str, payload: bytes, *, retain: bool = False, confirm: bool = False
    ) -> None:
        """Returns once it is written or, with `confirm`, taken by the broker. Nothing queues up."""
        if (client := self._client) is None:
            raise BrokerError(self.problem or self._cannot("it does not answer"))
        sent = client.publish(topic, payload, qos=int(confirm), retain=retain)
        deadline = time.monotonic() + _WRITE_SECONDS
        with suppress(RuntimeError, ValueError):  # How paho says that the connection has gone.
            while time.monotonic() < deadline and not client.ended.is_set():
                sent.wait_for_publish(0.1)
                if sent.is_published() and not client.refusal:
                    return
                if client.refusal:
                    break
        client.cut()
        raise BrokerError(self._cannot(client.refusal or "the connection was lost"))

    def close(self, *, will: bool = True) -> None:
        """Disconnects. With `will`, the broker still publishes the last will."""
        with self._mutex:
            self._closed.set()
            client = self._client
        if client:
            how = "Disconnect with will message" if will else "Normal disconnection"
            client.disconnect(ReasonCode(PacketTypes.DISCONNECT, how))
            client.ended.wait(1)
            client.cut()

    def _keep_up(self) -> None:
        pause = _RETRY_SECONDS[0]
        while not self._closed.is_set():
            client = _Client()
            try:
                why = self._hold(client)
            except ssl.SSLCertVerificationError as error:
                why = f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
            except ssl.SSLError as error:
                why = f"TLS failed ({str(error.reason).lower().replace('_', ' ')})"
            except TimeoutError:
                why = "it does not answer"
            except (OSError, ValueError) as error:
                why = getattr(error, "strerror", "") or str(error)
            self.problem = self._cannot(why)
            if not self._closed.is_set():
                self._on_change(self)
            pause = _RETRY_SECONDS[0] if client.served else min(2 * pause, _RETRY_SECONDS[1])
            self._closed.wait(pause)

    def _hold(self, client: _Client) -> str:
        """Connects, and returns the reason once the connection has failed or ended."""
        self._prepare(client)
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        client.connect(self.broker.host, self.broker.port, _KEEPALIVE_SECONDS, properties=limits)
        line: Any = client.socket()
        if line is None:
            return _HUNG_UP
        try:
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.broker.tls:
                self.expires = ssl.cert_time_to_seconds(line.getpeercert()["notAfter"])
            client.loop_start()
            if not client.answered.wait(CONNECT_SECONDS):
                return "it does not answer"
            with self._mutex:
                if not client.is_connected() or self._closed.is_set():
                    return client.refusal or _HUNG_UP
                for topic, options in self._topics.items():
                    client.subscribe(topic, options=options)
                self.made += 1
                self._client, self.problem, client.served = client, "", True
            self._on_change(self)
            client.ended.wait()
            return client.refusal or "the connection was lost"
        finally:
            self._client = None
            client.cut()
            client.loop_stop()

    def _prepare(self, client: _Client) -> None:
        def on_connect(_: Any, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
            if reason.is_failure:
                client.refusal = f"it refused the login ({reason})"
            client.answered.set()

        def on_publish(_: Any, __: Any, ___: int, reason: ReasonCode, ____: Any) -> None:
            if reason.is_failure:
                client.refusal = f"it refused a message ({reason})"

        def on_message(_: Any, __: Any, got: MQTTMessage) -> None:
            self._on_message(self, Incoming(got.topic, bytes(got.payload), got.retain))

        client.on_connect, client.on_publish, client.on_message = on_connect, on_publish, on_message
        client.connect_timeout = CONNECT_SECONDS
        if self.broker.tls:
            client.tls_set_context(_tls_context(self.broker, self._any_date))
        if self.broker.user:
            client.username_pw_set(self.broker.user, self.broker.password or None)
        if self._will:
            client.will_set(*self._will, retain=self._retain_will)

    def _cannot(self, why: str) -> str:
        return f"Cannot use the broker {self.broker.url}: {why}."


@cache
def _tls_context(broker: Broker, any_date: bool) -> ssl.SSLContext:
    # Not Python's default context, which from 3.13 refuses the home-made CA of most brokers.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if broker.authority:
        context.load_verify_locations(cadata=broker.authority)
    if broker.public_authorities:
        context.load_default_certs()
    if any_date:
        context.verify_flags |= _NO_CHECK_TIME
    if broker.identity:
        with tempfile.TemporaryDirectory() as folder:  # Python reads a key only from a file.
            path = Path(folder) / "identity.pem"
            path.write_text(broker.identity, encoding="ascii")
            context.load_cert_chain(path)
    return context
