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

    def verify(self, recent: Sequence[Frame], cast: Cast, windows: Sequence[Window]) -> list[Verification]:
        """`recent` has had its cast removed. Just after a start it is short, and is played back and forth."""
        order = (
            np.pad(range(len(recent)), (FRAMES - len(recent), 0), "reflect") if len(recent) < FRAMES else None
        )
        batch = np.empty((len(windows), *SHAPE), np.float32)
        for window, planes in zip(windows, batch, strict=True):
            tube = cut_tube(recent, cast, window, SIDE)
            describe(
                tube if order is None else tube._replace(luma=tube.luma[order], red=tube.red[order]), planes
            )
        return [Verification(float(row[0]), float(row[1]), row[2:]) for row in self._network(batch)]
