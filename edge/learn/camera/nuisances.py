"""Drawn things that shine at night and are not fire. Each is seeded, and sized for a picture of `size`."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy import float32
from numpy.random import Generator

from edge.frame import Floats
from edge.learn.camera.lamp import draw_light
from edge.learn.camera.light import LitScene, stretched

Size = tuple[int, int]
_WHITE = np.ones(3, float32)


def _wander(random: Generator, hertz: float) -> Callable[[float], float]:
    """Smooth noise, mostly between −1 and 1."""
    rates, phases = hertz * 2 ** random.uniform(-1.5, 1.5, 5), random.uniform(size=5)
    return lambda t: float(np.sin(2 * np.pi * (rates * t + phases)).sum() / 3)


def _lamp_colour(random: Generator) -> Floats:
    """From a tail light through amber and tungsten to a cold white."""
    green = min(random.uniform(0.05, 1.6), 1)
    return np.array([1, green, green**2 * random.uniform(0.3, 1.2)], float32)


def _spot(radius: float, stretch: float = 1.0) -> Floats:
    reach = int(2.5 * radius * max(stretch, 1)) + 1
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    return np.asarray(np.exp(-(((x / stretch) ** 2 + y**2) / radius**2), dtype=float32))[..., None]


def _place(random: Generator, size: Size) -> Floats:
    return np.asarray(random.uniform(0.1, 0.9, 2) * size, float32)


class DrawnLamp:
    """A beacon, an indicator, or a failing or steady lamp."""

    def __init__(self, random: Generator, size: Size) -> None:
        self._seed, self._place = int(random.integers(1 << 30)), _place(random, size)
        self._side, self._gain = round(10 * 12 ** random.uniform()), 8 ** random.uniform()
        self._drift = random.normal(0, 0.15 * self._side, 2) * (random.uniform() < 0.25)
        self._throws = random.uniform(0, 8) * (random.uniform() < 0.5)

    def act(self, scene: LitScene, t: float) -> None:
        light = (draw_light(self._seed, t)[..., ::-1] / float32(255)) ** 2
        x, y = self._place + self._drift * t
        scene.shine(stretched(self._gain * light, (self._side, self._side), cv2.INTER_AREA), x, y)
        scene.throw(x, y, self._side, self._throws, light.mean((0, 1)))


class Headlights:
    """A pair that comes nearer or crosses, jolting, and hidden now and then by what it passes."""

    def __init__(self, random: Generator, size: Size) -> None:
        self._start, self._seconds = _place(random, size), random.uniform(2.5, 8)
        self._way = (_place(random, size) - self._start) * random.uniform() ** 2
        self._radius, self._growth = 1.2 * 5 ** random.uniform(), random.uniform(-0.5, 1.5)
        self._rgb, self._apart = _lamp_colour(random) * 3 * 20 ** random.uniform(), random.uniform(0, 5)
        self._jolt, self._hidden = _wander(random, 2), _wander(random, 1.5)
        self._shade = random.uniform(0, 1.5)

    def act(self, scene: LitScene, t: float) -> None:
        along = t / self._seconds % 1
        radius, (x, y) = self._radius * (1 + self._growth * along), self._start + self._way * along
        for side in (-1, 1):
            shown = float(np.clip(1 - self._shade * self._hidden(t + 0.15 * side), 0, 1))
            lamp = _spot(radius, 1.3) * self._rgb * shown
            scene.shine(lamp, x + side * self._apart * radius, y + 0.3 * radius * self._jolt(t))
        scene.throw(x, y + 5 * radius, 8 * radius, 2 / self._rgb[0], self._rgb)


class Torch:
    """Held in a hand: it flares when it points at the camera, and its beam plays over the scene."""

    def __init__(self, random: Generator, size: Size) -> None:
        self._place, self._radius = _place(random, size), 1.5 * 5 ** random.uniform()
        self._rgb, self._sway = _lamp_colour(random), self._radius * random.uniform(0.5, 6)
        self._x, self._y, self._aim = (_wander(random, random.uniform(0.4, 1.5)) for _ in range(3))

    def act(self, scene: LitScene, t: float) -> None:
        swing = self._sway * np.array([self._x(t), self._y(t)])
        scene.shine(_spot(self._radius) * self._rgb * 8 * 6 ** self._aim(t), *(self._place + swing))
        x, y = self._place + 6 * swing
        scene.throw(x, y, 4 * self._radius, 5, self._rgb)


class Arc:
    """Welding: a fixed point whose light jumps from frame to frame, with sparks."""

    def __init__(self, random: Generator, size: Size) -> None:
        self._random, self._place = random, _place(random, size)
        self._radius, self._burst = 1.5 * 4 ** random.uniform(), _wander(random, 0.4)
        self._rgb = np.array([random.uniform(0.5, 1), random.uniform(0.8, 1), 1], float32)
        self._sparks, self._unrest = random.integers(12), random.uniform(0.3, 1.2)

    def act(self, scene: LitScene, t: float) -> None:
        if self._burst(t) > -0.6:
            power, (x, y) = float(np.exp(self._random.normal(0, self._unrest))), self._place
            reach = round(14 * self._radius)
            sparks = np.zeros((2 * reach, 2 * reach, 3), float32)
            for way in self._random.normal(0, reach / 2.5, (self._sparks, 2)):
                tail, head = np.round(reach + np.outer([self._random.uniform(0.3, 0.8), 1], way)).astype(int)
                cv2.line(sparks, tail.tolist(), head.tolist(), (3, 1.2, 0.3))
            scene.shine(sparks, x, y)
            scene.shine(_spot(self._radius) * self._rgb * 40 * power, x, y)
            scene.throw(x, y, 8 * self._radius, 2 * power, self._rgb)


class Rain:
    """Streaks lit by the camera's own lamps, and a patch where drops splash."""

    def __init__(self, random: Generator, size: Size, streaks: int = 25) -> None:
        self._random, self._size, self._streaks = random, size, streaks
        self._fall = np.array([random.uniform(-0.3, 0.3), 1]) * size[1] * random.uniform(0.04, 0.15)
        self._puddle, self._spread = _place(random, size), 4 * 8 ** random.uniform() * np.array([1, 0.5])
        self._splashes, self._brightness = random.integers(25), random.uniform(0.6, 2.5)

    def act(self, scene: LitScene, t: float) -> None:
        random, drops = self._random, np.zeros(self._size[::-1], float32)
        for top in random.uniform(size=(self._streaks, 2)) * self._size:
            start, end = np.round([top, top + self._fall * random.uniform(0.5, 1.5)]).astype(int).tolist()
            cv2.line(
                drops, start, end, (self._brightness * random.uniform(0.2, 1),), int(random.integers(1, 3))
            )
        for at in random.normal(self._puddle, self._spread, (self._splashes, 2)).astype(int).tolist():
            cv2.circle(drops, at, int(random.integers(3)), (self._brightness * random.uniform(),), -1)
        scene.emitted += cv2.blur(drops, (2, 2))[..., None]


class Insects:
    """Moths that dart about near the lens, blurred and burnt out, and a strand of web that sways."""

    def __init__(self, random: Generator, size: Size) -> None:
        self._random, self._size = random, size
        self._moths = [
            (
                _place(random, size),
                6 * 25 ** random.uniform(),
                1.2 * 6 ** random.uniform(),
                _wander(random, random.uniform(0.4, 2)),
                _wander(random, random.uniform(0.4, 2)),
            )
            for _ in range(random.integers(1, 5))
        ]
        self._web = _place(random, size), _place(random, size), _wander(random, 1.5)
        self._thickness = int(random.integers(-2, 5))

    def act(self, scene: LitScene, t: float) -> None:
        for (x, y), roam, radius, across, down in self._moths:
            wings = _spot(radius, self._random.uniform(0.7, 1.5)) * _WHITE * self._random.uniform(0.4, 1.5)
            for moment in t + np.linspace(0, 0.03, 4):
                scene.shine(wings, x + roam * across(moment), y + roam * down(moment))
        if self._thickness > 0:
            start, end, sway = self._web
            along = np.linspace(0, 1, 16)[:, None]
            points = (start + (end - start) * along + 8 * sway(t) * np.sin(np.pi * along)).astype(np.int32)
            strand = np.zeros(self._size[::-1], float32)
            cv2.polylines(strand, [points], False, (1 + 0.7 * sway(1.7 * t),), self._thickness)
            scene.emitted += cv2.blur(strand, (self._thickness + 1,) * 2)[..., None]


NUISANCES = (DrawnLamp, Headlights, Torch, Arc, Rain, Insects)
