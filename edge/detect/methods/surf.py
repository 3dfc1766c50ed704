"""Dense upright SURF descriptors, each with the LAB histogram of its own patch."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Floats, Picture
from edge.jit import kernel

PATCH = 9  # px: the grid's step, and the size of SURF's smallest kernel
SCALE = 1.2  # SURF's s for that kernel
SAMPLES = 20  # along each side of a descriptor's window, s apart: 4 cells of 5
HAAR_HALF = 2  # px, half a wavelet's side
SURF_LENGTH = 64
LOCAL_BINS = 8
DESCRIPTOR_LENGTH = SURF_LENGTH + 3 * LOCAL_BINS

_STEPS = np.arange(SAMPLES) - (SAMPLES - 1) / 2
_OFFSETS = np.floor(_STEPS * SCALE + 0.5).astype(np.int64)
_WEIGHTS = np.exp(-(_STEPS[:, None] ** 2 + _STEPS**2) / (2 * 3.3**2)).astype(np.float32)
_MARGIN = int(np.abs(_OFFSETS).max()) + HAAR_HALF


def describe(bgr: Picture) -> Floats:
    """One row of 88 numbers for each whole patch of the picture, row by row."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    padded = cv2.copyMakeBorder(grey, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
    rows, columns = bgr.shape[0] // PATCH, bgr.shape[1] // PATCH
    descriptors = np.zeros((rows, columns, DESCRIPTOR_LENGTH), np.float32)
    _add_surf(np.asarray(cv2.integral(padded), np.int32), descriptors)
    _add_colours(lab(bgr), descriptors)
    return descriptors.reshape(-1, DESCRIPTOR_LENGTH)


def lab(bgr: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2LAB), np.uint8)


@kernel
def _add_surf(integral: NDArray[np.int32], descriptors: Floats) -> None:
    """For each of 4×4 cells, the sums of dx, dy, |dx| and |dy|; then all 64 scaled to length 1."""
    for row, column in np.ndindex(descriptors.shape[:2]):
        sums = descriptors[row, column, :SURF_LENGTH]
        for i in range(SAMPLES):
            y = _MARGIN + row * PATCH + PATCH // 2 + _OFFSETS[i]
            top, middle, bottom = integral[y - HAAR_HALF], integral[y], integral[y + HAAR_HALF]
            for j in range(SAMPLES):
                x = _MARGIN + column * PATCH + PATCH // 2 + _OFFSETS[j]
                left, right = x - HAAR_HALF, x + HAAR_HALF
                dx = bottom[right] + bottom[left] - top[right] - top[left] - 2 * (bottom[x] - top[x])
                dy = (
                    bottom[right] - bottom[left] + top[right] - top[left] - 2 * (middle[right] - middle[left])
                )
                cell = 4 * (i // 5 * 4 + j // 5)
                sums[cell] += _WEIGHTS[i, j] * dx
                sums[cell + 1] += _WEIGHTS[i, j] * dy
                sums[cell + 2] += _WEIGHTS[i, j] * abs(dx)
                sums[cell + 3] += _WEIGHTS[i, j] * abs(dy)
        sums /= max(np.sqrt(np.dot(sums, sums)), 1e-6)


@kernel
def _add_colours(picture: Picture, descriptors: Floats) -> None:
    for y in range(descriptors.shape[0] * PATCH):
        for x in range(descriptors.shape[1] * PATCH):
            for channel in range(3):
                place = SURF_LENGTH + channel * LOCAL_BINS + picture[y, x, channel] * LOCAL_BINS // 256
                descriptors[y // PATCH, x // PATCH, place] += 1 / PATCH**2
