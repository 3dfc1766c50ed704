"""The two quick verifiers, through onnxruntime: how a region looks, and how it moves."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from edge.detect import changes
from edge.detect.crops import Window, cut_colour, cut_glows
from edge.detect.stages import Sighting
from edge.detect.store import FORMAT, shared
from edge.errors import FlamewatchError
from edge.frame import Floats, Frame, Picture
from edge.region import Box

APPEARANCE_FILE, MOTION_FILE = "appearance.onnx", "motion.onnx"
APPEARANCE_SIDE = 64


class Network:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it saves no time here, and holds megabytes
        options.log_severity_level = 4  # its errors are raised as well
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise FlamewatchError(f"{path}: damaged, or not a Flamewatch model") from error
        if self._session.get_modelmeta().version != FORMAT:
            raise FlamewatchError(f"{path}: the model needs a newer Flamewatch")

    def __call__(self, planes: Picture | Floats) -> Floats:
        return np.asarray(
            self._session.run(None, {"planes": np.ascontiguousarray(planes[None], np.float32)})[0][0]
        )


class Appearance:
    history = 1

    def __init__(self, models: Path) -> None:
        self._network = shared(Network, models / APPEARANCE_FILE)

    def look(self, recent: Sequence[Frame], window: Window) -> float:
        return float(self._network(cut_colour(recent[-1], window, APPEARANCE_SIDE).transpose(2, 0, 1)))

    def verify(self, recent: Sequence[Frame], box: Box) -> float:
        return self.look(recent, Window.on(Sighting(box, 1.0), recent[-1]))


class Motion:
    """It sees brightness with redness added, so white flames and night video move as orange ones do."""

    def __init__(self, models: Path) -> None:
        self._network = shared(Network, models / MOTION_FILE)

    def look(self, recent: Sequence[Frame], window: Window) -> float:
        glows = cut_glows(list(recent)[-changes.FRAMES :], window, changes.SIDE)
        if missing := changes.FRAMES - len(glows):  # just after a start, they are played back and forth
            glows = glows[np.pad(range(len(glows)), (missing, 0), "reflect")]
        return float(self._network(changes.describe_changes(glows)))


def probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
