"""The classical smooth optical flow, and two features of it: the baseline for OMT and NSD."""

import cv2
import numpy as np

from edge.frame import Floats, Picture

SMOOTHNESS = 4.0  # in grey levels squared
ITERATIONS = 100
_NEIGHBOURS = np.array([[0, 0.25, 0], [0.25, 0, 0.25], [0, 0.25, 0]], np.float32)


def horn_schunck(before: Picture, after: Picture) -> Floats:
    """The flow between two grey pictures, as (2, rows, columns)."""
    change = after.astype(np.float32) - before
    dx, dy = (cv2.Sobel(before + change / 2, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    stiffness = SMOOTHNESS + dx * dx + dy * dy
    u, v = np.zeros((2, *change.shape), np.float32)
    for _ in range(ITERATIONS):
        u, v = cv2.filter2D(u, -1, _NEIGHBOURS), cv2.filter2D(v, -1, _NEIGHBOURS)
        miss = (dx * u + dy * v + change) / stiffness
        u -= dx * miss
        v -= dy * miss
    return np.array([u, v])


def coherence(flow: Floats) -> tuple[float, float]:
    """How nearly the flow has one direction, and how nearly one speed. Both are 1 for a uniform shift."""
    speed = np.hypot(*flow) + 1e-9
    return float(np.hypot(*flow.mean(axis=(1, 2))) / speed.mean()), float(
        speed.mean() ** 2 / np.mean(speed**2)
    )
