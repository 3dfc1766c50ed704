"""The zoom camera's real logic and drivers against a simulated unit on simulated time, with no threads."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edge.ptz.errors import LinkError
from edge.ptz.feed import Arrival
from edge.ptz.rig import PtzRig
from edge.ptz.settings import MountSettings, PtzSettings
from hw_sim.unit import SimUnit
from hw_sim.wiring import LinkFaults, serial_device
from hw_sim.world import SimCamera

_BYTE_TIME = 10 / 9600


class SimClock:
    def __init__(self) -> None:
        self.t = 0.0

    def now(self) -> float:
        return self.t

    def sleep(self, seconds: float) -> None:
        self.t += max(seconds, 0)


class SimFeed:
    """Renders only the frames that are asked for."""

    def __init__(self, camera: SimCamera, clock: SimClock, rate: float = 15.0) -> None:
        self.lost = self.frozen = False
        self._camera, self._clock, self._rate = camera, clock, rate
        self._last: Arrival | None = None
        self.aspect = camera.frame(0).aspect

    @property
    def newest(self) -> Arrival | None:
        t, last = math.floor(self._clock.t * self._rate) / self._rate, self._last
        if not self.lost and (last is None or last.at < t):
            if last and self.frozen:
                self._last = Arrival(replace(last.frame, t=t), t)
            else:
                self._last = Arrival(self._camera.frame(t), t)
        return self._last


class SimLink:
    def __init__(self, unit: SimUnit, protocol: str, clock: SimClock) -> None:
        self.device, self.faults = serial_device(unit.head, protocol), LinkFaults()
        self.written: list[bytes] = []
        self._clock, self._waiting = clock, b""

    def open(self) -> None:
        self._exchange(b"")

    def write(self, data: bytes) -> None:
        self._exchange(data)
        self.written.append(data)

    def read(self) -> bytes:
        self._exchange(b"")
        data, self._waiting = self._waiting, b""
        self._clock.sleep(len(data) * _BYTE_TIME or 0.02)
        return data

    def close(self) -> None:
        self._waiting = b""

    def _exchange(self, data: bytes) -> None:
        if self.faults.unplugged:
            raise LinkError("the head's port is unplugged")
        self._clock.sleep(len(data) * _BYTE_TIME)
        self._waiting += self.faults.answer(data, lambda heard: self.device.hear(heard, self._clock.t))


class Bench:
    """`ptz` holds keys of the [ptz] table; its protocol must be a serial one."""

    def __init__(
        self, unit: SimUnit, state_dir: Path, mount: dict[str, float] | None = None, **ptz: Any
    ) -> None:
        settings = PtzSettings(port="simulated", **ptz)
        self.unit, self.clock = unit, SimClock()
        self.wide, self.zoom = SimFeed(unit.wide, self.clock), SimFeed(unit.zoom, self.clock)
        self.link = SimLink(unit, settings.protocol, self.clock)
        told = MountSettings(**(unit.mount_settings if mount is None else mount))
        self.rig = PtzRig(settings, self.zoom, self.clock, self.link)
        self.rig.add_camera("wide", self.wide, told, state_dir)

    def aim_error(self, x: float, y: float) -> float:
        """Degrees between a point of the wide picture and the middle of the zoom picture, once at rest."""
        zoom = self.unit.zoom.view(self.clock.t + self.unit.installation.video_delay)
        return math.degrees(np.linalg.norm(zoom.ray(0.5, 0.5) - self.unit.wide.view(0).ray(x, y)))
