"""The square of the picture that a network is shown."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge.detect.stages import Sighting
from edge.frame import Frame, Picture

CONTEXT = 1.6  # a flame is known partly by what surrounds it
SMALLEST_WINDOW = 40  # pixels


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
    def on(cls, sighting: Sighting, frame: Frame) -> "Window":
        """The whole sighting if it is compact. Of a long or very large one, the part around its peak."""
        box = sighting.box
        width, height = box.width * frame.width, box.height * frame.height
        span = min(max(width, height), 2.5 * min(width, height), 0.55 * min(frame.width, frame.height))
        peak_x, peak_y = sighting.peak or box.centre
        slack_x, slack_y = max(width - span, 0) / 2, max(height - span, 0) / 2
        x, y = box.centre[0] * frame.width, box.centre[1] * frame.height
        return cls(
            min(max(peak_x * frame.width, x - slack_x), x + slack_x),
            min(max(peak_y * frame.height, y - slack_y), y + slack_y),
            max(CONTEXT * span, SMALLEST_WINDOW),
        )


def cut(plane: Picture, window: Window, side: int) -> Picture:
    # A large window is sampled twice as finely and averaged, which tames noise and aliasing at a fixed cost.
    fine = 2 * side if window.side > 1.5 * side else side
    step = window.side / fine
    start = (step - window.side - 1) / 2
    matrix = np.array([[step, 0, window.x + start], [0, step, window.y + start]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(plane, matrix, (fine, fine), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(
        square if fine == side else cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA), np.uint8
    )


def cut_colour(frame: Frame, window: Window, side: int) -> Picture:
    """RGB, as the networks take it."""
    chroma = (cut(plane, window.halved, side) for plane in frame.chroma)
    yuv = cv2.merge([cut(frame.luma, window, side), *chroma])
    return np.asarray(cv2.transform(yuv, frame.colours.matrix()), np.uint8)


def cut_glows(frames: Sequence[Frame], window: Window, side: int, redness: float = 1.0) -> Picture:
    """Brightness with redness added, since by day a flame may be no brighter than the ground behind it."""
    gain = 1 / (1 + 0.15 * redness)  # room for the sum
    glows = np.empty((len(frames), side, side), np.uint8)
    for frame, glow in zip(frames, glows, strict=True):
        red = cv2.resize(cut(frame.chroma[1], window.halved, side // 2), (side, side))
        cv2.addWeighted(cut(frame.luma, window, side), gain, red, redness * gain, -128 * redness * gain, glow)
    return glows
