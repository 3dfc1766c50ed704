"""A torch network as a versioned ONNX model."""

import io
import warnings
from typing import Any

import onnx
import torch

from edge.detect.store import FORMAT


def to_onnx(network: Any, shape: tuple[int, ...], *, any_size: bool = False) -> Any:
    exported, example = io.BytesIO(), (torch.zeros(1, *shape),)
    axes = {"planes": {2: "height", 3: "width"}} if any_size else {"planes": {0: "batch"}}
    # The newer exporter writes the trainer's file paths into the model.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(), example, exported, input_names=["planes"], dynamic_axes=axes, dynamo=False
        )
    model = onnx.load_from_string(exported.getvalue())
    model.model_version = FORMAT
    return model
