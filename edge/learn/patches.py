"""Labelled patch features, sampled from training footage."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.features import FEATURES, Level, PatchFeatures
from edge.detect.sums import COLOUR, COUNT, MOTION, PATCH
from edge.frame import Floats
from edge.learn.renditions import Take, seeded

_EVERY_S = 0.45
_FLAME_A_FRAME, _CLEAR_A_FRAME = 40, 300  # of the smallest patches; each larger size gives half as many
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


def sample_patches(take: Take) -> dict[str, Floats]:
    """Tables named "flame" and "clear", and the same of the footage turned grey, named "grey_…"."""
    random = seeded(take.clip.name, "patches")
    tables: dict[str, list[Floats]] = {
        prefix + kind: [np.empty((0, FEATURES), np.float32)]
        for prefix in ("", "grey_")
        for kind in ("flame", "clear")
    }
    palettes: dict[str, PatchFeatures] = {}
    due = 0.0
    for frame in take:
        if not palettes:
            palettes = {prefix: PatchFeatures(frame.width, frame.height) for prefix in ("", "grey_")}
            due = frame.t + 0.6
        palettes[""].update(frame)
        palettes["grey_"].update(frame.grey())
        if frame.t < due:
            continue
        due, truth = frame.t + _EVERY_S, take.truth()
        for index, shape in enumerate(palettes[""].levels):
            flame, clear = is_flame(truth.flame, shape), shares(truth.clear, shape) == 1
            for prefix, features in palettes.items():
                level = features.levels[index]
                for kind, weights, most in (
                    ("flame", flame * 1.0, _FLAME_A_FRAME),
                    ("clear", clear * _interest(level), _CLEAR_A_FRAME),
                ):
                    tables[prefix + kind].append(features.table(level, draw(random, weights, most >> index)))
    return {name: np.concatenate(parts) for name, parts in tables.items()}


def _interest(level: Level) -> Floats:
    """Most of any picture is plainly not flame, so favour patches that are bright, warm and moving."""
    red, motion, warm = (
        level.sums[channel].ravel() / level.size**2 for channel in (COLOUR, MOTION, COUNT + 1)
    )
    return np.asarray((motion + 1) * (red / 255 + 0.1) ** 2 * (1 + 3 * warm), np.float32)


def draw(random: np.random.Generator, weights: NDArray[np.floating], most: int) -> NDArray[np.intp]:
    """Up to `most` distinct indices, by weight."""
    possible = np.flatnonzero(weights)
    keys = random.exponential(size=len(possible)) / weights[possible]
    return possible[np.argpartition(keys, most)[:most]] if len(possible) > most else possible
