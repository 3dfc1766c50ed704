"""Made-up lights for the networks to learn as not flame. Real footage of them is scarce."""

from collections.abc import Sequence

import numpy as np

from edge.frame import Picture

_SIDE = 48


def draw_light(random: np.random.Generator, times: Sequence[float]) -> list[Picture]:
    """A lamp at each time, as a cutout's pictures: steady, chopped, pulsing, erratic or sweeping round."""
    y, x = np.mgrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j]
    # From red through amber to white. A bright core clips towards white, as on a real sensor.
    green = random.uniform(0.15, 1)
    colour = np.array([green**2 * random.uniform(0.05, 0.9), green, 1]) * 255 * random.uniform(0.8, 3.5)
    radius, stretch, edge = random.uniform(0.15, 0.6), 2 ** random.uniform(-0.7, 0.9), random.uniform(1.5, 10)
    power, halo = random.choice([2, 2, 2, 6]), random.uniform(0, 0.4)
    hertz, phase, duty, depth = (
        0.4 * 30 ** random.uniform(),
        random.uniform(),
        random.uniform(0.2, 0.8),
        random.uniform(0.4, 1.3),
    )
    kind, beam = random.choice(["steady", "chopped", "pulsing", "erratic", "sweeping"]), random.uniform(0, 1)
    border = np.clip(3 * (1 - np.maximum(abs(x), abs(y))), 0, 1)
    pictures = []
    for t in times:
        turn = 2 * np.pi * (hertz / (3 if kind == "sweeping" else 1) * t + phase)
        level = {
            "steady": 1.0,
            "chopped": float((hertz * t + phase) % 1 < duty),
            "erratic": random.uniform(),
        }.get(kind, (1 + np.cos(turn)) / 2)
        shift = 0.7 * radius * np.sin(turn) * (kind == "sweeping")
        distance = (abs((x - shift) * stretch**0.5) ** power + abs(y / stretch**0.5) ** power) ** (
            1 / power
        ) / radius
        light = (1 / (1 + distance ** (2 * edge)) + halo * np.exp(-distance / 1.5)) * max(
            1 - depth * (1 - level), 0
        )
        if kind == "sweeping":
            light += beam * np.exp(6 * (np.cos(np.arctan2(y * stretch, x) - turn) - 1) - 2 * np.hypot(x, y))
        bgr = np.minimum((light * border)[..., None] * colour, 255)
        pictures.append(np.dstack([bgr, bgr[..., 2]]).astype(np.uint8))
    return pictures
