"""The square of the picture that a network is shown."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy import uint8, uint16, uint32, uint64
from numpy.typing import NDArray

from edge.detect.colour import Cast, neutralised
from edge.detect.stages import Proposal
from edge.frame import Frame, Picture
from edge.jit import inline, kernel, read_only

CONTEXT = 1.6  # a flame is known partly by what surrounds it
SMALLEST_WINDOW = 32  # pixels


class Window(NamedTuple):
    """A square by its centre and side, in pixels. Past the picture, its edge is repeated."""

    x: float
    y: float
    side: float

    @property
    def halved(self) -> "Window":
        """The same square on a chroma plane."""
        return Window(self.x / 2, self.y / 2, self.side / 2)

    @classmethod
    def on(cls, proposal: Proposal, frame: Frame) -> "Window":
        """The whole proposal if it is compact. Of a long or very large one, the part around its peak."""
        box = proposal.box
        width, height = box.width * frame.width, box.height * frame.height
        span = min(max(width, height), 2.5 * min(width, height), 0.55 * min(frame.width, frame.height))
        peak_x, peak_y = proposal.peak or box.centre
        slack_x, slack_y = max(width - span, 0) / 2, max(height - span, 0) / 2
        x, y = box.centre[0] * frame.width, box.centre[1] * frame.height
        return cls(
            min(max(peak_x * frame.width, x - slack_x), x + slack_x),
            min(max(peak_y * frame.height, y - slack_y), y + slack_y),
            max(CONTEXT * span, SMALLEST_WINDOW),
        )


def cut(plane: Picture, window: Window, side: int) -> Picture:
    square: Picture = _cut_all([plane], plane.shape[1], window, side)[0]
    return square


def _cut_all(planes: Sequence[Picture], width: int, window: Window, side: int) -> Picture:
    x, y, span = map(float, window)
    return _resample(tuple(map(read_only, planes)), width, x, y, span, side)


@inline
def _taps(centre: float, span: float, side: int, length: int) -> tuple[NDArray[uint32], NDArray[uint16]]:
    """The four pixels that make each one along an axis, and their weights, which add up to 64.

    A large window is sampled twice as finely and averaged, which tames noise and aliasing at a fixed cost.
    """
    places, weights = np.empty((side, 4), uint32), np.empty((side, 4), uint16)
    apart = 0.25 * (span > 1.5 * side)
    for i in range(side):
        for tap, offset in ((0, 0.5 - apart), (2, 0.5 + apart)):
            whole, part = divmod(round(32 * (centre + ((i + offset) / side - 0.5) * span - 0.5)), 32)
            for beyond, weight in ((0, 32 - part), (1, part)):
                places[i, tap + beyond] = min(max(whole + beyond, 0), length - 1)
                weights[i, tap + beyond] = weight
    return places, weights


@kernel
def _resample(planes: tuple[Picture, ...], width: int, x: float, y: float, span: float, side: int) -> Picture:
    """In whole numbers. warpAffine rounds differently on ARM, which is enough to change a verdict."""
    rows, down = _taps(y, span, side, len(planes[0]))
    columns, across = _taps(x, span, side, width)
    left = columns[0, 0]
    columns -= left
    squares, line = np.empty((len(planes), side, side), uint8), np.empty(columns[-1, -1] + 1, uint16)
    for index in range(len(planes)):
        plane = planes[index]
        for row in range(side):
            a, b, c, d = rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
            wa, wb, wc, wd = down[row, 0], down[row, 1], down[row, 2], down[row, 3]
            for i in range(len(line)):
                at = uint64(left + i)
                upper = uint16(uint16(plane[a, at] * wa) + uint16(plane[b, at] * wb))
                line[i] = upper + uint16(uint16(plane[c, at] * wc) + uint16(plane[d, at] * wd))
            for i in range(side):
                total = uint64(2048)
                for tap in range(4):
                    total += line[columns[i, tap]] * across[i, tap]
                squares[index, row, i] = total >> uint64(12)
    return squares


def cut_colour(frame: Frame, window: Window, side: int) -> Picture:
    """RGB."""
    luma, *chroma = frame.planes
    squares = (
        _cut_all([luma], frame.width, window, side),
        *(_cut_all([plane], (frame.width + 1) // 2, window.halved, side) for plane in chroma),
    )
    yuv = cv2.merge([square[0] for square in squares])
    return np.asarray(cv2.transform(yuv, frame.colours.matrix()), np.uint8)


class Tube(NamedTuple):
    """A window over the last frames, without the scene's cast. Chroma is at half the resolution."""

    luma: Picture  # [frame, row, column]
    red: Picture  # V, likewise
    blue: Picture  # U, of the last frame only
    cast: Cast
    step: float  # seconds between frames

    def mirrored(self) -> "Tube":
        luma, red, blue = (planes[..., ::-1].copy() for planes in (self.luma, self.red, self.blue))
        return self._replace(luma=luma, red=red, blue=blue)


def cut_tube(frames: Sequence[Frame], cast: Cast, window: Window, side: int) -> Tube:
    width, half = frames[0].width, side // 2
    luma = _cut_all([frame.planes[0] for frame in frames], width, window, side)
    red = _cut_all([frame.planes[2] for frame in frames], (width + 1) // 2, window.halved, half)
    blue = _cut_all([frames[-1].planes[1]], (width + 1) // 2, window.halved, half)[0]
    return Tube(
        luma,
        neutralised(luma.reshape(-1, side), red.reshape(-1, half), cast.v).reshape(red.shape),
        neutralised(luma[-1], blue, cast.u),
        cast,
        (frames[-1].t - frames[0].t) / max(len(frames) - 1, 1),
    )
