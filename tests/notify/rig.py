"""The real service on its own threads, with no camera and a scripted detector, and the peers it talks to."""

import json
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from pydantic import SecretStr

from edge.config import Config
from edge.model.event_type import EventType
from edge.notify.settings import WebhookSettings
from edge.pictures import jpeg
from edge.ptz.targets import ZoomOutcome, ZoomResult
from edge.unit.checklist.channels import check_channels, send_test_alarm
from edge.unit.service import Service
from hw_sim.site import to_toml
from tests.service.scripted import Operator, flame, frame, glint, scripted
from tests.service.waiting import until

AWKWARD_UNIT = 'Süd "A" [1]/#+ <b>&\n北門'
AWKWARD_ZONE = "=cmd|' /C x'!A0 ]_{0}%s\r\nBcc: x@example.com \x1b[2J نفق"
SEATS = [(x, y) for y in (0.5, 0.15, 0.85) for x in (0.5, 0.1, 0.3, 0.7, 0.9)]  # each a fire of its own


def hook(room, **settings):
    return WebhookSettings(url=room.url, secret=room.secret, **settings)


def try_channels(state_dir, *channels):
    """As `flamewatch check --test-alarm` does."""
    return send_test_alarm(_config(state_dir, channels), "Ada")


def _table(settings):
    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return value.get_secret_value() if isinstance(value, SecretStr) else value

    given = {
        key: plain(value) for key, value in settings if key in settings.model_fields_set and value is not None
    }
    return json.loads(
        json.dumps(
            given | {"kind": settings.kind},
            default=lambda v: str(v) if not isinstance(v, frozenset) else list(v),
        )
    )


class Rig(Operator):
    """Each of `zones` surrounds the seat of the same index, in every camera. `cameras` has their numbers."""

    def __init__(
        self, state_dir, *channels, name="north", zones=(), cameras=None, mount=None, folder=None, **evidence
    ):
        self.state_dir = state_dir
        self.events = []
        self._folder = None if folder else TemporaryDirectory()
        self.path = Path(folder or self._folder.name, "unit.toml")
        self._zones = zones
        self._tables = {
            "unit": {"name": name, "state_dir": str(state_dir)},
            "mount": mount,
            "evidence": evidence,
        }
        self._place(cameras)
        self._write(channels)
        with scripted():
            self.service = Service(self.path)
        self.service.dispatcher.subscribers.append(lambda change: self.events.append(change.event))
        for pipeline in self.service.pipelines.values():
            pipeline.camera.run = partial(_no_camera, pipeline.camera)
            pipeline.tick = lambda t: None
        self._ahead = 0.0  # of the frames' clock, which skips the waits
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self.service.run, args=(self._stop,))
        self._thread.start()
        until(lambda: self.service.store.tried.is_set())
        with self.service._reloading:
            pass

    @property
    def troubles(self):
        return self.state.troubles

    def reload(self, *channels, cameras=None):
        if cameras:
            self._place(cameras)
        self._write(channels)
        self.service.reload()

    def stop(self):
        self._stop.set()
        self._thread.join()

    def alarm(self, seat=0, wide=None, camera="wide"):
        self._see([flame(*SEATS[seat], 0.1, id=seat)], wide, camera=camera)
        return self._last(EventType.ALARM)

    def suspect(self, seat=0, camera="wide"):
        for _ in range(32):
            self._see([glint(*SEATS[seat])], skip=1, camera=camera)
        return self._last(EventType.SUSPECT)

    def go_out(self):
        for _ in range(32):
            self._see([], skip=1)
        return self._last(EventType.GONE)

    def zoom(self, incident=1, pictured=True):
        outcome, picture = (
            (ZoomOutcome.PICTURED, jpeg(frame())) if pictured else (ZoomOutcome.UNVERIFIED, None)
        )
        self.service.dispatcher.take_zoom_result(
            "wide", ZoomResult(("fire", incident, 1), None, outcome, picture)
        )
        return self._last(EventType.UPDATE)

    def trouble(self, key, message):
        self.service.dispatcher.report(key, message)
        self.service.tick()
        until(lambda: (key in self.troubles) == bool(message))

    def test(self):
        return self.service.api.test_alarm("Ada")

    def backlog(self):
        return self.service.notifier.backlog()

    def drain(self):
        until(lambda: not any(self.backlog().values()))

    def flush(self, timeout=30):
        return self.service.store.flush(timeout)

    def _see(self, regions, wide=None, skip=0, camera="wide"):
        self._ahead += skip
        picture = replace(wide or frame(), t=time.monotonic() + self._ahead)
        self.service.dispatcher.observe(camera, picture, regions, True, lambda: False)

    def _last(self, type):
        return next(event for event in reversed(self.events) if event.type is type)

    def _write(self, channels):
        text = to_toml(self._tables | {"notify": list(map(_table, channels))}).encode()
        if not self.path.exists() or self.path.read_bytes() != text:
            self.path.write_bytes(text)

    def _place(self, cameras):
        several = [
            {"name": name, "number": number, "source": f"unused{number}"}
            for name, number in (cameras or {}).items()
        ]
        self._tables["wide"] = several or {"source": "unused"}
        self._tables["zone"] = [
            {"name": zone, "box": list(flame(*seat, 0.15).box)} | ({"camera": camera} if camera else {})
            for camera in cameras or [None]
            for zone, seat in zip(self._zones, SEATS, strict=False)
        ]


def _no_camera(camera, stop):
    while not stop.wait(1):
        camera.beat = time.monotonic()


def link_tests(state_dir, *channels):
    """The grades of `flamewatch check` with no test alarm and no unit running."""
    return [each.grade for each in check_channels(_config(state_dir, channels), None, None, in_use=False)]


def _config(state_dir, channels):
    tables = {"unit": {"name": "north", "state_dir": state_dir}, "wide": {"source": "unused"}}
    return Config.model_validate(tables | {"notify": channels})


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
