"""Features, forest and chain in a row: the search of the whole picture."""

from pathlib import Path

import cv2
import numpy as np

from edge.detect.blobs import find_blobs
from edge.detect.chain import Chain
from edge.detect.features import PatchFeatures
from edge.detect.forest import Forest
from edge.detect.stages import ANALYSIS_HZ, Sighting
from edge.detect.store import load_arrays, shared
from edge.detect.sums import PATCH
from edge.frame import Floats, Frame
from edge.region import Box

FOREST_FILES = {False: "forest.npz", True: "forest-monochrome.npz"}
CHAIN_FILE = "chain.npz"

# Of the chain's output, 0 to 255; chosen on folds 0–2.
BALANCED = 110
LOOSE = 45
MOST_SIGHTINGS = 64  # the strongest, in one frame


def is_monochrome(frame: Frame) -> bool:
    """Grey, or evenly tinted as some night modes are, with no warm colour anywhere."""
    (u_low, u_high), (v_low, v_high) = (cv2.minMaxLoc(plane)[:2] for plane in frame.chroma)
    return v_high < 128 + 10 and v_high - v_low < 24 and u_high - u_low < 24


class PatchForest:
    def __init__(self, forests: dict[bool, Forest], memory: Floats, threshold: int) -> None:
        self._forests, self._memory, self._threshold = forests, memory, threshold
        self._state: tuple[PatchFeatures, Chain] | None = None
        self._last_t = self._colour_checked = -np.inf
        self.monochrome = False

    @classmethod
    def load(cls, models: Path, threshold: int, *, chain: bool = True) -> "PatchForest":
        forests = {
            monochrome: shared(Forest.load, models / name) for monochrome, name in FOREST_FILES.items()
        }
        memory = shared(load_arrays, models / CHAIN_FILE)["memory"] if chain else np.ones(1, np.float32)
        return cls(forests, memory, threshold)

    def find(self, frame: Frame) -> list[Sighting]:
        if self._state is None:
            patches = (frame.width // PATCH) * (frame.height // PATCH)
            self._state = PatchFeatures(frame.width, frame.height), Chain(self._memory, patches)
            self._last_t = frame.t
        if frame.t - self._colour_checked > 0.5:
            self.monochrome, self._colour_checked = is_monochrome(frame), frame.t
        features, chain = self._state
        features.update(frame)
        ticks = max(1, round((frame.t - self._last_t) * ANALYSIS_HZ))
        self._last_t = frame.t
        blobs = find_blobs(
            chain.update(self._forests[self.monochrome].score(features), ticks), self._threshold
        )
        if len(blobs) > MOST_SIGHTINGS:
            blobs = blobs[np.argsort(blobs[:, -1])[-MOST_SIGHTINGS:]]
        x, y = PATCH / frame.width, PATCH / frame.height
        return [
            Sighting(
                Box(left * x, top * y, right * x, bottom * y),
                0.5 + 0.5 * (score - self._threshold) / (255 - self._threshold),
                ((column + 0.5) * x, (row + 0.5) * y),
            )
            for left, top, right, bottom, column, row, score in blobs.tolist()
        ]
