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
from typing import Any, Self, cast

from paho.mqtt.client import Client, MQTTMessage

from edge.errors import FlamewatchError
from edge.events import Action, Event, EventType
from edge.frame import Frame
from edge.notify.broker import KEEPALIVE, host_and_port, make_client
from edge.notify.channel import envelope
from edge.notify.commands import parse_command
from edge.notify.mqtt import unit_topic
from edge.notify.settings import BrokerSettings
from edge.notify.situation import Situation
from edge.store.pictures import WIDE_WIDTH, jpeg
from hw_sim.props import Flame, Prop
from hw_sim.unit import SimUnit

HEARTBEAT_S = 10.0
FIRE = {
    "zone": "East yard",
    "confidence": 0.98,
    "reasons": ["simulated"],
    "bearing": 12.0,
    "bearing_from": "north",
}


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
        self.situation = Situation()
        self.due = due
        self._topic = unit_topic(broker.prefix, name)
        self._broker = broker
        self._last_incident = 0

    def connect(self) -> socket.socket:
        client = self.client = make_client(self._broker, f"fleet-{self.name}")
        client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        client.on_message = self._obey
        client.connect(*host_and_port(self._broker), KEEPALIVE)
        link = cast(socket.socket, client.socket())
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe(f"{self._topic}/command", qos=1)
        self.beat()
        client.publish(f"{self._topic}/availability", "online", qos=1, retain=True)
        return link

    def beat(self) -> None:
        health = {"temperature": 41 + sum(self.name.encode()) % 17, "fps": 25, "analysis_hz": 15}
        state = Event.new(EventType.HEARTBEAT, self.name, data=self.situation.to_json() | {"health": health})
        payload = json.dumps(envelope(state, interval=HEARTBEAT_S))
        self.client.publish(f"{self._topic}/state", payload, qos=1, retain=True)

    def alarm(self, pictures: Mapping[str, bytes]) -> None:
        number = self._last_incident = self._last_incident + 1
        self.tell(EventType.ALARM, number, FIRE, {"wide": pictures["wide"]})
        self.tell(EventType.UPDATE, number, FIRE, {"zoom": pictures["zoom"]})

    def tell(
        self,
        type: EventType,
        number: int | None,
        data: Mapping[str, Any],
        pictures: Mapping[str, bytes] | None = None,
    ) -> None:
        event, pictures = self.situation.take(Event.new(type, self.name, number, data)), pictures or {}
        self.client.publish(
            f"{self._topic}/event", json.dumps(envelope(event, pictures=list(pictures))), qos=1
        )
        for name, picture in pictures.items():
            self.client.publish(f"{self._topic}/picture/{name}/{event.id}", picture, qos=1)
        self.beat()

    def _obey(self, client: Client, _: object, message: MQTTMessage) -> None:
        with suppress(FlamewatchError):
            command, _id = parse_command(bytes(message.payload), default_by="mqtt")
            type = EventType.RESET if command.action is Action.RESET else EventType.ACKNOWLEDGED
            self.tell(type, command.incident, {"by": command.by, "false_alarm": command.false_alarm})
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
