"""The pass over pixels: two YUV frames in, sums for each 8×8 patch out.

The loop is shaped for the vectoriser. It walks along chroma columns and reads luma as pairs of bytes, so no
lane is shuffled. Every value is cast back to 16 bits, since numba would widen it to 64. Results go to one
scratch array at constant offsets, which keeps the compiler's overlap checks few enough to be accepted.
"""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy import int16, int32, uint16, uint64
from numpy.typing import NDArray

from edge.frame import Colours, Frame
from edge.jit import inline, kernel, read_only

Sums: TypeAlias = NDArray[np.int32]
_Planes: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
_Gains: TypeAlias = tuple[int16, int16, int16, int16, int16, int16]

PATCH = 8
RED_THRESHOLD = 135
SATURATION_THRESHOLD = 60

# Channels of the sums. COLOUR, SQUARE and MOTION each start a run of three: red, green, blue.
COUNT, COLOUR, SQUARE, MOTION, CHANNELS = 0, 4, 7, 10, 13
SQUARE_SHIFT = 3  # squares lose three bits, so that eight of them fit 16

_SPAN = 1024  # chroma columns in one run of the loop
_LANES = 32
_WORDS = 10  # of each block: the packed counts, then one for each other channel
_SATURATION_GAIN = round(255 * RED_THRESHOLD / SATURATION_THRESHOLD)
_SPREAD_LIMIT = 0xFFFF // _SATURATION_GAIN  # any wider spread passes the saturation rule anyway


def sum_patches(now: Frame, before: Frame, sums: Sums) -> None:
    """Fill `sums[channel, row, column]`."""
    _sum_patches(_paired(now), _paired(before), fixed_point(now.colours), sums)


def sum_cells(frame: Frame, cells: Sums) -> None:
    """Fill `cells` with the luma of each 4×4 quarter of a patch."""
    _sum_cells(read_only(frame.planes[0], uint16), cells)


@cache
def fixed_point(colours: Colours) -> _Gains:
    """Luma gain in 128ths, black level, then V→R, U→G, V→G and U→B in 64ths."""
    red, green, blue = colours.matrix().tolist()
    gain, black = round(red[0] * 128), 0 if colours.full_range else 18
    v_red, u_green, v_green, u_blue = (int16(round(64 * k)) for k in (red[2], green[1], green[2], blue[1]))
    return int16(gain), int16(black), v_red, u_green, v_green, u_blue


def _paired(frame: Frame) -> _Planes:
    y, u, v = frame.planes
    return read_only(y, uint16), read_only(u), read_only(v)


@inline
def _tint(planes: _Planes, row: int, x: uint64, gains: _Gains) -> tuple[int16, int16, int16]:
    """What one chroma sample adds to scaled luma to give red, green and blue."""
    _, black, v_red, u_green, v_green, u_blue = gains
    u, v = planes[1][uint64(row), x], planes[2][uint64(row), x]
    return (
        _scaled(uint16(v * v_red), v_red, black),
        _scaled(uint16(uint16(u * u_green) + uint16(v * v_green)), int16(u_green + v_green), black),
        _scaled(uint16(u * u_blue), u_blue, black),
    )


@inline
def _scaled(product: uint16, gain: int16, black: int16) -> int16:
    """(product − 128 × gain) / 64, rounded, less black. Only an unsigned shift stays in 16 bits."""
    return int16(uint16(uint16(product + uint16(0x8020 - 128 * gain)) >> 6) - uint16(512 + black))


@inline
def _level(luma: uint16, gain: int16, tint: int16) -> int16:
    return min(max(int16((uint16(luma * gain) >> 7) + tint), int16(0)), int16(255))


@inline
def _pixel(y: uint16, tint: Any, old_y: uint16, old_tint: Any, gain: int16) -> Any:
    """One pixel's share of each channel. The four rule counts ride in one word, a nibble each."""
    r, g, b = _level(y, gain, tint[0]), _level(y, gain, tint[1]), _level(y, gain, tint[2])
    high, low = max(r, g, b), min(r, g, b)
    spread = int16(high - low)
    saturated = uint16(min(spread, int16(_SPREAD_LIMIT)) * _SATURATION_GAIN) >= uint16((255 - r) * high)
    warm_hue = int16(6 * (r - low)) >= int16(5 * spread)  # the same as a hue from 290° round to 70°
    return (
        uint16((r > RED_THRESHOLD) + 16 * ((r > g) & (g > b)) + 256 * saturated + 4096 * warm_hue),
        uint16(r),
        uint16(g),
        uint16(b),
        uint16(uint16(r * r) >> SQUARE_SHIFT),
        uint16(uint16(g * g) >> SQUARE_SHIFT),
        uint16(uint16(b * b) >> SQUARE_SHIFT),
        _distance(r, _level(old_y, gain, old_tint[0])),
        _distance(g, _level(old_y, gain, old_tint[1])),
        _distance(b, _level(old_y, gain, old_tint[2])),
    )


@inline
def _distance(a: int16, b: int16) -> uint16:
    return uint16(max(a, b) - min(a, b))


@inline
def _add(a: Any, b: Any) -> Any:
    return (
        uint16(a[0] + b[0]), uint16(a[1] + b[1]), uint16(a[2] + b[2]), uint16(a[3] + b[3]),
        uint16(a[4] + b[4]), uint16(a[5] + b[5]), uint16(a[6] + b[6]), uint16(a[7] + b[7]),
        uint16(a[8] + b[8]), uint16(a[9] + b[9]),
    )  # fmt: skip


@inline
def _pair(y: uint16, tint: Any, old_y: uint16, old_tint: Any, gain: int16) -> Any:
    left = _pixel(uint16(y & 255), tint, uint16(old_y & 255), old_tint, gain)
    return _add(left, _pixel(uint16(y >> 8), tint, uint16(old_y >> 8), old_tint, gain))


@inline
def _block(now: _Planes, before: _Planes, row: int, x: uint64, gains: _Gains) -> Any:
    """The 2×2 pixels that share one chroma sample."""
    tint, old_tint = _tint(now, row, x, gains), _tint(before, row, x, gains)
    top, bottom = uint64(2 * row), uint64(2 * row + 1)
    return _add(
        _pair(now[0][top, x], tint, before[0][top, x], old_tint, gains[0]),
        _pair(now[0][bottom, x], tint, before[0][bottom, x], old_tint, gains[0]),
    )


@kernel
def _sum_strip(
    now: _Planes,
    before: _Planes,
    gains: _Gains,
    row: int,
    first: int,
    count: int,
    out: NDArray[uint16],
    at: int,
) -> None:
    """Sum blocks two pixels wide and four tall, from chroma `row` and column `first`."""
    for i in range(count):
        x = uint64(first + i)
        total = _add(_block(now, before, row, x, gains), _block(now, before, row + 1, x, gains))
        for word in range(_WORDS):
            out[uint64(at + word * _SPAN + i)] = total[word]


@inline
def _fold_strips(quads: NDArray[uint64], count: int, sums: Sums, row: uint64, at: int) -> None:
    """Add both strips' blocks, four to a word, into patches. Slices would cost more than the sums do."""
    bottom = _WORDS * _SPAN // 4
    for rule in range(4):
        shift, nibbles = uint64(4 * rule), uint64(0x000F000F000F000F)
        for i in range(count):
            lanes = ((quads[uint64(i)] >> shift) & nibbles) + ((quads[uint64(bottom + i)] >> shift) & nibbles)
            lanes += lanes >> uint64(32)
            sums[uint64(COUNT + rule), row, uint64(at + i)] = (lanes + (lanes >> uint64(16))) & uint64(0xFF)
    for word in range(1, _WORDS):
        even, odd, first = uint64(0x0000FFFF0000FFFF), uint64(16), word * _SPAN // 4
        for i in range(count):
            a, b = quads[uint64(first + i)], quads[uint64(first + bottom + i)]
            lanes = (a & even) + ((a >> odd) & even) + (b & even) + ((b >> odd) & even)
            sums[uint64(COLOUR - 1 + word), row, uint64(at + i)] = int32(lanes + (lanes >> uint64(32)))


@kernel
def _sum_patches(now: _Planes, before: _Planes, gains: _Gains, sums: Sums) -> None:
    strips = np.empty(2 * _WORDS * _SPAN, uint16)
    quads = strips.view(uint64)
    width = 4 * sums.shape[2]
    for row in range(sums.shape[1]):
        for first in range(0, width, _SPAN):
            count = min(_SPAN, width - first)
            # Whole vectors only: a last run steps back over finished columns instead of going scalar.
            whole = count // _LANES * _LANES or count
            for half in range(2):
                chroma_row, out = 4 * row + 2 * half, half * _WORDS * _SPAN
                _sum_strip(now, before, gains, chroma_row, first, whole, strips, out)
                if whole < count:
                    back = count - _LANES
                    _sum_strip(now, before, gains, chroma_row, first + back, _LANES, strips, out + back)
            _fold_strips(quads, count // 4, sums, uint64(row), first // 4)


@kernel
def _sum_cells(luma: NDArray[uint16], cells: Sums) -> None:
    strip = np.empty(2 * cells.shape[1], uint16)
    pairs = strip.view(np.uint32)
    for row in range(len(cells)):
        for i in range(len(strip)):
            total = uint16(0)
            for line in range(4):
                both = luma[uint64(4 * row + line), uint64(i)]
                total = uint16(total + uint16(both & 255) + uint16(both >> 8))
            strip[i] = total
        for i in range(len(pairs)):
            cells[uint64(row), uint64(i)] = (pairs[i] & 0xFFFF) + (pairs[i] >> 16)
