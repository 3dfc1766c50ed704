"""The room's session at the broker, which queues events for it while it is away."""

import logging
import threading
import time
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.errors import FlamewatchError
from edge.model.trouble import ReportTrouble
from edge.notify.broker import connect, make_client, stop_loop
from edge.notify.channel import Unreachable
from edge.notify.settings import BrokerSettings

_SESSION_S = 30 * 86400
_IN_FLIGHT = 2000
# Only what is sent at QoS 1 is queued. Heartbeats would crowd alarms out, and the newest is retained anyway.
_TOPICS = {"event": 1, "picture/+/+": 1, "state": 0, "availability": 0, "reply": 0}
_RESENT_TOPICS = {"history": 1, "history/+/+": 1}  # the room works without leave to read them
_UNHANDLED = "The room failed on a message, perhaps an alarm. The broker keeps it"

log = logging.getLogger(__name__)


class BrokerSession:
    """A message is confirmed only once it is stored, so one that a crash or a bug swallows is sent again."""

    def __init__(
        self,
        settings: BrokerSettings,
        client_id: str,
        on_message: Callable[[str, bytes, bool], None],
        on_problem: Callable[[str | None], None],
        report: ReportTrouble,
    ) -> None:
        self.beat = time.monotonic()
        self._settings = settings
        self._client_id = client_id
        self._on_message = on_message
        self._on_problem = on_problem
        self._report = report
        self._client: Client | None = None
        self._refusal = ""
        self._unconfirmed: list[tuple[Client, int]] = []

    def run(self, stop: threading.Event) -> None:
        """One connection, to its end. Call it again until it is stopped."""
        self.beat, self._refusal = time.monotonic(), ""
        self._report("room.message", None)  # it is about to be sent again
        try:
            self._converse(stop)
            why = self._refusal or "the connection was lost"
        except (OSError, ValueError, Unreachable) as error:
            why = getattr(error, "strerror", None) or str(error)
        if not stop.is_set():
            self._on_problem(why)

    def publish(self, topic: str, payload: str) -> None:
        """At QoS 0, so that no command is sent again later, when it may no longer be meant."""
        if (
            not (client := self._client)
            or client.publish(topic, payload).rc != MQTTErrorCode.MQTT_ERR_SUCCESS
        ):
            raise FlamewatchError("the room has no connection to the broker")

    def confirm(self, stored: Callable[[], bool], disk_fails: bool) -> None:
        count = len(self._unconfirmed)
        # If too many stay unconfirmed the broker stops sending, and then the room would miss alarms.
        if count and (stored() or (disk_fails and count > _IN_FLIGHT / 2)):
            for client, mid in self._unconfirmed[:count]:
                client.ack(mid, 1)
            del self._unconfirmed[:count]

    def _converse(self, stop: threading.Event) -> None:
        client, over = make_client(self._settings, self._client_id), threading.Event()
        client.manual_ack_set(True)
        client.on_connect = lambda _client, _user, _flags, code, _properties: self._connected(client, code)
        client.on_subscribe = lambda _client, _user, _mid, codes, _properties: self._subscribed(client, codes)
        client.on_disconnect = lambda *_: over.set()
        client.on_message = lambda _client, _user, message: self._receive(client, message)
        wishes = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        wishes.SessionExpiryInterval, wishes.ReceiveMaximum = _SESSION_S, _IN_FLIGHT
        connect(client, self._settings, clean_start=False, properties=wishes)
        client.loop_start()
        self._client = client
        while not (over.wait(0.2) or stop.is_set()):
            self.beat = time.monotonic()
        self._client = None
        client.disconnect()
        stop_loop(client)

    def _connected(self, client: Client, code: ReasonCode) -> None:
        if code.is_failure:
            self._refusal = f"the broker says: {code}"
        else:  # every time, since that also brings the retained states
            client.subscribe(
                [
                    (f"{self._settings.prefix}/+/{leaf}", qos)
                    for leaf, qos in (_TOPICS | _RESENT_TOPICS).items()
                ]
            )

    def _subscribed(self, client: Client, codes: list[ReasonCode]) -> None:
        if refused := [code for code in codes[: len(_TOPICS)] if code.is_failure]:
            self._refusal = f"the broker says of a subscription: {refused[0]}"
            client.disconnect()
        else:
            self._on_problem(None)

    def _receive(self, client: Client, message: MQTTMessage) -> None:
        try:
            self._on_message(message.topic, bytes(message.payload), bool(message.retain))
        except Exception:  # it would end paho's thread without a word, and the room would be deaf
            log.exception("Cannot handle a message")
            if message.qos:
                self._report("room.message", _UNHANDLED)
            return
        if message.qos:
            self._unconfirmed.append((client, message.mid))
