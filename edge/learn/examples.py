"""Mixes examples of several kinds and scenes into one weighted set."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# What an example shows. Only a PICTURE looks like flame without moving as one.
CLEAR, MISTAKEN, LIGHT, PICTURE, PASTED, CALM, FLAME, PHOTO_CLEAR, PHOTO_FLAME = range(9)

# For each network: the share of training that each kind takes, and whether it is flame there.
Mix = Mapping[int, tuple[float, bool]]
APPEARANCE_MIX: Mix = {
    CLEAR: (0.05, False),
    MISTAKEN: (0.28, False),
    LIGHT: (0.03, False),
    PHOTO_CLEAR: (0.2, False),
    PASTED: (0.08, True),
    FLAME: (0.18, True),
    PHOTO_FLAME: (0.18, True),
}
MOTION_MIX: Mix = {
    CLEAR: (0.05, False),
    MISTAKEN: (0.28, False),
    LIGHT: (0.09, False),
    PICTURE: (0.04, False),
    CALM: (0.03, True),
    PASTED: (0.16, True),
    FLAME: (0.35, True),
}
STILL_MIX: Mix = {
    CLEAR: (0.1, False),
    PHOTO_CLEAR: (0.42, False),
    FLAME: (0.08, True),
    PHOTO_FLAME: (0.4, True),
}


class Examples(NamedTuple):
    pictures: NDArray[Any]  # or their descriptions
    flame: NDArray[np.bool_]
    weights: NDArray[np.float64]


def mix(batches: Iterable[tuple[str, NDArray[Any], NDArray[Any]]], shares: Mix) -> Examples:
    """From (scene, kinds, pictures). Within a kind, a scene weighs as the root of its number of examples."""
    names, kinds_by_batch, pictures = zip(*batches, strict=True)
    kinds = np.concatenate(kinds_by_batch)
    scenes = np.repeat(np.unique(names, return_inverse=True)[1], [len(batch) for batch in kinds_by_batch])
    weights, flame = np.zeros(len(kinds)), np.zeros(len(kinds), bool)
    for kind, (share, is_flame) in shares.items():
        if (chosen := kinds == kind).any():
            evened = np.bincount(scenes[chosen])[scenes[chosen]] ** -0.5
            weights[chosen], flame[chosen] = share * evened / evened.sum(), is_flame
    return Examples(np.concatenate(pictures), flame, weights / weights.sum())
