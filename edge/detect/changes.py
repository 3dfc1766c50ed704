"""What the verifier is shown: a window's look, how it changed, and how much of that no rigid shift explains.

A shaking camera, a passing car and a carried picture all shift. A flame changes its shape.
"""

import math

import cv2
import numpy as np
from numpy import float32, int16, uint16, uint64
from numpy.typing import NDArray

from edge.detect.crops import Tube
from edge.detect.stages import ANALYSIS_HZ
from edge.frame import Floats, Picture
from edge.jit import inline, kernel

FRAMES, SIDE = 8, 40
# Overlapping runs of four frames: three changes, their unexplained parts, a shape, and what is burnt out.
# One more set of planes after them holds the last frame's look.
RUNS, PLANES = 3, 8
SHAPE = (RUNS + 1, PLANES, SIDE, SIDE)

_AREA = SIDE * SIDE
_EDGE = 8  # pixels: the longest shift, and the border that takes no part in finding it
_BURNING_OUT = (150, 225)  # levels of luma; cameras clip anywhere from 205 to 255
_FINE = 8  # shifts are counted in eighths of a pixel
_PAD = (_EDGE + 2) * SIDE
_INNER = np.pad(np.full((SIDE - 2 * _EDGE,) * 2, -1, int16), _EDGE).ravel()


@inline
def _shifted(before: NDArray[int16], at: int, right: int16, down: int16) -> int16:
    """Bilinear, and in 16 bits throughout so that it vectorises widely."""
    left, up = int16(_FINE - right), int16(_FINE - down)
    top = int16(int16(before[uint64(at)] * left) + int16(before[uint64(at + 1)] * right))
    bottom = int16(int16(before[uint64(at + SIDE)] * left) + int16(before[uint64(at + SIDE + 1)] * right))
    return int16(uint16(uint16(top * up) + uint16(bottom * down) + uint16(32)) >> 6)


@kernel
def _mismatch(now: NDArray[int16], before: NDArray[int16], inner: NDArray[int16], x: int, y: int) -> int:
    """Differences count only up to a limit, so the best shift is that of most of the window."""
    offset, right, down = _PAD + y // _FINE * SIDE + x // _FINE, int16(x % _FINE), int16(y % _FINE)
    total = uint16(0)
    for i in range(_EDGE * SIDE, _AREA - _EDGE * SIDE):
        difference = int16(now[uint64(_PAD + i)] - _shifted(before, offset + i, right, down))
        total = uint16(total + (min(max(difference, int16(-difference)), int16(32)) & inner[uint64(i)]))
    return int(total)


@kernel
def _best_shift(now: NDArray[int16], before: NDArray[int16], inner: NDArray[int16]) -> tuple[int, int]:
    x = y = 0
    least = _mismatch(now, before, inner, x, y)
    for step in (32, 16, 8, 4, 2, 1):
        from_x, from_y = x, y
        for to_y in (from_y - step, from_y, from_y + step):
            for to_x in (from_x - step, from_x, from_x + step):
                if (to_x != from_x) + (to_y != from_y) in (1, 1 + (step >= _FINE)):  # diagonals while coarse
                    mismatch = _mismatch(now, before, inner, to_x, to_y)
                    if mismatch < least:
                        least, x, y = mismatch, to_x, to_y
    return x, y


@inline
def _softened(change: int16) -> float32:
    """A faint flicker counts nearly as much as a strong one."""
    return float32(4) * float32(change) / (abs(float32(change)) + float32(16))


@inline
def _burnt(level: int) -> float32:
    low, high = _BURNING_OUT
    return float32(2) * min(max(float32(level - low) / float32(high - low), float32(0)), float32(1))


@kernel
def _describe_runs(luma: Picture, red: Picture, inner: NDArray[int16], runs: Floats) -> None:
    """Redness is added to brightness, since by day a flame may be no brighter than the ground behind it."""
    planes = np.zeros((FRAMES, _AREA + 2 * _PAD), int16)
    for t in range(FRAMES):
        plane, light, warmth = planes[t], luma[t], red[t]
        for i in range(_AREA):
            glow = int16(light[i]) + int16(warmth[i]) - int16(128)
            plane[uint64(_PAD + i)] = min(max(int16(glow * 7) >> 3, int16(0)), int16(255))
    mean = float32(planes.sum() / (FRAMES * _AREA))
    for t in range(FRAMES - 1):
        before, now, run = planes[t], planes[t + 1], min(t // 2, RUNS - 1)
        x, y = _best_shift(now, before, inner)
        offset, right, down = _PAD + y // _FINE * SIDE + x // _FINE, int16(x % _FINE), int16(y % _FINE)
        whole, unexplained = runs[run, t - 2 * run], runs[run, t - 2 * run + 3]
        for i in range(_AREA):
            change = int16(now[uint64(_PAD + i)] - before[uint64(_PAD + i)])
            rest = int16(now[uint64(_PAD + i)] - _shifted(before, offset + i, right, down))
            # A pixel is explained if it either stood still or went with the shift.
            whole[i], unexplained[i] = (
                _softened(change),
                _softened(rest if abs(rest) < abs(change) else change),
            )
    for run in range(RUNS):
        shape, burnt, glows, light = runs[run, 6], runs[run, 7], planes[2 * run + 2], luma[2 * run + 2]
        for i in range(_AREA):
            shape[i], burnt[i] = (float32(glows[uint64(_PAD + i)]) - mean) / float32(48), _burnt(light[i])
        if run:  # it starts with the change that ended the run before
            for i in range(_AREA):
                runs[run - 1, 2, i], runs[run - 1, 5, i] = runs[run, 0, i], runs[run, 3, i]


@kernel
def _describe_look(luma: Picture, blue: Picture, red: Picture, settings: Floats, look: Floats) -> None:
    mean = float32(luma.sum() / _AREA)
    for i in range(_AREA):
        light, u, v = float32(luma[i]), float32(blue[i]) - float32(128), float32(red[i]) - float32(128)
        look[0, i], look[1, i] = (light - float32(128)) / float32(64), (light - mean) / float32(48)
        look[2, i], look[3, i], look[4, i] = _burnt(luma[i]), u / float32(16), v / float32(16)
        look[5, i], look[6, i] = settings[0] * light / float32(32), settings[1] * light / float32(32)
        look[7, i] = settings[2]


def describe(tube: Tube, planes: Floats) -> None:
    """Fill the verifier's input: [run, plane, row, column], with the look after the runs."""
    runs = planes.reshape(RUNS + 1, PLANES, _AREA)
    _describe_runs(tube.luma.reshape(FRAMES, _AREA), _doubled(tube.red), _INNER, runs)
    describe_look(tube, planes[RUNS])


def describe_look(tube: Tube, planes: Floats) -> None:
    slowness = math.log2(min(max(tube.step * ANALYSIS_HZ, 1), 4))
    settings = np.array([*tube.cast, slowness], float32)
    blue, red = _doubled(tube.blue)[0], _doubled(tube.red[-1])[0]
    _describe_look(tube.luma[-1].ravel(), blue, red, settings, planes.reshape(PLANES, _AREA))


def _doubled(chroma: Picture) -> Picture:
    """A row for each frame, at the resolution of luma."""
    tall = cv2.resize(chroma.reshape(-1, SIDE // 2), None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR_EXACT)
    return np.asarray(tall, np.uint8).reshape(-1, _AREA)
