"""A notifier with just enough of a service around it, and the peers it talks to."""

import json
import threading
from dataclasses import replace

import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edge.events import Action, Event, EventType
from edge.frame import Frame
from edge.notify.notifier import Notifier
from edge.notify.settings import WebhookSettings
from edge.store.pictures import jpeg
from edge.store.settings import EvidenceSettings
from tests.service.waiting import until

AWKWARD_UNIT = 'Süd "A" [1]/#+ <b>&\n北門'
AWKWARD_ZONE = "=cmd|' /C x'!A0 ]_{0}%s\r\nBcc: x@example.com \x1b[2J نفق"


def frame(width=320, height=180, noise=0):
    picture = np.random.default_rng(0).integers(90, 91 + noise, (height, width, 3), np.uint8)
    return Frame.from_bgr(picture, 0)


def hook(room, **settings):
    return WebhookSettings(url=room.url, secret=room.secret, **settings)


class Rig:
    """Turns troubles and commands into events, as the service does."""

    def __init__(self, state_dir, *channels, name="north", **evidence):
        self.name = name
        self.state_dir = state_dir
        self.commands = []
        self._lock = threading.Lock()
        settings = EvidenceSettings(**evidence)
        self.notifier = Notifier(name, state_dir, channels, settings, self.trouble, self._obey)
        self.troubles = self.notifier.open_troubles()
        self.notifier.start()

    def publish(self, type, incident=None, wide=None, zoom=None, **data):
        event = Event.new(EventType(type), self.name, incident, data)
        self.notifier.publish(replace(event, pictures={"zoom": jpeg(zoom)} if zoom else {}), wide)
        return event

    def alarm(self, incident=1, **data):
        facts = {"box": [0.4, 0.4, 0.6, 0.6], "confidence": 0.97, "reasons": ["flickers"], "wide": frame()}
        return self.publish("fire.alarm", incident, **facts | data)

    def trouble(self, key, message):
        with self._lock:
            if message and key not in self.troubles:
                self.troubles[key] = message
                self.publish("trouble.raised", key=key, message=message)
            elif not message and key in self.troubles:
                self.publish("trouble.cleared", key=key, message=self.troubles.pop(key))

    def drain(self):
        until(lambda: not any(self.notifier.backlog().values()))

    def _obey(self, command):
        self.commands.append(command)
        if command.action is Action.RESET:
            self.publish("fire.reset", command.incident, by=command.by, false_alarm=command.false_alarm)
        else:
            self.publish("fire.acknowledged", command.incident, by=command.by)


class Subscriber:
    """Hears everything, and keeps its session at the broker as a monitoring room would."""

    def __init__(self, broker, name="room"):
        self.messages = []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.on_message = lambda _client, _user, message: self.messages.append(message)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.reconnect_delay_set(0.1, 0.1)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        self.client.subscribe("#", qos=1)
        assert subscribed.wait(30)

    def on(self, suffix):
        return [message.payload for message in self.messages if message.topic.endswith(suffix)]

    def json(self, suffix):
        return [json.loads(payload) for payload in self.on(suffix)]

    def stop(self):
        self.client.disconnect()
        self.client.loop_stop()
