"""From the frame that decides an alarm to three receivers on loopback, through the service's own parts.

    python -m benchmarks.delivery_latency [ALARMS [WIDTH]]

A simulated flame burns throughout. Each incident is reset, so that a later frame decides a new alarm.
The clock starts before the detector is given that frame. Needs mosquitto and the dev extra.
"""

import itertools
import logging
import os
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cv2
import httpx
import numpy as np
from pysiaalarm import SIAAccount, SIAClient

from edge import Box
from edge.fluid_flame import FluidFlame
from edge.frame import Frame
from edge.model.commands import IncidentCommand
from edge.unit.service import Service
from hw_sim.demo import running
from hw_sim.mosquitto import Mosquitto
from hw_sim.receiver import Receiver
from hw_sim.site import to_toml
from tests.notify.rig import Subscriber
from tests.service.waiting import until

KEY = "0123456789ABCDEF"


def footage(width: int) -> list[Frame]:
    size = (width, width * 9 // 16)
    texture = np.random.default_rng(0).integers(20, 110, (135, 240, 1), np.uint8).repeat(3, 2)
    flame, frames = FluidFlame(), []
    for index in range(30):
        picture = cv2.resize(texture, size)
        flame.paint(picture, 2 + index / 15, Box(0.44, 0.4, 0.56, 0.7))
        frames.append(Frame.from_bgr(picture, 0))
    return frames + frames[-2:0:-1]


def measure(alarms: int, width: int, folder: Path, stack: ExitStack) -> dict[str, list[float]]:
    arrivals: dict[str, list[float]] = {"webhook with picture": [], "MQTT": [], "DC-09, encrypted": []}
    webhook, mqtt, dc09 = arrivals.values()
    room = stack.enter_context(
        Receiver(lambda m: webhook.append(m.arrived) if "wide" in m.pictures else None)
    )
    broker = stack.enter_context(Mosquitto(folder))
    subscriber = Subscriber(broker)
    stack.callback(subscriber.stop)
    subscriber.client.message_callback_add(
        "+/+/event", lambda _c, _u, m: mqtt.append(time.monotonic()) if b'"fire.alarm"' in m.payload else None
    )
    centre = SIAClient(
        "127.0.0.1",
        0,
        [SIAAccount("1234", KEY)],
        lambda e: dc09.append(time.monotonic()) if e.code == "FA" else None,
    ).sia_server
    threading.Thread(target=centre.serve_forever, daemon=True).start()
    channels = [
        {"kind": "webhook", "url": room.url, "secret": room.secret},
        {"kind": "mqtt", "url": broker.url},
        {
            "kind": "dc09",
            "url": f"tcp://127.0.0.1:{centre.server_address[1]}",
            "account": "1234",
            "key_text": KEY,
        },
    ]
    tables = {
        "unit": {"name": "bench", "state_dir": "state"},
        "wide": {"source": "unused"},
        "notify": channels,
    }
    (folder / "unit.toml").write_text(to_toml(tables))
    service = Service(folder / "unit.toml")
    pipeline = service.api.pipeline()
    pipeline.run = lambda stop: stop.wait()  # this thread gives it the frames
    pipeline.tick = lambda t: None
    stack.enter_context(running(service.run))

    starts: list[float] = []
    deciding, cpu = [], []
    for index, frame in enumerate(itertools.cycle(footage(width))):
        frame, began = replace(frame, t=index / 15), time.monotonic()
        cpu_before = time.process_time()
        pipeline.analyse(frame)
        decided = pipeline.beat = time.monotonic()
        for incident in service.api.state.incidents:
            if incident.alarmed:
                starts.append(began)
                until(lambda: all(len(times) == len(starts) for times in arrivals.values()))
                deciding.append(decided - began)
                cpu.append(time.process_time() - cpu_before)
                service.api.command(IncidentCommand(action="reset", incident=incident.number))
                until(lambda: not any(service.notifier.backlog().values()))
        if len(starts) >= alarms:
            break
        assert starts or index < 900, "the flame raised no alarm"
    delays = {name: list(np.subtract(times, starts)) for name, times in arrivals.items()}
    delays |= {"of which the analysis": deciding, "CPU, receivers included": cpu}

    body, delays["bare POST of that size"] = bytes(len(room.messages[0].pictures["wide"]) * 4 // 3), []
    with httpx.Client(trust_env=False) as client:
        for _ in range(alarms):
            began = time.monotonic()
            client.post(room.url, content=body)
            delays["bare POST of that size"].append(time.monotonic() - began)
    return delays


def main(alarms: int = 300, width: int = 1920) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        delays = measure(alarms, width, Path(folder), stack)
    print(f"{alarms} alarms at {width} pixels; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    floor = np.median(delays["bare POST of that size"])
    for name, seconds in delays.items():
        median, p99, worst = np.percentile(seconds, [50, 99, 100]) * 1000
        ratio = np.median(seconds) / floor
        print(f"{name:24} median {median:5.1f} ms ({ratio:4.1f}×)  99% {p99:5.1f} ms  worst {worst:5.1f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
