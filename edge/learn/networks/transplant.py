"""Moves an example to another scene, or a network would learn the few fires' surroundings by heart."""

import numpy as np
from numpy import float32
from numpy.random import Generator
from numpy.typing import NDArray

from edge.detect.crops import Tube
from edge.frame import Picture
from edge.learn.tubes import STORED_SIDE

_DOWN, _ACROSS = np.mgrid[:STORED_SIDE, :STORED_SIDE].astype(float32) - float32((STORED_SIDE - 1) / 2)
_WHITE, _NEUTRAL = 235, 128


def transplanted(random: Generator, tube: Tube, scene: Tube) -> Tube:
    """`scene` shows no flame. It replaces the surroundings, or shows through what is not bright."""
    luma, red, blue = (plane.astype(float32) for plane in (tube.luma, tube.red, tube.blue))
    if random.random() < 0.5:
        wide, high = random.uniform(11, 20, 2).tolist()
        share = 1 - np.clip(3 * (1.25 - np.hypot(_ACROSS / wide, _DOWN / high)), 0, 1)
        halved = share[::2, ::2]
        changes = share * (scene.luma - luma), halved * (scene.red - red), halved * (scene.blue - blue)
    else:
        share = random.uniform(0.3, 1) * np.clip((_WHITE - luma) / 170, 0, 1)
        halved, neutral = 0.7 * share[:, ::2, ::2], float32(_NEUTRAL)
        texture = scene.luma - scene.luma.mean(dtype=float32)
        changes = share * texture, halved * (scene.red - neutral), halved[-1] * (scene.blue - neutral)
    return Tube(
        _levels(luma + changes[0]),
        _levels(red + changes[1]),
        _levels(blue + changes[2]),
        tube.cast,
        tube.step,
    )


def _levels(plane: NDArray[np.floating]) -> Picture:
    return np.asarray(np.clip(plane + 0.5, 0, 255), np.uint8)
