"""Things that can be put in the world: a simulated flame, a lamp, or a piece of real footage."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from edge.capture.video import read_video
from edge.fluid_flame import FluidFlame
from edge.frame import Floats, resize
from edge.region import Box
from hw_sim.optics import Vectors, attitude

_WHOLE = Box(0, 0, 1, 1)
_LONGEST_FOOTAGE = 20.0  # seconds; it is held in memory


class Source(Protocol):
    @property
    def aspect(self) -> float:
        """Width over height."""

    def layer(self, t: float, size: tuple[int, int]) -> Floats:
        """Four channels: the blue, green and red light it gives, and how much it hides, from 0 to 1."""


@dataclass(frozen=True, slots=True, eq=False)
class Prop:
    """A source with its middle at a bearing and elevation, `width` degrees wide, from `start` to `end`."""

    source: Source
    bearing: float
    elevation: float
    width: float
    start: float = 0.0
    end: float = math.inf

    def corners(self) -> Vectors:
        """The directions of its corners, clockwise from the top left."""
        x = math.tan(math.radians(self.width / 2))
        y = x / self.source.aspect
        local = np.array([[-x, -y, 1], [x, -y, 1], [x, y, 1], [-x, y, 1]]) / math.hypot(x, y, 1)
        return np.asarray(local @ attitude(self.bearing, self.elevation).T)


class Flame:
    aspect = 2 / 3

    def __init__(self, seed: int = 0) -> None:
        self._fluid = FluidFlame(seed)

    def layer(self, t: float, size: tuple[int, int]) -> Floats:
        light = self._fluid.render(t, size)
        # Soot hides what is behind the bright parts; without it a flame by day would wash out to white.
        return np.dstack([light, np.minimum(light[..., 2] / 255, 1)]).astype(np.float32)


class Lamp:
    """A steady sodium lamp."""

    aspect = 1.0

    def layer(self, t: float, size: tuple[int, int]) -> Floats:
        x, y = np.meshgrid(*((np.arange(side) + 0.5) * 2 / side - 1 for side in size))
        glow = np.clip(2.5 * (1 - np.hypot(x, y)), 0, 1)[..., None]
        return np.asarray(glow * [60, 170, 255, 1], np.float32)


class Footage:
    """The part of a clip inside `box`, from `start` seconds on, looped, with its edges faded out."""

    def __init__(self, path: Path, box: Box | None = None, start: float = 0.0) -> None:
        box = box or _WHOLE
        self._pictures, times = [], []
        for frame in read_video(path):
            if frame.t > start + _LONGEST_FOOTAGE:
                break
            if frame.t >= start:
                x0, y0, x1, y1 = (np.clip(box, 0, 1) * ([frame.width, frame.height] * 2)).round().astype(int)
                part = frame.bgr()[y0:y1, x0:x1]
                shrink = min(1.0, 320 / max(part.shape))
                self._pictures.append(resize(part, (round((x1 - x0) * shrink), round((y1 - y0) * shrink))))
                times.append(frame.t)
        self._rate = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0
        height, width = self._pictures[0].shape[:2]
        self.aspect = width / height
        fade = [np.minimum((1 - np.abs(np.linspace(-1, 1, side))) * 8, 1) for side in (height, width)]
        self._opacity = np.outer(*fade).astype(np.float32)[..., None]

    def layer(self, t: float, size: tuple[int, int]) -> Floats:
        picture = self._pictures[int(t * self._rate) % len(self._pictures)]
        layer = np.dstack([picture * self._opacity, self._opacity])
        method = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_LINEAR
        return np.asarray(cv2.resize(layer, size, interpolation=method), np.float32)
