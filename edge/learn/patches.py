"""Labelled patch features, sampled from training footage."""

from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.colour import Cast
from edge.detect.features import FEATURES, Level, PatchFeatures
from edge.detect.sums import COLOUR, COUNT, MOTION, PATCH
from edge.frame import Floats
from edge.learn.takes import Take, Truth, seeded

_FLAME_A_FRAME, _CLEAR_A_FRAME = 32, 100  # of the smallest patches; each larger size gives half as many
# A small patch is flame if a few pixels are. A large one must be well filled, or boxes would swell.
_LEAST_FLAME = {PATCH: 0.12, 2 * PATCH: 0.35, 4 * PATCH: 0.45, 8 * PATCH: 0.55}


def shares(mask: NDArray[np.bool_], level: Level) -> Floats:
    """The part of each of the level's patches that the mask covers."""
    rows, columns = level.sums.shape[1:]
    covered = mask[: rows * level.size, : columns * level.size].astype(np.uint8) * np.uint8(255)
    return np.asarray(
        cv2.resize(covered, (columns, rows), interpolation=cv2.INTER_AREA).ravel() / 255, np.float32
    )


def is_flame(mask: NDArray[np.bool_], level: Level) -> NDArray[np.bool_]:
    return shares(mask, level) >= _LEAST_FLAME[level.size]


def followed(take: Take) -> Iterator[tuple[PatchFeatures, Truth | None]]:
    """The features after each frame, as the forest is given them."""
    features, cast = None, Cast()
    for frame, truth in take.play():
        features, cast = (
            features or PatchFeatures(frame.width, frame.height),
            Cast.of(frame) if truth else cast,
        )
        features.update(frame, cast)
        yield features, truth


def sample_patches(take: Take) -> dict[str, Floats]:
    """Tables named "flame" and "clear"."""
    random = seeded(take.clip.name, take.number, "patches")
    tables = {kind: [np.empty((0, FEATURES), np.float32)] for kind in ("flame", "clear")}
    labelled = ((features, truth) for features, truth in followed(take) if truth)
    for features, truth in islice(labelled, 1, None, 2):
        for index, level in enumerate(features.levels):
            flame = draw(random, is_flame(truth.flame, level) * 1.0, _FLAME_A_FRAME >> index)
            clear = draw(
                random, (shares(truth.clear, level) == 1) * _interest(level), _CLEAR_A_FRAME >> index
            )
            table = features.table(level, np.append(flame, clear))
            tables["flame"].append(table[: len(flame)])
            tables["clear"].append(table[len(flame) :])
    return {name: np.concatenate(parts) for name, parts in tables.items()}


def _interest(level: Level) -> Floats:
    """Most of any picture is plainly not flame, so favour patches that are bright, warm and moving."""
    red, motion, warm = (
        level.sums[channel].ravel() / level.size**2 for channel in (COLOUR, MOTION, COUNT + 1)
    )
    return np.asarray((motion + 1) * (red / 255 + 0.1) ** 2 * (1 + warm), np.float32)


def draw(random: np.random.Generator, weights: NDArray[np.floating], most: int) -> NDArray[np.intp]:
    """Up to `most` distinct indices, by weight."""
    possible = np.flatnonzero(weights)
    keys = random.exponential(size=len(possible)) / weights[possible]
    return possible[np.argpartition(keys, most)[:most]] if len(possible) > most else possible
