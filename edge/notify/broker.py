"""One MQTT 5 connection, whose every publication is confirmed by the broker or fails aloud.

Version 5, because under 3.1.1 a broker acknowledges even the messages that its access rules discard.
A lost connection is never revived here: the outbox, not the client's memory, decides what is sent again.
"""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.notify.channel import Refused, Unreachable, patience, trusted
from edge.notify.settings import BrokerSettings

KEEPALIVE = 10  # the broker sends the last will after one and a half of these
_PACKET_OVERHEAD = 12


class TopicForbidden(Unreachable):
    """By the broker's access rules."""


_FAILURES = {0x87: TopicForbidden, 0x95: Refused, 0x99: Refused}  # the last two: too large; invalid payload


def make_client(settings: BrokerSettings, client_id: str) -> Client:
    version = MQTTProtocolVersion.MQTTv5
    client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=version, reconnect_on_failure=False)
    if urlsplit(settings.url).scheme == "mqtts":
        client.tls_set_context(trusted(settings.ca_file, settings.cert_file, settings.key_file))
    client.username_pw_set(
        settings.username, settings.password.get_secret_value() if settings.password else None
    )
    client.connect_timeout = settings.timeout
    return client


def connect(client: Client, settings: BrokerSettings, **options: Any) -> socket.socket:
    address = urlsplit(settings.url)
    port = address.port or (8883 if address.scheme == "mqtts" else 1883)
    client.connect(address.hostname or "", port, KEEPALIVE, **options)
    link = cast(socket.socket, client.socket())
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return link


def stop_loop(client: Client) -> None:
    with suppress(AttributeError):  # paho's thread may forget itself just as it is joined
        client.loop_stop()


class Broker:
    def __init__(
        self,
        settings: BrokerSettings,
        client_id: str,
        will: tuple[str, str],
        on_message: Callable[[MQTTMessage], None],
    ) -> None:
        self._timeout = settings.timeout
        self._changed = threading.Condition()
        self._accepted = False
        self._lost: str | None = None
        self._answers: dict[int, ReasonCode] = {}
        self._awaited: set[int] = set()
        self._unconfirmed_bytes = 0
        self._max_packet = float("inf")

        client = self._client = make_client(settings, client_id)
        client.will_set(*will, qos=1, retain=True)
        client.on_connect = lambda _client, _user, _flags, code, limits: self._connected(code, limits)
        client.on_disconnect = lambda *_: self._end("the broker closed the connection")
        client.on_publish = lambda _client, _user, mid, code, _properties: self._answered(mid, code)
        client.on_subscribe = lambda _client, _user, mid, codes, _properties: self._answered(mid, codes[0])
        client.on_message = lambda _client, _user, message: on_message(message)
        # A clean start, so that no command waits at the broker to be obeyed later.
        self._link = connect(client, settings, clean_start=True)
        client.loop_start()
        try:
            self._await(lambda: self._accepted, self._timeout)
        except Unreachable:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return self._lost is None

    def publish(self, topic: str, payload: str | bytes, retain: bool = False) -> None:
        """Start sending. `confirm` waits for the broker's answer."""
        content = payload.encode() if isinstance(payload, str) else payload
        self._check_size(topic, content)
        self._unconfirmed_bytes += len(content)
        self._awaited.add(self._client.publish(topic, content, qos=1, retain=retain).mid)

    def publish_aside(self, topic: str, content: bytes) -> None:
        """From another thread. It waits for the answer, so that an alarm never queues behind many."""
        self._check_size(topic, content)
        if self.alive:
            with suppress(RuntimeError, ValueError):  # paho's word that the connection has gone
                sent = self._client.publish(topic, content, qos=1)
                sent.wait_for_publish(patience(self._timeout, len(content)))
                if sent.is_published():
                    return
        raise Unreachable(self._lost or "no answer from the broker")

    def tell(self, topic: str, payload: str) -> None:
        """Send without confirmation, as is safe from within `on_message`."""
        self._client.publish(topic, payload)

    def subscribe(self, topic: str, needed: bool = True) -> None:
        # Without this option a retained message loses its mark when we happen to be connected as it is sent.
        _, mid = self._client.subscribe(topic, options=SubscribeOptions(qos=1, retainAsPublished=True))
        if needed and mid is not None:
            self._awaited.add(mid)

    def confirm(self) -> None:
        awaited, timeout = self._awaited, patience(self._timeout, self._unconfirmed_bytes)
        self._awaited, self._unconfirmed_bytes = set(), 0
        try:
            self._await(lambda: awaited <= self._answers.keys(), timeout)
        finally:  # a broker may hang up after a refusal, and the refusal says more
            with self._changed:
                answers, self._answers = self._answers, {}
            for code in (answers[mid] for mid in awaited & answers.keys() if answers[mid].is_failure):
                raise _FAILURES.get(code.value, Unreachable)(f"the broker says: {code}")

    def close(self) -> None:
        client = self._client
        client.disconnect()
        with self._changed:
            self._changed.wait_for(lambda: self._lost, 0.5)
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RDWR)  # frees paho's thread from a broker that reads nothing
        stop_loop(client)
        client.reinitialise()  # closes the sockets that paho would leave to the garbage collector

    def _check_size(self, topic: str, content: bytes) -> None:
        if len(topic.encode()) + len(content) + _PACKET_OVERHEAD > self._max_packet:
            raise Refused(f"the broker takes at most {self._max_packet} bytes")

    def _await(self, done: Callable[[], bool], timeout: float) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: done() or self._lost, timeout):
                self._lost = "no answer from the broker"
            if not done():
                raise Unreachable(str(self._lost))

    def _connected(self, code: ReasonCode, limits: Properties | None) -> None:
        if code.is_failure:
            self._end(f"the broker says: {code}")
        with self._changed:
            self._accepted = not code.is_failure
            self._max_packet = getattr(limits, "MaximumPacketSize", self._max_packet)
            self._changed.notify_all()

    def _answered(self, mid: int, code: ReasonCode) -> None:
        with self._changed:
            self._answers[mid] = code
            self._changed.notify_all()

    def _end(self, reason: str) -> None:
        with self._changed:
            self._lost = self._lost or reason
            self._changed.notify_all()
