"""Features, forest and chain in a row: the search of the whole picture."""

from collections import deque
from functools import reduce
from pathlib import Path

import numpy as np

from edge.detect.blobs import find_blobs
from edge.detect.chain import Chain
from edge.detect.changes import FRAMES
from edge.detect.clock import AnalysisClock
from edge.detect.colour import Cast
from edge.detect.features import PatchFeatures
from edge.detect.folder import ModelFiles
from edge.detect.forest import Forest
from edge.detect.history import PatchHistory
from edge.detect.small_targets import SmallTargets
from edge.detect.stages import ANALYSIS_HZ, Proposal
from edge.detect.store import load_arrays, shared
from edge.detect.sums import PATCH
from edge.frame import Frame, Picture
from edge.region import Box

# Of the chain's output, 0 to 255; chosen on folds 0–2.
BALANCED = 165
LOOSE = 45
_SMALL_TARGET = 70  # or in a busy scene it would never get its turn
SEARCH_S, CALM_SEARCH_S = 0.2, 0.4
MOST_PROPOSALS = 64  # the strongest, in one frame


class PatchForest:
    """The paper's method, which scores every analysed frame. It sees colour against the scene's own cast."""

    _core = 0.0

    def __init__(self, models: Path, threshold: int, *, chain: bool = True) -> None:
        files = ModelFiles.of(models)
        self._forests = [shared(Forest.load, path) for path in files.forests]
        self._memory = shared(load_arrays, files.chain)["memory"] if chain else np.ones(1, np.float32)
        self._threshold = threshold
        self._state: tuple[PatchFeatures, Chain] | None = None
        self._scored = self._measured = -np.inf
        self.cast = Cast()
        self.recent: deque[Frame] = deque(maxlen=FRAMES)

    def find(self, frame: Frame) -> list[Proposal] | None:
        return self._proposals(frame, self._scores(frame, *self._follow(frame)))

    def _follow(self, frame: Frame) -> tuple[PatchFeatures, Chain]:
        if self._state is None:
            patches = (frame.width // PATCH) * (frame.height // PATCH)
            self._state = PatchFeatures(frame.width, frame.height), Chain(self._memory, patches)
            self._scored = frame.t
        if frame.t - self._measured >= CALM_SEARCH_S:
            self.cast, self._measured = Cast.of(frame), frame.t
        self.recent.append(frame)
        self._state[0].update(frame, self.cast)
        return self._state

    def _scores(self, frame: Frame, features: PatchFeatures, chain: Chain) -> Picture:
        ticks, self._scored = max(1, round((frame.t - self._scored) * ANALYSIS_HZ)), frame.t
        return chain.update(reduce(np.maximum, (forest.score(features) for forest in self._forests)), ticks)

    def _proposals(self, frame: Frame, scores: Picture) -> list[Proposal]:
        blobs = find_blobs(scores, self._threshold, self._core)[:MOST_PROPOSALS]
        x, y = PATCH / frame.width, PATCH / frame.height
        return [
            Proposal(
                Box(left * x, top * y, right * x, bottom * y),
                0.5 + 0.5 * (score - self._threshold) / (255 - self._threshold),
                ((column + 0.5) * x, (row + 0.5) * y),
            )
            for left, top, right, bottom, column, row, score in blobs.tolist()
        ]


class Proposer(PatchForest):
    """The cascade's first stage. It searches only as often as the verifier looks, and adds small targets.

    Flicker is still followed on every analysed frame.
    """

    _core = 0.55

    def __init__(self, models: Path, threshold: int = LOOSE, clock: AnalysisClock | None = None) -> None:
        super().__init__(models, threshold)
        self._clock = clock or AnalysisClock()
        self._small_targets, self.history = SmallTargets(), PatchHistory()
        self.calm = False  # whether nothing waits for a verdict, so that searches may be fewer

    def find(self, frame: Frame) -> list[Proposal] | None:
        features, chain = self._follow(frame)
        self.history.add(frame.t, features.luma)
        # A clock is slowed to shed heat, most of which comes from searching and looking.
        period = (CALM_SEARCH_S if self.calm else SEARCH_S) * (ANALYSIS_HZ / self._clock.rate) ** 0.5
        if frame.t - self._scored < period - 0.5 / ANALYSIS_HZ:
            return None
        scores = self._scores(frame, features, chain)
        self._small_targets.mark(features.balanced, scores, _SMALL_TARGET)
        return self._proposals(frame, scores)
