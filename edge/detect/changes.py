"""What changed in a window from frame to frame, and how much of that no rigid shift explains.

A shaking camera, a passing car and a carried picture all shift. A flame changes its shape.
"""

import numpy as np
from numpy import float32, int16, int32, uint16, uint64
from numpy.typing import NDArray

from edge.frame import Floats, Picture
from edge.jit import inline, kernel

FRAMES, SIDE = 8, 48
RUNS, PLANES = 3, 7  # overlapping runs of four frames: three changes, their unexplained parts, and a shape

_AREA = SIDE * SIDE
_EDGE = 8  # pixels: the longest shift, and the border that takes no part in finding it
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


@kernel
def _describe(tube: Picture, inner: NDArray[int16]) -> Floats:
    planes = np.empty((FRAMES, _AREA + 2 * _PAD), int16)
    total = 0
    for t in range(FRAMES):
        planes[t, :_PAD] = planes[t, -_PAD:] = 0
        plane, source, light = planes[t], tube[t], int32(0)
        for i in range(_AREA):
            plane[uint64(_PAD + i)] = source[i]
            light = int32(light + source[i])
        total += int(light)
    mean = float32(total / (FRAMES * _AREA))
    runs = np.empty((RUNS, PLANES, _AREA), float32)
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
        shape, source = runs[run, 6], tube[2 * run + 2]
        for i in range(_AREA):
            shape[i] = (float32(source[i]) - mean) / float32(48)
            if run:  # it starts with the change that ended the run before
                runs[run - 1, 2, i], runs[run - 1, 5, i] = runs[run, 0, i], runs[run, 3, i]
    return runs


def describe_changes(tube: Picture) -> Floats:
    """From [frame, row, column] to the motion network's [run, plane, row, column]."""
    return _describe(tube.reshape(FRAMES, _AREA), _INNER).reshape(RUNS, PLANES, SIDE, SIDE)
