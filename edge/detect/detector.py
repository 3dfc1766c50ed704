"""The detector: analysis clock → finder → tracker → judge."""

import math
from collections import deque
from collections.abc import Callable
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from edge.choices import Method, Sensitivity
from edge.detect import methods
from edge.detect.clock import AnalysisClock
from edge.detect.colour import Cast, colourless
from edge.detect.crops import Window
from edge.detect.folder import ModelFiles, verifier_digest
from edge.detect.fusion import Fusion
from edge.detect.history import PatchHistory
from edge.detect.persistence import HOLD_S, Persistence
from edge.detect.proposer import BALANCED, LOOSE, PatchForest, Proposer
from edge.detect.site.memory import SiteMemory
from edge.detect.stages import ANALYSIS_HZ, Finder
from edge.detect.still import judge_still
from edge.detect.store import SHIPPED
from edge.detect.tracker import Tracker
from edge.detect.verifier import Verifier
from edge.errors import FlamewatchError
from edge.frame import Frame, Picture
from edge.region import Box, Region

SMALLEST_SIDE, LARGEST_SIDE = 16, 16384
SLOWEST_HZ = 5.0
_PROPOSED_S = 0.2
_LONGEST_GAP_S = 3.0  # after a longer break, what was tracked says nothing of the scene
_LONGEST_SLIP_S = 0.5  # backwards; a frame that is only a little out of order is skipped


class Detector:
    """Finds flame in one camera's pictures. Give it every frame, in order; one thread at a time."""

    def __init__(
        self,
        method: Method | str = Method.FUSED,
        sensitivity: Sensitivity | str = Sensitivity.NORMAL,
        models: Path | str | None = None,
        *,
        chain: bool = True,
        loose: bool = False,
    ) -> None:
        """`chain` and `loose` vary the `forest` method: without its chain, or reporting all it proposes."""
        try:
            self.method, self.sensitivity = Method(method), Sensitivity(sensitivity)
        except ValueError as error:
            raise FlamewatchError(str(error)) from error
        self._models = Path(models or SHIPPED)
        self._chain, self._loose = chain, loose
        self.memory = SiteMemory()
        self.sensitivity_at: Callable[[Box], Sensitivity] | None = None  # where zones have their own
        self._clock = AnalysisClock()
        self._ids = count(1)
        self.reset()

    @property
    def rate(self) -> float:
        """Frames analysed a second. Lowering it saves heat and costs accuracy."""
        return self._clock.rate

    @rate.setter
    def rate(self, hertz: float) -> None:
        self._clock.rate = min(max(hertz, SLOWEST_HZ), ANALYSIS_HZ)

    @cached_property
    def verifier(self) -> str:
        return verifier_digest(self._models)

    @property
    def monochrome(self) -> bool:
        return bool(self._recent) and colourless(self._recent[-1])

    def reset(self) -> None:
        """Forget the scene, as after the camera has moved."""
        self._finder, self._judge = self._stages()
        self._tracker = Tracker(self._ids)
        self._recent: deque[Frame] = deque(maxlen=self._judge.history)
        self._regions: list[Region] = []
        self._clock.restart()
        self.peak = 0.0  # the highest confidence in any region of the last frame, reported or not

    def _stages(self) -> tuple[Finder, Fusion | Persistence]:
        if self.method is Method.FUSED:
            proposer = Proposer(self._models, clock=self._clock)
            return proposer, Fusion(proposer, self._models, self._sensitivity_of, lambda: self.memory)
        judge = Persistence(_PROPOSED_S if self._loose else HOLD_S[self.sensitivity])
        if self.method is not Method.FOREST:
            return methods.load(self.method, self._models), judge
        threshold = LOOSE if self._loose else BALANCED
        return PatchForest(self._models, threshold, chain=self._chain), judge

    def _sensitivity_of(self, box: Box) -> Sensitivity:
        zoned = self.sensitivity_at  # read once: another thread may replace it
        return zoned(box) if zoned else self.sensitivity

    def warm_up(self) -> None:
        """Compile or load every kernel now, rather than while the first frames wait."""
        noise = np.random.default_rng(0).integers(0, (128, 192, 256), (3, 64, 64, 3), np.uint8)  # with a cast
        for index, picture in enumerate(noise):
            self.process(picture, index / SLOWEST_HZ)
        if self.method is Method.FUSED:  # noise draws no look
            verifier = Verifier(ModelFiles.of(self._models).verifier)
            verifier.verify([self._recent[-1]], Cast(), [Window(32, 32, 32)])
            history = PatchHistory()
            for t in range(4):
                history.add(t, np.zeros((1, 1), np.int32))
            history.of(Box(0, 0, 1, 1))
        self.reset()

    def process(self, picture: Picture, t: float) -> list[Region]:
        """The suspect and fire regions of a BGR picture taken at `t` seconds."""
        if not (isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.shape[2:] == (3,)):
            raise FlamewatchError("a picture must be a uint8 array of shape (height, width, 3), in BGR order")
        height, width = picture.shape[:2]
        return self.observe(Frame.from_bgr(picture, t)) if self._wants(width, height, t) else self._regions

    def observe(self, frame: Frame) -> list[Region]:
        """As `process`, for a decoded frame. Between analysed frames the last regions stand."""
        if self._wants(frame.width, frame.height, frame.t) and self._clock.admits(frame):
            self._recent.append(frame)
            if (proposals := self._finder.find(frame)) is not None:
                tracks = self._tracker.update(proposals, frame.t)
                self._regions = self._judge.judge(tracks, self._recent)
                self.peak = max((track.confidence for track in tracks), default=0.0)
        return self._regions

    def judge_still(self, frame: Frame) -> list[Region]:
        """The fire in a single picture, by appearance alone. The method plays no part."""
        return judge_still(frame, self._models, self.sensitivity)

    def _wants(self, width: int, height: int, t: float) -> bool:
        if not SMALLEST_SIDE <= min(width, height) <= max(width, height) <= LARGEST_SIDE:
            raise FlamewatchError(
                f"the picture is {width}×{height}; each side must be {SMALLEST_SIDE} to {LARGEST_SIDE} pixels"
            )
        if not math.isfinite(t):
            raise FlamewatchError(f"a frame's time must be a number of seconds, not {t}")
        if self._recent:
            last = self._recent[-1]
            resized = (width, height) != (last.width, last.height)
            if resized or not -_LONGEST_SLIP_S <= t - last.t <= _LONGEST_GAP_S:
                self.reset()
        return self._clock.due(t)
