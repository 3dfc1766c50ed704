"""A picture's cast, and its colour once the cast is taken away. Captions are too small to sway either."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import int16, uint8, uint16, uint64
from numpy.typing import NDArray

from edge.frame import Frame, Picture
from edge.jit import kernel, read_only

_SAMPLES = 24  # along the shorter side
_MID_TONES = (36, 215)  # darker has too little chroma to measure, and brighter is clipped towards white
_STEEPEST = 64  # in 128ths
_COLOURLESS_SHARE = 0.97  # captions take less than the rest
_COLOURLESS_LEVELS = 2  # a colour camera shows more even on bare concrete
_LEFT_OF_A_CAST = 10  # levels, for a cast of 1: none is quite even


class Cast(NamedTuple):
    """The chroma that most of the picture has, for each level of luma: 0 if it is neutral."""

    u: float = 0.0
    v: float = 0.0

    @classmethod
    def of(cls, frame: Frame) -> "Cast":
        luma, u, v = map(read_only, frame.planes)
        columns, step = (frame.width + 1) // 2, _step(frame, _SAMPLES)
        return cls(*(_median_slope(luma, chroma, columns, step) / 128 for chroma in (u, v)))

    def removed(self, frame: Frame) -> Frame:
        luma, u, v = frame.planes
        return replace(frame, planes=(luma, neutralised(luma, u, self.u), neutralised(luma, v, self.v)))


NEUTRAL = Cast()


def neutralised(luma: Picture, chroma: Picture, cast: float) -> Picture:
    """Chroma moves towards neutral and never past it, so what is burnt out to white stays white."""
    if not cast:
        return chroma
    return _neutralise(read_only(luma, uint16), read_only(chroma), int16(round(128 * cast)))


def colourless(frame: Frame) -> bool:
    """Whether the picture is grey but for its cast and its captions."""
    cast = Cast.of(frame)
    step = _step(frame, 4 * _SAMPLES)
    u, v = (plane[::step, ::step] for plane in cast.removed(frame).chroma)
    limit = _COLOURLESS_LEVELS + _LEFT_OF_A_CAST * np.hypot(*cast)
    return bool(np.mean(np.hypot(u - 128.0, v - 128.0) <= limit) >= _COLOURLESS_SHARE)


def _step(frame: Frame, samples: int) -> int:
    return max(min(frame.width, frame.height) // (2 * samples), 1)


@kernel
def _median_slope(luma: Picture, chroma: Picture, columns: int, step: int) -> int:
    """Brighter samples weigh more, since rounding spoils them less."""
    weights = np.zeros(2 * _STEEPEST + 1, np.int64)
    for row in range(0, len(chroma), step):
        for column in range(0, columns, step):
            light = int(luma[2 * row, 2 * column])
            if _MID_TONES[0] <= light <= _MID_TONES[1]:
                slope = round(128 * (int(chroma[row, column]) - 128.0) / (light - 16.0))
                weights[min(max(slope, -_STEEPEST), _STEEPEST) + _STEEPEST] += light
    totals = np.cumsum(weights)
    return int(np.argmax(2 * totals >= totals[-1])) - _STEEPEST if totals[-1] else 0


@kernel
def _neutralise(pairs: NDArray[uint16], chroma: Picture, slope: int16) -> Picture:
    out = np.full(chroma.shape, 128, uint8)
    for row in range(len(chroma)):
        lumas, own, balanced = pairs[2 * row], chroma[row], out[row]
        for x in range(min(len(lumas), len(own))):
            light = max(int16(int16(lumas[uint64(x)] & 255) - 16), int16(0))
            cast, level = int16(int16(int16(light * slope) + 64) >> 7), int16(own[uint64(x)])
            shared = min(max(int16(level - 128), min(cast, int16(0))), max(cast, int16(0)))
            balanced[uint64(x)] = uint8(level - shared)
    return out
