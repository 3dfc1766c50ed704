"""Random changes to the motion network's examples. Some turn a flame into a carried picture of one."""

from collections.abc import Callable, Iterable
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edge.detect.changes import FRAMES, SIDE
from edge.frame import Picture

_AGES = np.linspace(-1, 0, FRAMES)
_WHITE = 235
_NOISE = 16  # the spread of the stored noise, in levels


def vary_glows(
    random: Generator, glows: Picture, flame: bool, backdrop: Callable[[], Picture]
) -> tuple[Picture, bool]:
    """`backdrop` gives any example without flame."""
    frozen = flame and random.uniform() < 0.16
    views = _views(random, glows.shape[-1], 0.6 if frozen else 0.15, swaying=frozen)
    strip = _viewed([glows[-1]] * FRAMES if frozen else glows, views)
    if frozen and random.uniform() < 0.5:  # with its edges in view
        top, bottom, left, right = random.integers(1, 20, 4)
        card = np.zeros(glows.shape[1:], np.uint8)
        card[top:-bottom, left:-right] = 255
        cover = _viewed([card] * FRAMES, views) / np.float32(255)
        behind = _viewed(backdrop(), _views(random, glows.shape[-1], 0.1, swaying=False))
        strip = np.asarray(cv2.blendLinear(strip, behind, cover, 1 - cover), np.uint8)
    flicker = random.uniform(0, 0.55) * (random.uniform() < (0.23 if frozen else 0.13))
    gains = 2 ** (random.uniform(-0.6, 0.6) + flicker * random.uniform(-1, 1, (FRAMES, 1, 1)))
    lit = np.minimum(strip.reshape(FRAMES, SIDE, SIDE) * gains.astype(np.float32), _WHITE).astype(np.uint8)
    return _degraded(random, lit), flame and not frozen


def _views(random: Generator, side: int, restless: float, swaying: bool) -> NDArray[np.float64]:
    """An affine map for each frame. They zoom, stretch, tilt and mirror, and may shake or drift."""
    scale, stretch = random.uniform(0.65, 1) * side / SIDE, random.uniform(0.85, 1.15)
    tilt, mirror = random.uniform(-0.12, 0.12), 1 - 2 * random.integers(2)
    turns = np.tile(
        [[scale * stretch * mirror, tilt], [tilt * random.uniform(-1, 1), scale / stretch]], (FRAMES, 1, 1)
    )
    centres = np.tile((side - 1) / 2 + random.uniform(-4.5, 4.5, 2), (FRAMES, 1))
    if random.uniform() < 1.4 * restless:
        centres += random.uniform(0, 3.2) * random.uniform(-1, 1, (FRAMES, 2))
    if random.uniform() < restless:
        drift = random.uniform() ** 1.5 * _AGES
        centres += np.outer(drift, random.uniform(-18, 18, 2))
        turns *= (1 + random.uniform(-0.2, 0.2) * drift)[:, None, None]
        sway = (
            swaying
            * 0.25
            * random.uniform() ** 2
            * np.sin(random.uniform(0, 5) * _AGES + random.uniform(0, 6))
        )
        turns[:, 0, 1] += sway * turns[:, 1, 1]
        turns[:, 1, 0] -= sway * turns[:, 0, 0]
    return np.dstack([turns, centres - turns.sum(2) * (SIDE - 1) / 2])


def _viewed(planes: Iterable[Picture], views: NDArray[np.float64]) -> Picture:
    """One above another, as a single picture."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.vstack(
        [
            cv2.warpAffine(plane, view, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for plane, view in zip(planes, views, strict=True)
        ],
        dtype=np.uint8,
    )


def _degraded(random: Generator, glows: Picture) -> Picture:
    if random.uniform() < 0.06:  # a slow camera, each frame sent twice
        glows[1::2] = glows[::2]
    noisy, blurred = random.uniform(size=2) < (0.33, 0.25)
    strength, sigma = 9 / _NOISE * random.uniform() ** 2, random.uniform(0.5, 1.3)
    for glow in glows:
        if noisy:
            noise = _noise()[random.integers(len(_noise()) - SIDE) :][:SIDE]
            cv2.addWeighted(glow, 1, noise, strength, 0, glow, cv2.CV_8U)
        if blurred:
            cv2.GaussianBlur(glow, (5, 5), sigma, glow)
    return glows


@cache
def _noise() -> NDArray[np.int8]:
    """Drawing noise afresh would cost more than the rest together."""
    return np.random.default_rng(0).normal(0, _NOISE, (20_000, SIDE)).astype(np.int8)
