"""`dynamics`: colour, outline, texture and flicker. After Dimitropoulos, Tsalakanidou and Grammalidis."""

from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.methods.classifiers import Svm, score, unpack
from edge.detect.methods.memory import Ring, RunningMedian
from edge.detect.methods.pictures import Blob, find_blobs, working_picture
from edge.detect.stages import Proposal
from edge.detect.store import load_arrays
from edge.frame import Floats, Frame, Picture
from edge.jit import kernel

Energies: TypeAlias = NDArray[np.uint16]

THRESHOLD = 0.8  # log-odds
HISTORY = 50
MIN_FLICKER_FRAMES = 10  # just after a start, one rise must not count as fast flicker
COLOUR_STEP = 8  # levels in a cell of the colour table
_CHAIN_CODES = np.array([[3, 2, 1], [4, 0, 0], [5, 6, 7]])  # by [dy + 1, dx + 1]


class DynamicsScene:
    """Proposes moving pixels of flame colour, and remembers them and the picture's texture.

    `density` is the kernel density of flame colours by blue, green and red, in units of its threshold.
    """

    def __init__(self, density: Floats) -> None:
        self._density = density
        self._background = RunningMedian()
        self._ring = Ring(HISTORY)
        self._colour: Floats = np.zeros((0, 0), np.float32)
        self._candidates: Picture = np.zeros((HISTORY, 0, 0), np.uint8)
        self._energies: Energies = np.zeros((HISTORY, 0, 0), np.uint16)

    def see(self, frame: Frame, picture: Picture) -> Picture:
        """Take in a frame and its working picture, and give the candidate pixels."""
        if not self._colour.size:
            self._candidates = np.zeros((HISTORY, *picture.shape[:2]), np.uint8)
            self._energies = np.zeros(self._candidates.shape, np.uint16)
        slot = self._ring.advance(frame.t)
        self._colour = _look_up(picture, self._background.moving(picture, frame.t), self._density)
        self._candidates[slot] = candidates = (self._colour > 1).view(np.uint8)
        self._energies[slot] = wavelet_energy(np.asarray(cv2.extractChannel(picture, 2), np.uint8))
        return candidates

    def features(self, blob: Blob) -> Floats:
        """Colour, irregularity, energy, its variance over time, and flicker: means over the blob's pixels."""
        pixels = max(cv2.countNonZero(blob.mask), 1)
        colour = (self._colour[blob.window] * blob.mask).sum() / pixels
        top, left = (span.start for span in blob.window)
        slots = self._ring.recent()
        energy, variance, rises = _sum_over_time(
            self._energies, self._candidates, slots, blob.mask, top, left
        )
        features = [
            np.log1p(colour),
            irregularity(blob.mask),
            np.log1p(energy / pixels),
            np.log1p(variance / pixels),
            np.sqrt(rises / pixels / max(len(slots) - 1, MIN_FLICKER_FRAMES)),
        ]
        return np.array(features, np.float32)


class Dynamics:
    def __init__(self, models: Path) -> None:
        arrays = load_arrays(models / "dynamics.npz")
        self._density = arrays["density"]
        self._svm = unpack(Svm, arrays)
        self._scene = DynamicsScene(self._density)

    def find(self, frame: Frame) -> list[Proposal]:
        return [
            Proposal(blob.box, score(self._svm.log_odds(self._scene.features(blob)), THRESHOLD))
            for blob in find_blobs(self._scene.see(frame, working_picture(frame)))
        ]


def irregularity(mask: Picture) -> float:
    """The mean turn from one step of the outline to the next, in eighths of a circle: 0 to 4."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    turns = sum(_turns(np.asarray(outline, np.int32).reshape(-1, 2)) for outline in outlines)
    return turns / max(sum(map(len, outlines)), 1)


@kernel
def _turns(points: NDArray[np.int32]) -> int:
    total, previous = 0, 0
    for i in range(-1, len(points)):
        (x, y), (last_x, last_y) = points[i], points[(i - 1) % len(points)]
        code = _CHAIN_CODES[y - last_y + 1, x - last_x + 1]
        if i >= 0:
            total += min(abs(code - previous), 8 - abs(code - previous))
        previous = code
    return total


@kernel
def wavelet_energy(red: Picture) -> Energies:
    """The squares of the low-high, high-low and high-high Haar bands, summed at every pixel."""
    energy = np.zeros(red.shape, np.uint16)
    for y in range(red.shape[0] - 1):
        upper, lower, row = red[y], red[y + 1], energy[y]
        for x in range(len(row) - 1):
            a, b, c, d = (
                np.int32(upper[x]),
                np.int32(upper[x + 1]),
                np.int32(lower[x]),
                np.int32(lower[x + 1]),
            )
            across, down, diagonal = a - b + c - d, a + b - c - d, a - b - c + d
            row[x] = (across * across + down * down + diagonal * diagonal) >> 4
    return energy


@kernel
def _look_up(bgr: Picture, moving: Picture, density: Floats) -> Floats:
    colour = np.zeros(moving.shape, np.float32)
    for y, x in np.ndindex(moving.shape):
        if moving[y, x]:
            blue, green, red = bgr[y, x, 0], bgr[y, x, 1], bgr[y, x, 2]
            colour[y, x] = density[blue // COLOUR_STEP, green // COLOUR_STEP, red // COLOUR_STEP]
    return colour


@kernel
def _sum_over_time(
    energies: Energies, candidates: Picture, slots: NDArray[np.intp], mask: Picture, top: int, left: int
) -> tuple[float, float, float]:
    """Over the mask's pixels: the newest energy, the energy's variance, and their rises to candidate."""
    newest = variance = rises = 0.0
    right = left + mask.shape[1]
    for y in range(mask.shape[0]):
        sums, squares, counts = np.zeros(mask.shape[1]), np.zeros(mask.shape[1]), np.zeros(mask.shape[1])
        for n, slot in enumerate(slots):
            energy = energies[slot, top + y, left:right]
            now, before = (
                candidates[slot, top + y, left:right],
                candidates[slots[max(n - 1, 0)], top + y, left:right],
            )
            for x in range(len(energy)):
                level = np.float64(energy[x])
                sums[x] += level
                squares[x] += level * level
                counts[x] += now[x] > before[x]
        for x in range(mask.shape[1]):
            if mask[y, x]:
                newest += energies[slots[-1], top + y, left + x]
                variance += squares[x] / len(slots) - (sums[x] / len(slots)) ** 2
                rises += counts[x]
    return newest, variance, rises
