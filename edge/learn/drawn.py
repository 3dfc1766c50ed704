"""Made-up examples for the networks, of things that real footage seldom shows: lamps, and calm flames."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Picture

_Y, _X = np.mgrid[-1:1:48j, -1:1:48j].astype(np.float32)
_BORDER = np.clip(3 * (1 - np.maximum(abs(_X), abs(_Y))), 0, 1)


def draw_light(random: np.random.Generator, times: Sequence[float]) -> list[Picture]:
    """A lamp at each time, as a cutout's pictures. It has up to three parts, which keep one beat."""
    # From red through amber to white. A bright core clips towards white, as on a real sensor.
    green = random.uniform(0.15, 1)
    colour = np.array([green**2 * random.uniform(0.05, 0.9), green, 1]) * 255 * random.uniform(0.8, 3.5)
    turns = 2 * np.pi * (0.4 * 28 ** random.uniform() * np.reshape(times, (-1, 1, 1)) + random.uniform())
    light = _part(random, turns)
    for _ in range(random.integers(3)):
        light = light + random.uniform(0.2, 1.5) * _part(random, turns + random.choice([0, 0, np.pi]))
    bgr = np.minimum((light * _BORDER)[..., None] * colour, 255)
    return list(np.concatenate([bgr, bgr[..., 2:]], axis=-1).astype(np.uint8))


def _part(random: np.random.Generator, turns: NDArray[np.float64]) -> NDArray[np.float64]:
    """[time, row, column] of one glow: steady, chopped, pulsing, erratic, or sweeping round."""
    kind = random.choice(["steady", "chopped", "pulsing", "erratic", "sweeping", "sweeping"])
    level: NDArray[Any] = {
        "steady": np.ones_like(turns),
        "chopped": np.cos(turns) > random.uniform(-0.8, 0.8),
        "erratic": random.uniform(size=turns.shape),
    }.get(kind, ((1 + np.cos(turns)) / 2) ** random.choice([1, 1, 3, 8]))
    radius, stretch, power = (
        0.08 * 7 ** random.uniform(),
        2 ** random.uniform(-0.4, 0.45),
        random.choice([2, 2, 2, 6]),
    )
    x = _X - random.uniform(0.05, 0.65) * np.sin(turns) * (kind == "sweeping")
    distance = (abs(x * stretch) ** power + abs(_Y / stretch) ** power) ** (1 / power) / radius
    glow = 1 / (1 + distance ** random.uniform(2, 14)) + random.uniform(0, 0.4) * np.exp(-distance / 1.5)
    glow *= np.maximum(1 - random.uniform(0.2, 1.3) * (1 - level), 0)
    if kind == "sweeping" and random.uniform() < 0.4:
        glow += random.uniform() * np.exp(6 * (np.cos(np.arctan2(_Y, _X) - turns) - 1) - 2 * np.hypot(_X, _Y))
    return np.asarray(glow)


def sway(random: np.random.Generator, bgra: Picture, times: Sequence[float]) -> list[Picture]:
    """One picture of a flame, moved as a candle's is: its foot stays while its tip leans and stretches."""
    height, width = bgra.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    rise = np.clip(0.85 - y / height, 0, 1) ** 1.5 * height * 0.025 * 5 ** random.uniform()
    hertz, phases = 0.7 * 10 ** random.uniform(size=(2, 3)), random.uniform(size=(2, 3))
    pictures = []
    for t in times:
        lean, stretch = np.sin(2 * np.pi * (hertz * t + phases)).mean(1).tolist()
        places = (x + lean * rise).astype(np.float32), (y + 1.5 * stretch * rise).astype(np.float32)
        pictures.append(np.asarray(cv2.remap(bgra, *places, cv2.INTER_LINEAR), np.uint8))
    return pictures
