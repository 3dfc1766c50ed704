"""The four numbers that tell a flame's turbulent flow from a rigid thing's."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.methods.optical_flow import nsd_flow, omt_flow
from edge.frame import Floats

Chosen: TypeAlias = NDArray[np.bool_]

OMT_ALPHA = 0.4
NSD_ALPHA = 0.4
ESSENTIAL_SHARE = 0.2  # of the fastest pixel's speed
TEMPLATE_RADIUS = 4  # px
WEDGES = 8
ANGLE_BINS = 64
ANGLE_BANDWIDTH = np.radians(10)


def _source_template() -> Floats:
    y, x = np.mgrid[-TEMPLATE_RADIUS : TEMPLATE_RADIUS + 1, -TEMPLATE_RADIUS : TEMPLATE_RADIUS + 1]
    template = np.exp(-np.hypot(x, y)) * np.stack([x, y])
    return np.asarray(template / np.hypot(*template).sum(), np.float32)  # so that a perfect match is 1


def _wedge_shares() -> Floats:
    """How the density kernel spreads each small bin of angle over the wedges."""
    angles = np.arange(ANGLE_BINS) * 2 * np.pi / ANGLE_BINS
    density = np.exp(np.cos(angles[:, None] - angles) / ANGLE_BANDWIDTH**2)
    shares = density.reshape(ANGLE_BINS, WEDGES, -1).sum(axis=2)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True), np.float32)


_SOURCE = _source_template()
_WEDGE_SHARES = _wedge_shares()


def flow_features(before: Floats, after: Floats) -> Floats:
    """Transport energy, NSD magnitude, source match and directional variance between two mass images."""
    omt, nsd = omt_flow(before, after, OMT_ALPHA), nsd_flow(before, after, NSD_ALPHA)
    features = [
        mean_energy(omt, (before + after) / 2),
        mean_energy(nsd, np.ones_like(before)),
        source_match(omt),
        directional_variance(nsd),
    ]
    return np.array(features, np.float32)


def essential(flow: Floats) -> tuple[Floats, Chosen]:
    """Each pixel's speed, and whether it moves enough to count."""
    speed = np.sqrt(flow[0] ** 2 + flow[1] ** 2)
    return speed, speed > ESSENTIAL_SHARE * speed.max()


def mean_energy(flow: Floats, mass: Floats) -> float:
    speed, chosen = essential(flow)
    return float((mass * speed * speed * chosen).sum() / 2 / max(np.count_nonzero(chosen), 1))


def source_match(flow: Floats) -> float:
    """How well the best spot resembles a source or a sink, 0 to 1."""
    speed, chosen = essential(flow)
    directions = flow * (chosen / np.maximum(speed, 1e-12))
    across, down = (
        cv2.filter2D(part, -1, template, borderType=cv2.BORDER_CONSTANT)
        for part, template in zip(directions, _SOURCE, strict=True)
    )
    return float(np.abs(across + down).max())


def directional_variance(flow: Floats) -> float:
    """The variance of the wedges' shares of the moving pixels: 0 if they head every way alike."""
    _, chosen = essential(flow)
    turns = np.arctan2(flow[1][chosen], flow[0][chosen]) / (2 * np.pi)
    counts = np.bincount(np.floor(turns * ANGLE_BINS).astype(np.intp) % ANGLE_BINS, minlength=ANGLE_BINS)
    return float(np.var(counts @ _WEDGE_SHARES / max(len(turns), 1)))
