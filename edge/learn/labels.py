"""Which pixels of a fire clip are flame. The corpus gives only a loose box for the whole clip."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from edge.detect.store import SHIPPED, load_arrays, save_arrays
from edge.frame import Frame, Picture
from edge.learn.corpus import Still
from edge.region import Box

COLOURS_FILE = "flame-colours.npz"
WHOLE = Box(0, 0, 1, 1)
HALF_SECOND = 7  # analysed frames
_BINS = 32


def _bins(bgr: Picture) -> NDArray[np.intp]:
    blue, green, red = np.moveaxis(bgr // (256 // _BINS), -1, 0).astype(np.intp)
    return np.asarray((blue * _BINS + green) * _BINS + red)


def fit_flame_colours(stills: Iterable[Still], folder: Path) -> None:
    """Store P(flame | colour), counted on the stills that have a mask."""
    counts = np.zeros((2, _BINS**3))
    for still in stills:
        if still.mask:
            bins, flame = _bins(still.picture()), np.asarray(cv2.imread(still.mask, cv2.IMREAD_GRAYSCALE)) > 0
            for kind, pixels in enumerate((~flame, flame)):
                counts[kind] += np.bincount(bins[pixels], minlength=_BINS**3)
    other, flame = gaussian_filter(counts.reshape(2, _BINS, _BINS, _BINS), (0, 1, 1, 1))
    save_arrays(folder / COLOURS_FILE, table=np.round(255 * flame / (flame + other + 1)).astype(np.uint8))


class FlameLabeller:
    """Flame is what lies in the box, keeps changing, and has flame's colour or is burnt out to white."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._table = load_arrays(folder / COLOURS_FILE)["table"].ravel()

    def colour(self, bgr: Picture) -> Picture:
        """P(flame | colour) for each pixel, 0 to 255."""
        return np.asarray(self._table[_bins(bgr)])

    def mask(self, recent: Sequence[Frame], box: Box | None) -> NDArray[np.bool_]:
        """The flame pixels of the last of `recent`, which should span about half a second."""
        frame = recent[-1]
        inside = pixel_slices(box or WHOLE, frame.width, frame.height)
        lumas = np.stack([earlier.luma[inside] for earlier in recent])
        bgr = frame.bgr()[inside]
        # Lit walls and smoke share flame's hue, but are dimmer than the flame that lights them.
        glow = bgr[..., 1:].sum(axis=2, dtype=np.int16)
        colour = self.colour(bgr)
        swing = cv2.blur(np.ptp(lumas, axis=0), (3, 3))
        reach = np.ones((max(5, frame.height // 40),) * 2, np.uint8)
        changing = cv2.dilate(swing, reach) > 16
        red, warmth = bgr[..., 2], cv2.subtract(bgr[..., 2], bgr[..., 0])
        burnt_out = (red > 240) & (bgr[..., 1] > 225)
        colourless = np.percentile(warmth[::4, ::4], 99) < 10  # then only burning out tells flame
        white = burnt_out & ((cv2.dilate(warmth, reach) > 35) | colourless)
        pale = (red > 170) & (warmth > 25) & (swing > 24) & (lumas[-1] > lumas.mean(axis=0) + 5)
        candidate = ((colour > 110) | white | pale) & changing
        mask = np.zeros((frame.height, frame.width), bool)
        if candidate.any():
            flame = candidate & (glow > 0.62 * np.percentile(glow[candidate], 97))
            # A burnt-out core cannot change, so it goes with its rim.
            cores = cv2.connectedComponents(burnt_out.astype(np.uint8))[1].astype(np.intp)
            rimmed = np.bincount(cores.ravel(), flame.ravel()) > 0.25 * np.bincount(cores.ravel())
            mask[inside] = flame | (burnt_out & rimmed[cores])
        return mask


def envelope(masks: Sequence[NDArray[np.bool_]]) -> Picture:
    """All that any of the masks covers and a little more, 0 to 255, with a soft edge."""
    reach = max(masks[0].shape) // 40 + 2
    covered = cv2.dilate(np.any(masks, axis=0) * np.uint8(255), np.ones((reach, reach), np.uint8))
    return np.asarray(cv2.blur(covered, (reach, reach)), np.uint8)


def pixel_slices(box: Box, width: int, height: int) -> tuple[slice, slice]:
    return slice(round(box.y0 * height), round(box.y1 * height)), slice(
        round(box.x0 * width), round(box.x1 * width)
    )
