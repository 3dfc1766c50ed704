"""Features, forest and chain in a row: the search of the whole picture."""

from pathlib import Path

import cv2
import numpy as np

from edge.detect.blobs import find_blobs
from edge.detect.chain import Chain
from edge.detect.clock import AnalysisClock
from edge.detect.features import PatchFeatures
from edge.detect.forest import Forest
from edge.detect.rhythm import Rhythm
from edge.detect.specks import Specks
from edge.detect.stages import ANALYSIS_HZ, Sighting
from edge.detect.store import load_arrays, shared
from edge.detect.sums import PATCH
from edge.frame import Frame, Picture
from edge.region import Box

FOREST_FILES = {False: "forest.npz", True: "forest-monochrome.npz"}
CHAIN_FILE = "chain.npz"

# Of the chain's output, 0 to 255; chosen on folds 0–2.
BALANCED = 110
LOOSE = 45
_SPECK = 70  # or in a busy scene it would never get its turn
SEARCH_S = 0.2
MOST_SIGHTINGS = 64  # the strongest, in one frame


def is_monochrome(frame: Frame) -> bool:
    """Grey, or evenly tinted as some night modes are, with no warm colour anywhere."""
    (u_low, u_high), (v_low, v_high) = (cv2.minMaxLoc(plane)[:2] for plane in frame.chroma)
    return v_high < 128 + 10 and v_high - v_low < 24 and u_high - u_low < 24


class PatchForest:
    """The paper's method, which scores every analysed frame."""

    _core = 0.0

    def __init__(self, models: Path, threshold: int, *, chain: bool = True) -> None:
        self._forests = {grey: shared(Forest.load, models / name) for grey, name in FOREST_FILES.items()}
        self._memory = shared(load_arrays, models / CHAIN_FILE)["memory"] if chain else np.ones(1, np.float32)
        self._threshold = threshold
        self._state: tuple[PatchFeatures, Chain] | None = None
        self._scored = self._colour_checked = -np.inf
        self.monochrome = False

    def find(self, frame: Frame) -> list[Sighting] | None:
        return self._sightings(frame, self._scores(frame, *self._follow(frame)))

    def _follow(self, frame: Frame) -> tuple[PatchFeatures, Chain]:
        if self._state is None:
            patches = (frame.width // PATCH) * (frame.height // PATCH)
            self._state = PatchFeatures(frame.width, frame.height), Chain(self._memory, patches)
            self._scored = frame.t
        self._state[0].update(frame)
        return self._state

    def _scores(self, frame: Frame, features: PatchFeatures, chain: Chain) -> Picture:
        if frame.t - self._colour_checked > 0.5:
            self.monochrome, self._colour_checked = is_monochrome(frame), frame.t
        ticks, self._scored = max(1, round((frame.t - self._scored) * ANALYSIS_HZ)), frame.t
        return chain.update(self._forests[self.monochrome].score(features), ticks)

    def _sightings(self, frame: Frame, scores: Picture) -> list[Sighting]:
        blobs = find_blobs(scores, self._threshold, self._core)[:MOST_SIGHTINGS]
        x, y = PATCH / frame.width, PATCH / frame.height
        return [
            Sighting(
                Box(left * x, top * y, right * x, bottom * y),
                0.5 + 0.5 * (score - self._threshold) / (255 - self._threshold),
                ((column + 0.5) * x, (row + 0.5) * y),
            )
            for left, top, right, bottom, column, row, score in blobs.tolist()
        ]


class Proposer(PatchForest):
    """The cascade's first stage. It searches only as often as the verifiers look, and adds specks.

    Flicker is still followed on every analysed frame.
    """

    _core = 0.55

    def __init__(self, models: Path, threshold: int = LOOSE, clock: AnalysisClock | None = None) -> None:
        super().__init__(models, threshold)
        self._clock = clock or AnalysisClock()
        self._specks, self.rhythm = Specks(), Rhythm()

    def find(self, frame: Frame) -> list[Sighting] | None:
        features, chain = self._follow(frame)
        self.rhythm.add(frame.t, features.luma)
        # A clock is slowed to shed heat, most of which comes from searching and looking.
        period = SEARCH_S * (ANALYSIS_HZ / self._clock.rate) ** 0.5
        if frame.t - self._scored < period - 0.5 / ANALYSIS_HZ:
            return None
        scores = self._scores(frame, features, chain)
        if not self.monochrome:  # under infrared lamps, every insect and raindrop is a speck
            self._specks.mark(frame, scores, _SPECK)
        return self._sightings(frame, scores)
