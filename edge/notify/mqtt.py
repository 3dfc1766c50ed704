"""Events, pictures, state and commands through an MQTT broker. docs/integrate.md has the topics."""

import hashlib
import json
import logging
import threading
import time
from contextlib import suppress
from urllib.parse import quote

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError

from edge.errors import FlamewatchError
from edge.model.commands import IncidentCommand, parse_command
from edge.model.events import Event, FireEvent
from edge.model.state import Heartbeat
from edge.model.wire import new_id
from edge.notify import home_assistant
from edge.notify.broker import Broker, TopicForbidden
from edge.notify.channel import STOPPED, Channel, Refused, UnitAccess, Unreachable, patience
from edge.notify.mqtt_resend import ResendRequest, resend
from edge.notify.settings import MqttSettings

log = logging.getLogger(__name__)


def unit_topic(prefix: str, unit: str) -> str:
    """Escaped, so that no name can add a level or a wildcard."""
    return f"{prefix}/{quote(unit, safe='')}"


class Mqtt(Channel):
    shows_state = True
    proof = "the broker accepted it"

    def __init__(self, settings: MqttSettings, unit: UnitAccess) -> None:
        self.heartbeat = settings.heartbeat
        self._settings = settings
        self._unit = unit
        self._topics = [unit_topic(settings.prefix, unit.name)]  # the first is in use
        if settings.username == unit.name and not set(unit.name) & set("/+#%"):
            self._topics.append(f"{settings.prefix}/{unit.name}")  # as an access rule with %u spells it
        self._previous = new_id()  # the last incident event that the broker took; at first, nobody's
        self._resending = threading.Thread()
        self._node = "flamewatch" + hashlib.sha256(self._topic.encode()).hexdigest()[:12]
        self._broker: Broker | None = None
        self._online = False
        self._discovered: dict[str, str] = {}  # what Home Assistant was last told, by topic
        self._at_broker: set[str] = set()  # the topics of this unit's entities, of any run

    @property
    def _topic(self) -> str:
        return self._topics[0]

    def send(self, event: Event, bare: bool) -> None:
        try:
            self._send(event, bare)
        except TopicForbidden:
            if self._topic == self._topics[-1]:
                raise
            self.close()
            self._topics.reverse()
            self._send(event, bare)
        if isinstance(event, FireEvent):
            self._previous = event.id

    def _extras(self) -> dict[str, str]:
        """For a room, which may ask for what it missed only if commands are taken."""
        extras = {"board": self._unit.board, "previous": self._previous * self._settings.commands}
        return {key: value for key, value in extras.items() if value}

    def _send(self, event: Event, bare: bool) -> None:
        self.due = time.monotonic() + 2 * self._settings.timeout
        broker = self._connection()
        if isinstance(event, Heartbeat) and STOPPED in event.troubles:  # its last real state must stand
            broker.publish(f"{self._topic}/availability", "offline", retain=True)
            return broker.confirm()
        if isinstance(event, Heartbeat):
            return self._show_state(broker, event)
        names = list(event.pictures) if self._settings.pictures and not bare else []
        broker.publish(f"{self._topic}/event", json.dumps(event.envelope(pictures=names, **self._extras())))
        for name in names:  # only now encoded, with the event already on its way
            if picture := event.pictures[name]:
                broker.publish(f"{self._topic}/picture/{name}/{event.id}", picture)
                self.due += patience(0, len(picture))
        return broker.confirm()

    def close(self) -> None:
        broker, self._broker = self._broker, None
        if broker:
            if broker.alive:  # a clean goodbye sends no last will
                with suppress(Unreachable, Refused):
                    broker.publish(f"{self._topic}/availability", "offline", retain=True)
                    broker.confirm()
            broker.close()

    def _connection(self) -> Broker:
        if self._broker is None or not self._broker.alive:
            self.close()
            self._online, self._discovered = False, {}
            will = (f"{self._topic}/availability", "offline")
            # With one client id, two units of one name would throw each other off the broker.
            self._broker = Broker(self._settings, self._node + self._unit.board, will, self._on_message)
        return self._broker

    def _show_state(self, broker: Broker, heartbeat: Heartbeat) -> None:
        if not self._online and self._settings.commands:
            broker.subscribe(f"{self._topic}/command")
        state = heartbeat.envelope(interval=self.heartbeat, **self._extras())
        broker.publish(f"{self._topic}/state", json.dumps(state), retain=True)
        if not self._online:
            broker.publish(f"{self._topic}/availability", "online", retain=True)
        entities = self._announce(broker, heartbeat) if self._settings.home_assistant else {}
        broker.confirm()
        self._online, self._discovered = True, entities

    def _announce(self, broker: Broker, heartbeat: Heartbeat) -> dict[str, str]:
        """All is retained, so Home Assistant finds it whenever it starts."""
        if not self._online:  # to learn of an earlier run's entities, if the broker lets the unit read them
            broker.subscribe(home_assistant.config_topic(self._node), needed=False)
        configs, values_topic, values = home_assistant.announce(
            self._node, self._topic, heartbeat, self._settings
        )
        for topic in (self._at_broker.copy() | self._discovered.keys()) - configs.keys():
            self._at_broker.discard(topic)
            broker.publish(topic, "", retain=True)  # its camera or zone is gone
        broker.publish(values_topic, values, retain=True)
        for topic, config in configs.items():
            if self._discovered.get(topic) != config:
                broker.publish(topic, config, retain=True)
        return configs

    def _on_message(self, message: MQTTMessage) -> None:
        if message.topic == f"{self._topic}/command":
            try:
                self._resend(ResendRequest.model_validate_json(message.payload))
            except ValidationError:
                self._obey(message)
        elif message.payload:
            self._at_broker.add(message.topic)

    def _resend(self, request: ResendRequest) -> None:
        if (broker := self._broker) and not self._resending.is_alive():
            job = (request, self._unit, broker, self._topic, self._settings.pictures)
            self._resending = threading.Thread(target=resend, args=job, name="resend", daemon=True)
            self._resending.start()

    def _obey(self, message: MQTTMessage) -> None:
        if not message.payload:  # somebody cleared a retained command
            return
        reply: dict[str, object] = {}
        try:
            if message.retain:
                raise FlamewatchError("a retained command is never obeyed")
            command = parse_command(bytes(message.payload), default_by="mqtt")
            named = {"incident"} if isinstance(command, IncidentCommand) else {"zone"}
            reply = command.model_dump(include={"action", *named})
            self._unit.command(command)
            reply["accepted"] = True
        except FlamewatchError as error:
            log.warning("Ignoring an MQTT command: %s", error)
            reply |= {"accepted": False, "error": str(error)}
        except Exception:  # it would end paho's thread, and the next alarm would wait for a timeout
            log.exception("Cannot obey an MQTT command")
            reply |= {"accepted": False, "error": "the unit failed; see its log"}
        if broker := self._broker:
            broker.tell(f"{self._topic}/reply", json.dumps(reply))
