"""Many units at little cost: each has a real connection, will and messages, but no camera and no detector."""

import json
import queue
import selectors
import socket
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Self, cast

from paho.mqtt.client import Client, MQTTMessage

from edge.clock import system_now
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.incident.areas import Area
from edge.incident.manager import AlarmManager, Areas
from edge.model.commands import IncidentCommand, parse_command
from edge.model.event_type import EventType
from edge.model.state import Heartbeat
from edge.model.trouble import DEFAULT_CAMERA
from edge.model.wire import new_id
from edge.notify.broker import connect, make_client
from edge.notify.mqtt import unit_topic
from edge.notify.settings import BrokerSettings
from edge.pictures import WIDE_WIDTH, jpeg
from edge.region import Box, Region, Verdict
from hw_sim.props import Flame, Prop
from hw_sim.unit import SimUnit

HEARTBEAT_S = 10.0
_AREAS = Areas([Area.from_box("East yard", Box(0, 0, 1, 1))], [])
_PLACE = {"bearing": 12.0, "bearing_from": "north"}


def fire_pictures() -> dict[str, bytes]:
    """The simulated yard alight, wide and close."""
    pictures, flame = {}, Flame()
    for name, width in (("wide", 6), ("zoom", 28)):
        unit = SimUnit()
        fire = unit.world.add(Prop(flame, 12 if name == "wide" else 0, -14, width))
        box = unit.wide.box_of(fire) if name == "wide" else None
        pictures[name] = jpeg(Frame.from_bgr(unit.wide.render(3.0), 0), WIDE_WIDTH, box)
    return pictures


class FleetUnit:
    """Use it on the fleet's thread, through `Fleet.do`."""

    def __init__(self, name: str, broker: BrokerSettings, due: float) -> None:
        self.name = name
        self.silent = False  # as if its cable were cut: the connection stays, and nothing passes
        self.manager = AlarmManager(name, lambda camera, box: _PLACE)
        self.manager.configure(DEFAULT_CAMERA, _AREAS, system_now())
        self.due = due
        self._topic = unit_topic(broker.prefix, name)
        self._broker = broker
        self._fires = 0

    def connect(self) -> socket.socket:
        client = self.client = make_client(self._broker, f"fleet-{self.name}")
        client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        client.on_message = self._obey
        link = connect(client, self._broker)
        client.subscribe(f"{self._topic}/command", qos=1)
        self.beat()
        client.publish(f"{self._topic}/availability", "online", qos=1, retain=True)
        return link

    def beat(self) -> None:
        health = {"temperature": 41 + sum(self.name.encode()) % 17, "fps": 25, "analysis_hz": 15}
        about = {"id": new_id(), "type": EventType.HEARTBEAT, "time": system_now().utc, "unit": self.name}
        state = Heartbeat.model_validate(dict(self.manager.state) | about | {"health": health})
        payload = json.dumps(state.envelope(interval=HEARTBEAT_S))
        self.client.publish(f"{self._topic}/state", payload, qos=1, retain=True)

    def alarm(self, pictures: Mapping[str, bytes]) -> None:
        """A new fire, apart from the last fifteen."""
        self._fires += 1
        x, y = self._fires % 4 / 4, self._fires // 4 % 4 / 4
        flame = Region(self._fires, Box(x, y, x + 0.05, y + 0.05), Verdict.FIRE, 0.98, ("simulated",))
        self.manager.observe(DEFAULT_CAMERA, [flame], False, now := system_now())
        self.manager.zoomed(
            DEFAULT_CAMERA, self.manager.state.incidents[-1].number, pictures["zoom"], True, "", now
        )
        self._tell(pictures["wide"])

    def put_out(self) -> None:
        now = system_now()
        for seconds in range(32):
            self.manager.observe(DEFAULT_CAMERA, [], True, now._replace(t=now.t + seconds))
        self._tell()

    def report(self, key: str, message: str | None) -> None:
        now = system_now()
        self.manager.report(key, message, now.t)
        self.manager.tick(now._replace(t=now.t + 3600))  # with no wait for flapping
        self._tell()

    def command(self, command: IncidentCommand) -> None:
        self.manager.act(command, system_now())
        self._tell()

    def _tell(self, wide: bytes = b"") -> None:
        for event, _ in self.manager.take_changes():
            pictures = {"wide": wide} if event.type is EventType.ALARM else event.pictures
            self.client.publish(
                f"{self._topic}/event", json.dumps(event.envelope(pictures=list(pictures))), qos=1
            )
            for name, picture in pictures.items():
                self.client.publish(f"{self._topic}/picture/{name}/{event.id}", picture, qos=1)
        self.beat()

    def _obey(self, client: Client, _: object, message: MQTTMessage) -> None:
        with suppress(FlamewatchError):
            if isinstance(command := parse_command(bytes(message.payload), "mqtt"), IncidentCommand):
                self.command(command)
                reply = {"action": command.action, "incident": command.incident, "accepted": True}
                client.publish(f"{self._topic}/reply", json.dumps(reply))


class Fleet:
    """One thread drives them all. Each has connected and spoken by the time the `with` block begins."""

    def __init__(self, url: str, count: int) -> None:
        broker, now = BrokerSettings.model_validate({"url": url}), time.monotonic()
        self.units = [
            FleetUnit(f"yard-{index + 1:0{len(str(count))}}", broker, now + HEARTBEAT_S * index / count)
            for index in range(count)
        ]
        self._links = selectors.DefaultSelector()
        self._jobs: queue.SimpleQueue[tuple[Callable[[], object], Future[object]]] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="fleet", daemon=True)

    def __enter__(self) -> Self:
        for unit in self.units:
            self._links.register(unit.connect(), selectors.EVENT_READ, unit)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        for key in list(self._links.get_map().values()):
            cast(socket.socket, key.fileobj).close()
        self._links.close()

    def do(self, job: Callable[[], object]) -> None:
        done: Future[object] = Future()
        self._jobs.put((job, done))
        done.result(60)

    def cut(self, unit: FleetUnit, off: bool = True) -> None:
        def cut() -> None:
            unit.silent = off
            self._forget(unit)

        self.do(cut)

    def _forget(self, unit: FleetUnit) -> None:
        for key in list(self._links.get_map().values()):
            if key.data is unit:
                self._links.unregister(key.fd)

    def _run(self) -> None:
        swept = 0.0
        while not self._stop.is_set():
            for key, _ in self._links.select(0.02):
                key.data.client.loop_read()
                if not key.data.client.socket():
                    self._links.unregister(key.fd)
            while not self._jobs.empty():
                job, done = self._jobs.get()
                done.set_result(job())
                swept = 0.0
            if time.monotonic() - swept > 0.1:
                self._sweep(swept := time.monotonic())

    def _sweep(self, t: float) -> None:
        linked = {key.data for key in self._links.get_map().values()}
        for unit in (unit for unit in self.units if not unit.silent):
            if unit not in linked or not unit.client.socket():
                self._forget(unit)
                with suppress(OSError):
                    self._links.register(unit.connect(), selectors.EVENT_READ, unit)
            elif t >= unit.due:
                unit.due = t + HEARTBEAT_S - 0.2  # within the keep-alive, so it needs no pings
                unit.beat()
            elif unit.client.want_write():
                unit.client.loop_write()
