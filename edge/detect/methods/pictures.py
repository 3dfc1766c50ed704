"""The small pictures that the methods work on, and the blobs in them."""

import math
from functools import cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from edge.frame import Colours, Floats, Frame, Picture
from edge.region import Box

Window: TypeAlias = tuple[slice, slice]  # rows, columns

WORKING_SIDE = 320  # px along the longer side, as in the papers
MAX_BLOBS = 5  # the largest: this bounds the cost of a frame
MIN_BLOB_PIXELS = 12
_GAP = np.ones((5, 5), np.uint8)  # pieces this close together are one blob


class Blob(NamedTuple):
    window: Window
    box: Box
    mask: Picture  # 1 on the blob's pixels, the size of the window


def working_picture(frame: Frame) -> Picture:
    shrink = min(1.0, WORKING_SIDE / max(frame.width, frame.height))
    return frame.bgr((max(1, round(frame.width * shrink)), max(1, round(frame.height * shrink))))


def grey(bgr: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), np.uint8)


def window_of(box: Box, shape: tuple[int, ...]) -> Window:
    """The pixels that a box touches: inside the picture, and at least one."""

    def span(start: float, end: float, length: int) -> slice:
        first = min(max(math.floor(start * length + 1e-6), 0), length - 1)
        return slice(first, min(max(math.ceil(end * length - 1e-6), first + 1), length))

    return span(box.y0, box.y1, shape[0]), span(box.x0, box.x1, shape[1])


def box_of(window: Window, shape: tuple[int, ...]) -> Box:
    rows, columns = window
    return Box(columns.start / shape[1], rows.start / shape[0], columns.stop / shape[1], rows.stop / shape[0])


def with_margin(box: Box) -> Box:
    """A flame's edges move, and say the most about it."""
    return box.padded(box.width / 6, box.height / 6)


def crop(frame: Frame, box: Box, side: int) -> Picture:
    """The box as a BGR square, converted from the frame's own pixels at the same cost for any size."""
    planes = [
        cv2.resize(plane[window_of(box, plane.shape)], (side, side)) for plane in (frame.luma, *frame.chroma)
    ]
    return np.asarray(cv2.transform(cv2.merge(planes), _to_bgr(frame.colours)), np.uint8)


@cache
def _to_bgr(colours: Colours) -> Floats:
    return np.ascontiguousarray(colours.matrix()[::-1])


def find_blobs(mask: Picture) -> list[Blob]:
    """The largest blobs of a mask of 0 and 1."""
    if cv2.countNonZero(mask) < MIN_BLOB_PIXELS:
        return []
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _GAP)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    blobs = []
    for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:MAX_BLOBS]:
        x, y, width, height, _ = stats[label].tolist()
        window = slice(y, y + height), slice(x, x + width)
        own = mask[window] & (labels[window] == label)
        if np.count_nonzero(own) >= MIN_BLOB_PIXELS:
            blobs.append(Blob(window, box_of(window, mask.shape), own))
    return blobs
