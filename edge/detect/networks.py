"""The two quick verifiers, through onnxruntime: how a region looks, and how it moves."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from edge.detect.crops import Window, cut_colour, cut_lumas
from edge.detect.stages import Sighting
from edge.detect.store import FORMAT, shared
from edge.errors import FlamewatchError
from edge.frame import Floats, Frame, Picture
from edge.region import Box

APPEARANCE_FILE, MOTION_FILE = "appearance.onnx", "motion.onnx"
APPEARANCE_SIDE, MOTION_SIDE = 64, 48
MOTION_FRAMES = 8


class Network:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors are raised as well
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise FlamewatchError(f"{path}: damaged, or not a Flamewatch model") from error
        if self._session.get_modelmeta().version != FORMAT:
            raise FlamewatchError(f"{path}: the model needs a newer Flamewatch")

    def __call__(self, planes: Picture) -> Floats:
        """Takes planes of levels 0 to 255."""
        return np.asarray(self._session.run(None, {"planes": planes[None].astype(np.float32)})[0][0])


class Appearance:
    history = 1

    def __init__(self, models: Path) -> None:
        self._network = shared(Network, models / APPEARANCE_FILE)

    def look(self, recent: Sequence[Frame], window: Window) -> float:
        return float(self._network(cut_colour(recent[-1], window, APPEARANCE_SIDE).transpose(2, 0, 1)))

    def verify(self, recent: Sequence[Frame], box: Box) -> float:
        return self.look(recent, Window.on(Sighting(box, 1.0), recent[-1]))


class Motion:
    """Sees brightness only, so white flames and night video move for it as orange ones do."""

    history = MOTION_FRAMES

    def __init__(self, models: Path) -> None:
        self._network = shared(Network, models / MOTION_FILE)

    def look(self, recent: Sequence[Frame], window: Window) -> float:
        return float(self._network(cut_lumas(last_frames(recent), window, MOTION_SIDE)))


def last_frames(recent: Sequence[Frame]) -> list[Frame]:
    """The frames the motion network sees. Too few are played back and forth to fill its view."""
    frames = list(recent)[-MOTION_FRAMES:]
    return [
        frames[index] for index in np.pad(range(len(frames)), (MOTION_FRAMES - len(frames), 0), "reflect")
    ]


def probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
