"""Random changes to the verifier's examples. One turns a flame into a carried picture of a flame."""

import math

import cv2
import numpy as np
from numpy import float32
from numpy.random import Generator
from numpy.typing import NDArray

from edge.detect.changes import FRAMES, SIDE
from edge.detect.colour import Cast
from edge.detect.crops import Tube
from edge.frame import Floats, Picture
from edge.jit import kernel
from edge.learn.tubes import STORED_SIDE

_AGES = np.linspace(-1, 0, FRAMES)
_BLACK, _WHITE, _NEUTRAL = 16, 235, 128
_NOISE = np.random.default_rng(0).standard_normal(1 << 18, float32)  # drawing it afresh would cost the most


def vary(random: Generator, tube: Tube, frozen: bool = False) -> Tube:
    """A still's tube has one frame, and so has what comes back."""
    count, (chance, amount) = len(tube.luma), random.random((2, 8)).tolist()
    views = _views(random, 0.6 if frozen else 0.1, swaying=frozen)[-count:]
    halved = views * np.array([1, 1, 0.5], float32)
    luma, red = (planes[-1:] if frozen else planes for planes in (tube.luma, tube.red))
    # Exposure, which may hunt or be lit by something that flickers, and where the camera clips.
    flicker = 0.4 * amount[1] * (chance[1] < (0.3 if frozen else 0.08))
    gains = 2 ** (0.8 * amount[0] - 0.3 + flicker * random.uniform(-1, 1, count))
    white = max(int(luma.max()), _WHITE) if chance[2] < 0.7 else 205 + 50 * amount[2]
    noise, grain = _NOISE[random.integers(len(_NOISE) // 2) :], 8 * amount[3] ** 2 * (chance[3] < 0.25)
    luma = _viewed(luma, views, SIDE, gains, _BLACK, white, noise, grain)
    if chance[4] < 0.2:
        for plane in luma:
            cv2.GaussianBlur(plane, (5, 5), 0.5 + 0.7 * amount[4], plane)
    grey = chance[0] < 0.15
    saturation = np.full(count, 2 ** (1.4 * amount[5] - 1) * (not grey))
    red = _viewed(red, halved, SIDE // 2, saturation, _NEUTRAL, 255, noise, 0)
    blue = _viewed(tube.blue[None], halved[-1:], SIDE // 2, saturation, _NEUTRAL, 255, noise, 0)[0]
    if chance[5] < 0.04 and count > 1:  # a slow camera, each frame sent twice
        luma[1::2], red[1::2] = luma[::2], red[::2]
    # Fires light their scenes orange, and so do sodium lamps: a cast alone must not be taken for evidence.
    cast = Cast() if grey else tube.cast
    if chance[6] < 0.3:
        warmth, (u, v) = 0.35 * amount[6] * (chance[7] < 0.6), random.normal(0, 0.06, 2).tolist()
        cast = Cast(cast.u + u - warmth, cast.v + v + warmth)
    return Tube(luma, red, blue, cast, tube.step)


def _views(random: Generator, restless: float, swaying: bool) -> Floats:
    """An affine map for each frame. They zoom, stretch, tilt and mirror, and may shake or drift."""
    zoom, stretch, tilt, shear, mirror, x, y, *moves = random.uniform(-1, 1, 12).tolist()
    scale, stretch = (0.825 + 0.175 * zoom) * STORED_SIDE / SIDE, 1 + 0.15 * stretch
    middle = (STORED_SIDE - 1) / 2
    view = [
        [math.copysign(scale * stretch, mirror), 0.12 * tilt, middle + 4 * x],
        [0.12 * tilt * shear, scale / stretch, middle + 4 * y],
    ]
    views = np.array([view] * FRAMES, float32)
    if random.random() < 1.4 * restless:
        views[..., 2] += 2.7 * random.random() * random.uniform(-1, 1, (FRAMES, 2))
    if random.random() < restless:
        drift = random.random() ** 1.5 * _AGES
        views[..., 2] += 15 * np.outer(drift, moves[:2])
        views[..., :2] *= (1 + 0.2 * moves[2] * drift)[:, None, None]
        sway = swaying * 0.25 * random.random() ** 2 * np.sin(5 * moves[3] * _AGES + 3 * moves[4])
        views[:, 0, 1] += sway * views[:, 1, 1]
        views[:, 1, 0] -= sway * views[:, 0, 0]
    return views


def _viewed(
    planes: Picture, views: Floats, side: int, gains: NDArray[np.float64], zero: float, white: float,
    noise: Floats, grain: float,
) -> Picture:  # fmt: skip
    return _resample(planes, views, side, gains, np.array([zero, white, grain], float32), noise)


@kernel
def _resample(
    planes: Picture, views: Floats, side: int, gains: NDArray[np.float64], levels: Floats, noise: Floats
) -> Picture:
    """Each view is about the middle of what comes out. One plane serves every view if there is no other."""
    out, (zero, white, grain) = np.empty((len(views), side, side), np.uint8), levels
    stored, middle = planes.shape[1], float32((side - 1) / 2)
    last, wide = float32(stored - 1.001), np.uint32(stored)
    places, shares = np.empty(side * side, np.uint32), np.empty((3, side * side), float32)
    for index in range(len(views)):
        plane, gain = planes[min(index, len(planes) - 1)].ravel(), float32(gains[index])
        (a, b, c), (d, e, f) = views[index, 0], views[index, 1]
        for row in range(side):
            y = float32(row) - middle
            for column in range(side):
                x, at = float32(np.int32(column)) - middle, np.uint64(row * side + column)
                across = min(max(a * x + b * y + c, float32(0)), last)
                down = min(max(d * x + e * y + f, float32(0)), last)
                left, top = np.floor(across), np.floor(down)
                places[at] = np.int32(top * float32(stored) + left)
                shares[0, at], shares[1, at] = across - left, down - top
        for i in range(side * side):
            above, right, one = places[i], shares[0, i], np.uint32(1)
            upper, lower = float32(plane[above]), float32(plane[above + wide])
            upper += right * (float32(plane[above + one]) - upper)
            lower += right * (float32(plane[above + wide + one]) - lower)
            shares[2, i] = upper + shares[1, i] * (lower - upper)
        shown, grains = out[index].ravel(), noise[index * side * side :]
        for i in range(side * side):
            level = zero + gain * (shares[2, i] - zero) + grain * grains[i]
            shown[i] = np.int32(min(max(level, float32(0)), white) + float32(0.5))
    return out
