"""The square of the picture that a network is shown."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from edge.detect.colour import Cast
from edge.detect.stages import Proposal
from edge.frame import Frame, Picture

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


@lru_cache(maxsize=4)
def _grid(window: Window, side: int) -> tuple[MatLike, MatLike]:
    """In fixed point. warpAffine rounds differently on ARM, which is enough to change a verdict."""
    offsets = ((np.arange(side) + 0.5) / side - 0.5) * window.side - 0.5
    places = np.empty((side, side, 2), np.float32)
    places[..., 0], places[..., 1] = window.x + offsets, window.y + offsets[:, None]
    return cv2.convertMaps(places, np.empty(0, np.float32), cv2.CV_16SC2)


def cut(plane: Picture, window: Window, side: int) -> Picture:
    # A large window is sampled twice as finely and averaged, which tames noise and aliasing at a fixed cost.
    fine = 2 * side if window.side > 1.5 * side else side
    square = cv2.remap(plane, *_grid(window, fine), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(
        square if fine == side else cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA), np.uint8
    )


def cut_colour(frame: Frame, window: Window, side: int) -> Picture:
    """RGB."""
    chroma = (cut(plane, window.halved, side) for plane in frame.chroma)
    yuv = cv2.merge([cut(frame.luma, window, side), *chroma])
    return np.asarray(cv2.transform(yuv, frame.colours.matrix()), np.uint8)


class Tube(NamedTuple):
    """A window over the last frames, without the scene's cast. Chroma is at half the resolution."""

    luma: Picture  # [frame, row, column]
    red: Picture  # V, likewise
    blue: Picture  # U, of the last frame only
    cast: Cast
    step: float  # seconds between frames


def cut_tube(frames: Sequence[Frame], cast: Cast, window: Window, side: int) -> Tube:
    return Tube(
        np.array([cut(frame.luma, window, side) for frame in frames]),
        np.array([cut(frame.chroma[1], window.halved, side // 2) for frame in frames]),
        cut(frames[-1].chroma[0], window.halved, side // 2),
        cast,
        (frames[-1].t - frames[0].t) / max(len(frames) - 1, 1),
    )
