"""The verifier: one small network that judges how a window looks and moves."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.detect.changes import FRAMES, SHAPE, SIDE, describe
from edge.detect.colour import Cast
from edge.detect.crops import Window, cut_tube
from edge.detect.network import Network
from edge.detect.store import shared
from edge.frame import Floats, Frame


class Verification(NamedTuple):
    flame: float  # log-odds, from all that it sees
    appearance: float  # log-odds, from the last frame alone
    embedding: Floats  # its look and motion: like things have like embeddings


class Verifier:
    def __init__(self, path: Path) -> None:
        self._network = shared(Network, path)
        self._mirrored = True

    def verify(self, recent: Sequence[Frame], cast: Cast, windows: Sequence[Window]) -> list[Verification]:
        """Just after a start `recent` is short, and is played back and forth."""
        frames = recent
        if len(recent) < FRAMES:
            frames = [recent[at] for at in np.pad(range(len(recent)), (FRAMES - len(recent), 0), "reflect")]
        step = (recent[-1].t - recent[0].t) / max(len(recent) - 1, 1)
        self._mirrored = not self._mirrored  # in turn, so that successive looks err less alike
        batch = np.empty((len(windows), *SHAPE), np.float32)
        for window, planes in zip(windows, batch, strict=True):
            tube = cut_tube(frames, cast, window, SIDE)._replace(step=step)
            describe(tube.mirrored() if self._mirrored else tube, planes)
        return [Verification(float(row[0]), float(row[1]), row[2:]) for row in self._network(batch)]
