"""A container yard seen from a mast, as small flat patches, which stay sharp at any zoom."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge.frame import Picture, resize
from hw_sim.optics import Projection, Vectors, direction

MAST_HEIGHT = 10.0  # metres
_UP = np.array([0.0, -1.0, 0.0])
_PAINTS = ((128, 88, 44), (74, 104, 58), (150, 150, 146), (104, 66, 40), (62, 66, 104), (126, 122, 70))
_FRACTION_BITS = 4


class Patches:
    """Four-cornered patches of one colour each, in the order they are painted."""

    def __init__(self, parts: list[tuple[Vectors, Vectors]]) -> None:
        corners = np.concatenate([corners for corners, _ in parts])
        self._corners = corners / np.linalg.norm(corners, axis=-1, keepdims=True)
        self._colours = np.concatenate([colours for _, colours in parts]).clip(0, 255).round()
        self._centres = self._corners.mean(axis=1)
        self._centres /= np.linalg.norm(self._centres, axis=-1, keepdims=True)
        self._radii = np.linalg.norm(self._corners - self._centres[:, None], axis=-1).max(axis=1)

    def paint(self, canvas: Picture, view: Projection) -> None:
        """The canvas has twice the view's size. Patches smaller than a pixel are left out."""
        large = np.flatnonzero(self._radii * view.focal * view.size[0] > 1.5)
        near = large[view.faces(self._centres[large], self._radii[large])]
        pixels = view.project(self._corners[near])
        inside = ((pixels.max(axis=1) > 0) & (pixels.min(axis=1) < view.size)).all(axis=1)
        corners = ((pixels[inside] * 2 - 0.5) * 2**_FRACTION_BITS).round().astype(np.int32)
        for patch, colour in zip(corners, self._colours[near[inside]].tolist(), strict=True):
            cv2.fillConvexPoly(canvas, patch, colour, cv2.LINE_8, _FRACTION_BITS)


class Yard:
    def __init__(self, seed: int) -> None:
        random = np.random.default_rng(seed)
        self._solids = Patches([_sky_and_ground(random), _markings(), *_structures(random)])
        self._grime = Patches([_grime(random)])

    def draw(self, view: Projection) -> Picture:
        width, height = view.size
        solids = np.zeros((2 * height, 2 * width, 3), np.uint8)
        grime = np.full((2 * height, 2 * width), 128, np.uint8)
        self._solids.paint(solids, view)
        self._grime.paint(grime, view)
        shade = cv2.cvtColor(resize(grime, view.size), cv2.COLOR_GRAY2BGR)
        return np.asarray(cv2.multiply(resize(solids, view.size), shade, scale=1 / 128), np.uint8)


def _cells(grid: Vectors) -> Vectors:
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2).reshape(-1, 4, 3)


def _sheet(corner: Vectors, along: Vectors, across: Vectors, counts: tuple[int, int]) -> Vectors:
    u, v = np.meshgrid(np.linspace(0, 1, counts[0] + 1), np.linspace(0, 1, counts[1] + 1))
    return _cells(corner + u[..., None] * along + v[..., None] * across)


def _weathered(
    random: np.random.Generator, patches: Vectors, colour: ArrayLike, spread: float
) -> tuple[Vectors, Vectors]:
    return patches, np.multiply(colour, random.normal(1, spread, (len(patches), 1)))


def _sky_and_ground(random: np.random.Generator) -> tuple[Vectors, Vectors]:
    patches = _cells(direction(*np.meshgrid(np.arange(0, 361, 4), np.arange(-88, 89, 4))))
    height = -patches[..., 1].mean(axis=1, keepdims=True)
    sky = np.array([222, 208, 194]) - height * [10, 50, 80]
    asphalt = np.array([104, 102, 100]) * random.normal(1, 0.008, height.shape) + height * 14
    return patches, np.where(height > 0, sky, asphalt)


def _markings() -> tuple[Vectors, Vectors]:
    ahead, right = np.array([0, 0, 2.0]), np.array([0.14, 0, 0])
    dashes = np.concatenate(
        [
            _sheet(np.array([x, MAST_HEIGHT, z]), ahead, right, (2, 1))
            for x in (-16.0, -5.0, 4.0, 14.0)
            for z in np.arange(-70, 70, 4.3)
        ]
    )
    return dashes, np.full((len(dashes), 3), 176.0)


def _structures(random: np.random.Generator) -> list[tuple[Vectors, Vectors]]:
    """Warehouses, containers and crates in rings around the mast, the furthest first."""
    parts = []
    for distance, count in ((170, 22), (95, 26), (66, 20), (46, 13), (31, 12), (21, 9), (14, 6)):
        for bearing in (np.arange(count) + random.uniform(0, 0.7, count)) * 360 / count:
            foot = direction(bearing, 0) * distance * random.uniform(0.92, 1.08) - _UP * MAST_HEIGHT
            if distance > 100:
                size = (random.uniform(25, 42), 18.0, random.uniform(12, 30))
            elif distance > 40:
                size = (random.choice([6.1, 12.2]), 2.4, 2.6 * random.integers(1, 2 + distance // 45))
            else:
                size = (random.uniform(1, 2.6), random.uniform(0.8, 1.4), random.uniform(0.4, 1.4))
            parts += _block(random, foot, bearing + random.uniform(55, 125), size, windows=distance > 100)
    return parts


def _block(
    random: np.random.Generator, foot: Vectors, turn: float, size: tuple[float, float, float], windows: bool
) -> list[tuple[Vectors, Vectors]]:
    length, depth, up = direction(turn, 0) * size[0], direction(turn + 90, 0) * size[1], _UP * size[2]
    colour = np.full(3, random.uniform(130, 185)) if windows else np.array(_PAINTS[random.integers(6)])
    corner = foot - (length + depth) / 2
    parts = []
    for start, along, light in (
        (corner, length, 0.8),
        (corner + length, depth, 0.62),
        (corner + length + depth, -length, 0.9),
        (corner + depth, -depth, 0.7),
    ):
        if (start + along / 2 - foot) @ (start + along / 2) > 0:
            continue  # faces away from the mast
        metres = float(np.linalg.norm(along))
        if windows:
            panes = _sheet(start, along, up, (int(metres / 3), int(size[2] / 3.5)))
            parts.append(_weathered(random, panes, colour * light, 0.02))
            panes = panes[random.random(len(panes)) < 0.6]
            glass = (panes + panes.mean(axis=1, keepdims=True)) / 2
            parts.append(_weathered(random, glass, (88, 72, 60), 0.3))
        else:
            ribs = _sheet(start, along, up, (math.ceil(metres / 0.5), math.ceil(size[2] / 2.7)))
            parts.append(_weathered(random, ribs, colour * light, 0.08))
    if size[2] < MAST_HEIGHT:
        parts.append(_weathered(random, _sheet(corner + up, length, depth, (4, 1)), colour * 1.15, 0.03))
    return parts


def _grime(random: np.random.Generator) -> tuple[Vectors, Vectors]:
    """Stains and gravel of every size below the horizon, as shades to multiply by: 128 changes nothing."""
    count = 50_000
    radius = np.sort(np.minimum(0.04 * random.random(count) ** -0.62, 1.1))[::-1, None]
    bearing, elevation = random.uniform(0, 360, (count, 1)), random.uniform(-75, -1.5, (count, 1))
    turns = random.uniform(0, 1.3, (count, 4)) + np.arange(4) * math.pi / 2
    reach = radius * random.uniform(0.6, 1.3, (count, 4))
    corners = direction(bearing + 1.4 * reach * np.cos(turns), elevation + 0.8 * reach * np.sin(turns))
    contrast = random.choice([-1, -1, 1], (count, 1)) * random.uniform(10, 34, (count, 1))
    return corners, 128 + contrast
