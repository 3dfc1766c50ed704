"""A drawn lamp or beacon, since real footage shows few."""

import math

import numpy as np

from edge.frame import Floats, Picture

_Y, _X = np.mgrid[-1:1:48j, -1:1:48j].astype(np.float32)
_BORDER = np.clip(3 * (1 - np.maximum(abs(_X), abs(_Y))), 0, 1)


def draw_light(seed: int, t: float) -> Picture:
    """A lamp in BGR. It has up to three parts, which keep one beat."""
    random = np.random.default_rng(seed)
    # From red through amber to white. A bright core clips towards white, as on a real sensor.
    green = random.uniform(0.15, 1)
    colour = np.array([green**2 * random.uniform(0.05, 0.9), green, 1]) * 255 * random.uniform(0.8, 3.5)
    turn = 2 * math.pi * (0.4 * 28 ** random.uniform() * t + random.uniform())
    light = _part(random, turn)
    for _ in range(random.integers(3)):
        light += random.uniform(0.2, 1.5) * _part(random, turn + math.pi * (random.uniform() < 0.3))
    return np.asarray(np.minimum((light * _BORDER)[..., None] * colour, 255), np.uint8)


def _part(random: np.random.Generator, turn: float) -> Floats:
    """One glow: steady, chopped, erratic, pulsing, or sweeping round."""
    kind, pulse = random.integers(6), ((1 + math.cos(turn)) / 2) ** (1, 1, 3, 8)[random.integers(4)]
    chopped, erratic = math.cos(turn) > random.uniform(-0.8, 0.8), abs(math.sin(43758.5 * turn))
    level, sweeping = (1, chopped, erratic, pulse, pulse, pulse)[kind], kind > 3
    radius, stretch = 0.08 * 7 ** random.uniform(), 2 ** random.uniform(-0.4, 0.45)
    power = 6 if random.uniform() < 0.25 else 2
    x = _X - random.uniform(0.05, 0.65) * math.sin(turn) * sweeping
    distance = (abs(x * stretch) ** power + abs(_Y / stretch) ** power) ** (1 / power) / radius
    glow = 1 / (1 + distance ** random.uniform(2, 14)) + random.uniform(0, 0.4) * np.exp(-distance / 1.5)
    glow *= max(1 - random.uniform(0.2, 1.3) * (1 - level), 0)
    if sweeping and random.uniform() < 0.4:
        glow += random.uniform() * np.exp(6 * (np.cos(np.arctan2(_Y, _X) - turn) - 1) - 2 * np.hypot(_X, _Y))
    return np.asarray(glow, np.float32)
