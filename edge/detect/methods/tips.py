"""The tips of flames: upward Harris corners of whatever has flame's colour."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.methods.pictures import box_of, grey
from edge.frame import Floats, Picture
from edge.region import Box

# Lowest and highest H (0 to 180), S and V. The paper's hues, 20 to 40, leave out red and white flame.
WARM = (0, 51, 181), (35, 255, 255)
BURNT_OUT = (0, 0, 246), (180, 255, 255)

HARRIS_K = 0.04
WINDOW = 5  # px
MIN_RESPONSE = 5e-6  # a right angle from black to white gives 0.01
CELL = 8  # px: tips in neighbouring cells make one group
MAX_GROUPS = 8  # the strongest: this bounds the cost of a frame


def colour_gate(bgr: Picture) -> Picture:
    """255 where the colour could be flame's."""
    hsv = cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV)
    warm, burnt_out = (cv2.inRange(hsv, np.array(low), np.array(high)) for low, high in (WARM, BURNT_OUT))
    return np.asarray(cv2.bitwise_or(warm, burnt_out), np.uint8)


def upward_corners(picture: Picture) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The rows, columns and strengths of bright corners that point within 45° of straight up."""
    picture = np.asarray(
        cv2.GaussianBlur(picture, (5, 5), 1), np.uint8
    )  # or each stair of a slope is a corner
    response = np.asarray(cv2.cornerHarris(picture, WINDOW, 3, HARRIS_K), np.float32)
    peaks = (response > MIN_RESPONSE) & (response == cv2.dilate(response, np.ones((3, 3), np.uint8)))
    rows, columns = np.divmod(np.flatnonzero(peaks), picture.shape[1])
    # Brightness rises from a tip into its body, and y runs downward: so an upward tip has 90°.
    dx, dy = (cv2.blur(slope, (WINDOW, WINDOW))[rows, columns] for slope in cv2.spatialGradient(picture))
    angle = np.degrees(np.arctan2(dy, dx))
    upward = (angle > 45) & (angle < 135)
    return rows[upward], columns[upward], response[rows, columns][upward]


def tipped_regions(bgr: Picture) -> list[Box]:
    """For each of the strongest groups of tips, a box round the flame colour at and below it."""
    gate = colour_gate(bgr)
    rows, columns, strengths = upward_corners(grey(bgr) & gate)
    if not len(rows):
        return []
    cells = np.zeros((gate.shape[0] // CELL + 2, gate.shape[1] // CELL + 2), np.uint8)
    cells[rows // CELL, columns // CELL] = 1
    _, labels = cv2.connectedComponents(cv2.dilate(cells, np.ones((2, 2), np.uint8)))
    groups = labels[rows // CELL, columns // CELL]
    totals = np.bincount(groups, strengths)
    boxes = []
    for group in np.argsort(-totals)[: min(MAX_GROUPS, np.count_nonzero(totals))]:
        ys, xs = rows[groups == group], columns[groups == group]
        left, right, top = max(int(xs.min()) - CELL, 0), int(xs.max()) + CELL, max(int(ys.min()) - WINDOW, 0)
        bottom = max(int(ys.max()) + 2 * CELL, top + right - left)
        x, y, width, height = cv2.boundingRect(gate[top:bottom, left:right])
        if width:
            window = slice(top + y, top + y + height), slice(left + x, left + x + width)
            boxes.append(box_of(window, gate.shape))
    return boxes
