"""Real flames cut out of their clips and pasted into other footage, at any size."""

from bisect import bisect
from collections import deque
from dataclasses import dataclass, replace
from itertools import takewhile

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_fill_holes

from edge.capture.video import read_video
from edge.frame import Floats, Frame, Picture, resize
from edge.learn.corpus import Clip, Overlay
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, FlameLabeller
from edge.region import Box

_SECONDS = 3.0
_OVERLAY_S = 12.0
_LONGEST_SIDE = 128
_MARGIN = 0.15
MARGINS = 1 + 2 * _MARGIN  # a cutout's width over that of its flame


@dataclass(frozen=True, slots=True)
class Cutout:
    """A few seconds of one flame or of smoke, which play in a loop."""

    name: str
    fold: int
    times: tuple[float, ...]
    pictures: Picture  # [time, row, column, BGRA], colour multiplied by alpha

    def box(self, frame: Frame, x: float, y: float, width: float) -> Box:
        """The box centred on (x, y) in which the flame itself, without its margin, is `width` wide."""
        width *= MARGINS
        height = width * frame.width / frame.height * self.pictures.shape[1] / self.pictures.shape[2]
        return Box(x, y, x, y).padded(width / 2, height / 2)

    def at(self, t: float) -> Picture:
        return np.asarray(self.pictures[bisect(self.times, t % self.times[-1] + 1e-3) - 1])


def cut_flame(clip: Clip, labeller: FlameLabeller) -> Cutout | None:
    """The clip's main flame, or None if it has none that burns steadily in one place."""
    if not clip.fire or clip.cuts or not clip.real_time:
        return None
    first, last = max(clip.fire_intervals, key=lambda interval: interval[1] - interval[0])
    start = first + min(max((last - first - _SECONDS) / 2, 0.5), 6.0)
    recent: deque[Frame] = deque(maxlen=HALF_SECOND)
    frames, masks = [], []
    for frame in analysed_frames(clip, min(start + _SECONDS, last)):
        recent.append(frame)
        if frame.t >= start:
            frames.append(frame)
            masks.append(labeller.mask(recent, clip.fire_box))
    if len(frames) < 20:
        return None
    count, _, stats, _ = cv2.connectedComponentsWithStats((np.mean(masks, axis=0) > 0.25).astype(np.uint8))
    if count < 2:
        return None
    x, y, width, height, area = (int(value) for value in max(stats[1:], key=lambda row: row[4]))
    if area < 30 or np.median([mask[y : y + height, x : x + width].mean() for mask in masks]) < 0.15:
        return None
    pad_x, pad_y = round(width * _MARGIN), round(height * _MARGIN)
    rows, columns = (
        slice(max(y - 2 * pad_y, 0), y + height + pad_y),
        slice(max(x - pad_x, 0), x + width + pad_x),
    )
    pictures = [
        _matte(frame.bgr()[rows, columns], mask[rows, columns])
        for frame, mask in zip(frames, masks, strict=True)
    ]
    return Cutout(clip.name, clip.fold, tuple(frame.t - frames[0].t for frame in frames), np.stack(pictures))


def cut_overlay(overlay: Overlay) -> Cutout:
    """Of a flame, only what moves is kept: its logs or candle would be the same in every pasting."""
    frames = list(takewhile(lambda frame: frame.t < _OVERLAY_S, read_video(overlay.path)))
    scale = (2.5 if overlay.flame else 2) * _LONGEST_SIDE / max(frames[0].width, frames[0].height)
    size = round(frames[0].width * scale), round(frames[0].height * scale)
    bgr = np.stack([frame.bgr(size) for frame in frames])
    if overlay.flame:
        unrest = cv2.GaussianBlur(bgr[::3, ..., 1].std(0, np.float32), (0, 0), 5)
        x, y, width, height = cv2.boundingRect((unrest > 0.3 * unrest.max()).astype(np.uint8))
        rows, columns = slice(max(y - 8, 0), y + height + 8), slice(max(x - 8, 0), x + width + 8)
        bgr, keep = bgr[:, rows, columns], np.minimum(4 * unrest / unrest.max(), 1)[rows, columns] ** 2
    else:
        keep = np.full(size[::-1], min(255 / (np.percentile(bgr[::8], 99.5) + 1), 4))
    keep = (keep * _fade(keep.shape[::-1]))[..., None].astype(np.float32)
    pictures = [np.minimum(np.dstack([one, one.max(2)]) * keep, 255).astype(np.uint8) for one in bgr]
    return Cutout(overlay.path.stem, overlay.fold, tuple(frame.t for frame in frames), np.stack(pictures))


def _fade(size: tuple[int, ...]) -> NDArray[np.float64]:
    """It hides where a cutout's edge cuts through what it shows."""
    across, down = (np.minimum(np.sin(np.linspace(0, np.pi, n + 2)[1:-1]) * 2.5, 1) for n in size)
    return np.outer(down, across)


def _matte(bgr: Picture, mask: NDArray[np.bool_]) -> Picture:
    height, width = mask.shape
    scale = min(1.0, _LONGEST_SIDE / max(height, width))
    size = max(4, round(width * scale)), max(4, round(height * scale))
    bgr, alpha = resize(bgr, size), resize(binary_fill_holes(mask).astype(np.uint8) * 255, size) / 255
    # A soft skirt keeps the dim fringe that the mask misses.
    alpha = np.maximum(
        alpha, np.minimum(1.6 * cv2.GaussianBlur(alpha, (0, 0), max(size) / 40), 1) * bgr[..., 2] / 255
    )
    alpha = (alpha * _fade(size))[..., None]
    return np.asarray(np.round(np.dstack([bgr * alpha, 255 * alpha])), np.uint8)


def paste(frame: Frame, bgra: Picture, box: Box) -> Frame:
    """A copy of the frame with a cutout's picture laid over `box`, which is moved inside if it sticks out."""
    rows, columns = paste_area(frame, box)
    layer = resize(bgra, (columns.stop - columns.start, rows.stop - rows.start)).astype(np.float32)
    alpha, matrix = layer[..., 3:] / 255, frame.colours.matrix()
    yuv: Floats = (layer[..., 2::-1] - alpha * matrix[:, 3]) @ np.linalg.inv(matrix[:, :3]).T
    y, u, v = (plane.copy() for plane in frame.planes)
    y[rows, columns] = np.clip(y[rows, columns] * (1 - alpha[..., 0]) + yuv[..., 0] + 0.5, 0, 255)
    small = cv2.resize(np.dstack([yuv[..., 1:], alpha]), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    half = slice(rows.start // 2, rows.stop // 2), slice(columns.start // 2, columns.stop // 2)
    for index, plane in enumerate((u, v)):
        plane[half] = np.clip(plane[half] * (1 - small[..., 2]) + small[..., index] + 0.5, 0, 255)
    return replace(frame, planes=(y, u, v))


def paste_area(frame: Frame, box: Box) -> tuple[slice, slice]:
    """The pixels that `paste` covers: whole chroma samples, inside the picture."""

    def span(start: float, end: float, side: int) -> slice:
        length = min(max(round((end - start) * side / 2), 1), side // 2)
        first = min(max(round(start * side / 2), 0), side // 2 - length)
        return slice(2 * first, 2 * (first + length))

    return span(box.y0, box.y1, frame.height), span(box.x0, box.x1, frame.width)
