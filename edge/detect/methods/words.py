"""`words`: a bag of colour and texture words, then a test that the blob keeps changing shape."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.methods.classifiers import Svm, score, unpack
from edge.detect.methods.codebook import SIDE, Codebook
from edge.detect.methods.memory import Ring, RunningMedian
from edge.detect.methods.pictures import Blob, crop, find_blobs, grey, window_of, with_margin, working_picture
from edge.detect.stages import Proposal
from edge.detect.store import load_arrays
from edge.frame import Floats, Frame, Picture
from edge.jit import kernel
from edge.region import Box

THRESHOLD = 1.6  # log-odds
HISTORY = 25
BACKGROUND_BANDS = 4  # of equal width, from black to white; each has its brightness threshold
MOVING_VIEW = 0.5  # when this share of the picture moves, there is no background to subtract
WRONG_SHAPE = -2.0  # the most that a blob's log-odds can be once it fails the stability test


def background_band(bgr: Picture) -> int:
    return int(grey(bgr[::4, ::4]).mean()) * BACKGROUND_BANDS // 256


class WordsScene:
    """Proposes bright pixels that differ from the background, and remembers which were bright."""

    def __init__(self, thresholds: Picture) -> None:
        self._thresholds = thresholds
        self._background = RunningMedian()
        self._ring = Ring(HISTORY)
        self._bright: Picture = np.zeros((HISTORY, 0, 0), np.uint8)

    def see(self, frame: Frame, picture: Picture) -> Picture:
        """Take in a frame and its working picture, and give the candidate pixels."""
        if not self._bright.size:
            self._bright = np.zeros((HISTORY, *picture.shape[:2]), np.uint8)
        moving = self._background.moving(picture, frame.t)
        threshold = self._thresholds[background_band(self._background.background)]
        bright: Picture = (grey(picture) > threshold).view(np.uint8)
        self._bright[self._ring.advance(frame.t)] = bright
        return bright if cv2.countNonZero(moving) > MOVING_VIEW * moving.size else bright & moving

    def instability(self, blob: Blob) -> Floats:
        rows, columns = window_of(with_margin(blob.box), self._bright.shape[1:])
        return instability(self._bright[self._ring.recent(), rows, columns])


def appearance(frame: Frame, box: Box) -> Picture:
    return crop(frame, with_margin(box), SIDE)


def instability(masks: Picture) -> Floats:
    """σ/μ over time of a shape's perimeter, of its area, and of its pixels in the four quadrants."""
    counts = _count_shapes(np.ascontiguousarray(masks))
    perimeter, quadrants = counts[:, 0], counts[:, 1:]
    area = quadrants.sum(axis=1)
    spreads = np.array([perimeter.std(), area.std(), quadrants.std(axis=0).sum()])
    return np.asarray(spreads / np.maximum([perimeter.mean(), area.mean(), area.mean()], 1), np.float32)


def wavers(instability: Floats, limits: Floats) -> bool:
    """A lamp keeps its shape, and a passing light comes and goes altogether. Flame lies between."""
    steady, erratic = limits
    return bool(instability.max() >= steady and instability.min() <= erratic)


class Words:
    def __init__(self, models: Path) -> None:
        arrays = load_arrays(models / "words.npz")
        self._thresholds = arrays["thresholds"]
        self._limits = arrays["alone_limits"]
        self._codebook = Codebook(arrays["words"], float(arrays["bandwidth"]))
        self._svm = unpack(Svm, arrays)
        self._scene = WordsScene(self._thresholds)

    def find(self, frame: Frame) -> list[Proposal]:
        proposals = []
        for blob in find_blobs(self._scene.see(frame, working_picture(frame))):
            log_odds = self._svm.log_odds(self._codebook.encode(appearance(frame, blob.box)))
            if log_odds > WRONG_SHAPE and not wavers(self._scene.instability(blob), self._limits):
                log_odds = WRONG_SHAPE
            proposals.append(Proposal(blob.box, score(log_odds, THRESHOLD)))
        return proposals


@kernel
def _count_shapes(masks: Picture) -> NDArray[np.int64]:
    """For each mask: the pixel edges along its outline, then its pixels in each quadrant."""
    frames, rows, columns = masks.shape
    counts = np.zeros((frames, 5), np.int64)
    for n, y in np.ndindex(frames, rows):
        row, above = masks[n, y], masks[n, max(y - 1, 0)]
        edges = 0
        for x in range(columns):
            edges += row[x] != above[x]
        for x in range(columns - 1):
            edges += row[x] != row[x + 1]
        half = 1 if y < rows // 2 else 3
        counts[n, 0] += edges
        counts[n, half] += row[: columns // 2].sum()
        counts[n, half + 1] += row[columns // 2 :].sum()
    return counts
