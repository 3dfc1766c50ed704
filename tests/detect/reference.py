"""The patch features as the paper states them, in plain numpy and floating point."""

import colorsys

import numpy as np

from edge.detect.features import CROSSING_THRESHOLDS
from edge.detect.sums import fixed_point


def rgb(frame):
    """The kernel's whole-number conversion; a test holds it against the exact one."""
    gain, black, v_red, u_green, v_green, u_blue = map(int, fixed_point(frame.colours))
    y = (frame.luma.astype(int) * gain >> 7) - black
    u, v = (
        p.astype(int).repeat(2, 0).repeat(2, 1)[: frame.height, : frame.width] - 128 for p in frame.chroma
    )
    tints = v * v_red, u * u_green + v * v_green, u * u_blue
    return np.stack([np.clip(y + (tint + 32 >> 6), 0, 255) for tint in tints], -1)


def patches(picture, size):
    rows, columns = picture.shape[0] // size, picture.shape[1] // size
    tiles = picture[: rows * size, : columns * size].reshape(rows, size, columns, size, -1)
    return tiles.swapaxes(1, 2).reshape(rows * columns, size, size, -1)


def features(frames, size):
    """Of the last of at least 11 frames, 1/15 s apart."""
    pictures = [patches(rgb(frame), size) for frame in frames[-4:]]
    now = pictures[-1]
    r, g, b = np.moveaxis(now, -1, 0)
    hue, saturation, _ = np.vectorize(colorsys.rgb_to_hsv)(r / 255, g / 255, b / 255)
    hue = np.round(hue * 360, 6)
    saturated = 574 * saturation >= 255 - r - 1e-9  # 574 is 255 × R_Th / S_Th, as a whole number
    rules = [r > 135, (r > g) & (g > b), saturated, (hue >= 290) | (hue <= 70)]

    left = np.tile(np.arange(size) < size // 2, (size, 1))
    lumas = np.array([patches(frame.luma.astype(int), size)[..., 0] for frame in frames[-11:]])
    contrasts = [(lumas * np.where(half, 1, -1)).sum((2, 3)) for half in (left, left.T, left == left.T)]
    crossings = [
        (abs(np.diff(contrast, axis=0)) > threshold * size**2 / 2).sum(0)
        for threshold in CROSSING_THRESHOLDS
        for contrast in contrasts
    ]
    motion = abs(np.mean(pictures[1:], 0) - np.mean(pictures[:3], 0)).mean((1, 2))
    return np.column_stack([*np.mean(rules, (2, 3)), now.mean((1, 2)), now.var((1, 2)), *crossings, motion])
