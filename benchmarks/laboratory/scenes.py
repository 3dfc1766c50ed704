"""The laboratory's footage: a fluid flame, and a rigidly moved picture of it, on five drawn backgrounds."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from edge.fluid_flame import FluidFlame
from edge.frame import Picture, resize
from edge.region import Box

WIDTH, HEIGHT = 640, 360
CANVAS = 256  # px: close-ups are drawn at this size and then reduced, so that a shift can be part of a pixel
FLAME_ASPECT = 2 / 3


class Conditions(NamedTuple):
    saturation: float = 0.3
    size: int = 128  # px: the height of the flame's box, and the side of a close-up
    fps: int = 30
    noise: float = 0.0  # σ, in levels of each channel


def _clouds(
    random: np.random.Generator, cells: int, dark: tuple[int, ...], light: tuple[int, ...]
) -> Picture:
    """Smooth random blotches between two colours."""
    blend = cv2.resize(random.random((cells, 2 * cells)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return np.asarray(dark + np.clip(blend, 0, 1)[..., None] * np.subtract(light, dark), np.uint8)


def _draw_backgrounds() -> dict[str, Picture]:
    random = np.random.default_rng(0)
    sky = _clouds(random, 5, (215, 150, 95), (235, 225, 220))
    tree = _clouds(random, 60, (10, 35, 20), (60, 140, 95))
    valley, ground = sky.copy(), _clouds(random, 30, (40, 85, 60), (80, 125, 150))
    below = np.arange(HEIGHT)[:, None] > 150 - 40 * np.cos(np.arange(WIDTH) / 100)
    valley[below] = ground[below]
    city = sky.copy()
    for left in range(0, WIDTH, 40):
        top = random.integers(40, 200)
        city[top:, left : left + 38] = random.integers(60, 130) + random.integers(0, 30, 3)
        for y, x in np.ndindex((HEIGHT - top) // 14, 4):
            city[top + 4 + 14 * y :, left + 3 + 9 * x :][:7, :5] = random.integers(25, 190)
    return {"black": np.zeros_like(sky), "city": city, "tree": tree, "valley": valley, "sky": sky}


BACKGROUNDS = _draw_backgrounds()
_GRAIN = np.random.default_rng(0).standard_normal((2 * HEIGHT, 2 * WIDTH, 3), np.float32)


class Studio:
    """Films one flame under one set of conditions. Its time only goes forward."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self._flame = FluidFlame(0, conditions.saturation)
        self._random = np.random.default_rng(0)

    def close_ups(self, t: float, shift: float = 0.0) -> list[Picture]:
        """The flame filling a square on each background, moved right by `shift` of its height."""
        box = Box(0.5 - FLAME_ASPECT / 2 + shift, 0, 0.5 + FLAME_ASPECT / 2 + shift, 1)
        pictures = []
        for background in BACKGROUNDS.values():
            canvas = background[-CANVAS:, (WIDTH - CANVAS) // 2 : (WIDTH + CANVAS) // 2].copy()
            self._flame.paint(canvas, t, box)
            pictures.append(self._with_noise(resize(canvas, (self.conditions.size,) * 2)))
        return pictures

    def film(self, seconds: float, speed: float | None) -> Iterator[tuple[float, list[Picture]]]:
        """Whole views of the flame burning or, given flame heights a second, of its picture sliding past."""
        size, fps = self.conditions.size, self.conditions.fps
        width, top = round(size * FLAME_ASPECT), HEIGHT - size - 40
        room = WIDTH - width
        for t in np.arange(seconds * fps) / fps:
            # The picture turns back at the edge of the view.
            left = (
                room // 2 if speed is None else round(room - abs((20 + speed * size * t) % (2 * room) - room))
            )
            box = Box(left / WIDTH, top / HEIGHT, (left + width) / WIDTH, (top + size) / HEIGHT)
            views = [background.copy() for background in BACKGROUNDS.values()]
            for view in views:
                self._flame.paint(view, t if speed is None else 0.0, box)
            yield t, [self._with_noise(view) for view in views]

    def _with_noise(self, picture: Picture) -> Picture:
        if not self.conditions.noise:
            return picture
        y, x = self._random.integers((HEIGHT, WIDTH))
        grain = _GRAIN[y : y + picture.shape[0], x : x + picture.shape[1]]
        return np.asarray(cv2.addWeighted(picture, 1, grain, self.conditions.noise, 0, dtype=cv2.CV_8U))
