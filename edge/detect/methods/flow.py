"""`flow`: flame churns where other things travel whole. After Mueller, Karasev, Kolesov and Tannenbaum."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from edge.detect.methods.classifiers import Perceptron, score, unpack
from edge.detect.methods.flow_features import flow_features
from edge.detect.methods.memory import RunningMedian
from edge.detect.methods.optical_flow import mass
from edge.detect.methods.pictures import Blob, crop, find_blobs, with_margin, working_picture
from edge.detect.stages import ANALYSIS_HZ, Proposal
from edge.detect.store import load_arrays
from edge.frame import Floats, Frame, Picture
from edge.region import Box

THRESHOLD = 0.0  # log-odds
SIDE = 72  # px
CANDIDATE_MASS = 0.25
_FLOORS = np.array([1e-6, 1e-6, 0.1, 1e-4], np.float32)  # keep a still region's logarithms finite


def region_features(recent: Sequence[Frame], box: Box) -> Floats:
    """The logarithms of the four features, averaged over each pair of frames."""
    masses = [(frame.t, mass(crop(frame, with_margin(box), SIDE))) for frame in recent]
    logarithms = []
    for (start, before), (end, after) in pairwise(masses):
        features = flow_features(before, after)
        features[:2] /= max((end - start) * ANALYSIS_HZ, 0.1)  # in turbulence, energy grows as time passes
        logarithms.append(np.log(features + _FLOORS))
    return np.asarray(np.mean(logarithms, axis=0) if logarithms else np.log(_FLOORS), np.float32)


class FlowScene:
    """Proposes blobs of flame colour that differ from the background."""

    def __init__(self) -> None:
        self._background = RunningMedian()
        self._pair: deque[Frame] = deque(maxlen=2)

    def see(self, frame: Frame, picture: Picture) -> Picture:
        """Take in a frame and its working picture, and give the candidate pixels."""
        self._pair.append(frame)
        return self._background.moving(picture, frame.t) & (mass(picture) > CANDIDATE_MASS)

    def features(self, blob: Blob) -> Floats:
        return region_features(list(self._pair), blob.box)


class Flow:
    def __init__(self, models: Path) -> None:
        arrays = load_arrays(models / "flow.npz")
        self._network = unpack(Perceptron, arrays)
        self._scene = FlowScene()

    def find(self, frame: Frame) -> list[Proposal]:
        return [
            Proposal(blob.box, score(self._network.log_odds(self._scene.features(blob)), THRESHOLD))
            for blob in find_blobs(self._scene.see(frame, working_picture(frame)))
        ]
