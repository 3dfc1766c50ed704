"""Judges one picture on its appearance alone."""

from pathlib import Path

import cv2
import numpy as np

from edge.choices import Sensitivity
from edge.detect.backbone import TOKEN, Backbone, weigh
from edge.detect.crops import Window
from edge.detect.folder import BACKBONE_FILE
from edge.detect.network import probability
from edge.detect.store import load_arrays, shared
from edge.frame import Floats, Frame
from edge.region import Box, Region, Verdict

POINTER_FILE, STILL_FILE = "pointer.npz", "still.npz"
VIEWS = ("peak", "setting")
_TOKENS = 14  # along each side
_PEAK_TOKENS = 4
_CLOSE_UP = 0.4  # of the shorter side
_ALARM = {Sensitivity.LOW: 2.0, Sensitivity.NORMAL: 0.5, Sensitivity.HIGH: -1.0}  # log-odds


def describe_still(frame: Frame, models: Path) -> tuple[dict[str, Floats], Box]:
    """Two views of the picture, and a box around its most flame-like places.

    One view is of those places alone, so that a small flame does not average away. The other is of the whole
    scene and a close-up, which tell a flame from a sunset.
    """
    backbone = Backbone(models / BACKBONE_FILE)
    whole, places = backbone.tokens(frame.bgr((_TOKENS * TOKEN,) * 2)[..., ::-1], _TOKENS)
    likeness = places @ shared(load_arrays, models / POINTER_FILE)["pointer"]
    peak = places.reshape(_TOKENS**2, -1)[np.argsort(likeness, axis=None)[-_PEAK_TOKENS:]].mean(0)
    y, x = (np.array(divmod(cv2.GaussianBlur(likeness, (3, 3), 0.7).argmax(), _TOKENS)) + 0.5) / _TOKENS
    window = Window(x * frame.width, y * frame.height, _CLOSE_UP * min(frame.width, frame.height))
    close_up = backbone.describe(frame, window)
    rows, columns = np.nonzero(likeness >= 0.75 * likeness.max() + 0.25 * np.median(likeness))
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / _TOKENS
    views = peak, np.concatenate([whole, places.mean((0, 1)), close_up])
    return dict(zip(VIEWS, views, strict=True)), Box(*box.tolist())


def judge_still(frame: Frame, models: Path, sensitivity: Sensitivity) -> list[Region]:
    views, box = describe_still(frame, models)
    weights = shared(load_arrays, models / STILL_FILE)
    margin = (
        float(np.mean([weigh(weights[name], view) for name, view in views.items()])) - _ALARM[sensitivity]
    )
    reason = "looks like flame; a still picture shows no movement"
    return [Region(1, box, Verdict.FIRE, probability(margin), (reason,))] if margin >= 0 else []
