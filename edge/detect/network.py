"""An ONNX model, run on one thread."""

import math
from pathlib import Path

import numpy as np
import onnxruntime

from edge.detect.store import FORMAT
from edge.errors import FlamewatchError
from edge.frame import Floats, Picture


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

    def __call__(self, batch: Picture | Floats) -> Floats:
        return np.asarray(self._session.run(None, {"planes": np.ascontiguousarray(batch, np.float32)})[0])


def probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def log_odds(probability: float) -> float:
    return 2 * math.atanh(min(max(2 * probability - 1, -0.999999), 0.999999))
