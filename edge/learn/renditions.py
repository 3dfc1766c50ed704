"""Training footage: each clip as it is, and as a worse camera would show it with flames added."""

import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.detect.crops import CONTEXT, Window, cut
from edge.frame import Frame, resize
from edge.learn.composite import Cutout, paste, paste_area
from edge.learn.corpus import Clip
from edge.learn.evaluation.playback import scaled
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, FlameLabeller, pixel_slices
from edge.region import Box

_SECONDS = 16.0  # of each clip, from just before its flame; more of one scene teaches little


class Rendition(StrEnum):
    PLAIN = "plain"
    ALTERED = "altered"


@dataclass(frozen=True, slots=True)
class Truth:
    """Pixels in neither mask are unknown."""

    flame: NDArray[np.bool_]
    clear: NDArray[np.bool_]
    extent: float  # the side of a square as large as the clip's own flame, in pixels

    def of(self, window: Window) -> bool | None:
        """Whether the window shows flame, or None if that is unclear.

        A scrap of a large fire is unclear: it is often only glow or smoke, and shows no flame's shape.
        """
        inner = window._replace(side=window.side / CONTEXT)
        shown = cut(self.flame.view(np.uint8), inner, 24).mean()
        if shown > 0.02 and shown * window.side**2 > 0.2 * self.extent**2:
            return True
        return False if cut(self.clear.view(np.uint8), window, 24).all() else None


def seeded(*names: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


class Take:
    """One rendition of one clip. Iterate for frames; `truth()` labels the frame just given."""

    def __init__(
        self, clip: Clip, rendition: Rendition, cutouts: Sequence[Cutout], labeller: FlameLabeller
    ) -> None:
        self.clip, self.rendition, self._labeller = clip, rendition, labeller
        # A pasted flame keeps its fold, so that no model meets a scene it will be scored on.
        self.cutouts = [cutout for cutout in cutouts if cutout.fold == clip.fold]
        self._random = seeded(clip.name, rendition.value)
        self._recent: deque[Frame] = deque(maxlen=HALF_SECOND)
        self._pasted: list[tuple[Cutout, Box]] = []

    def __iter__(self) -> Iterator[Frame]:
        start = max(self.clip.fire_intervals[0][0] - 2, 0) if self.clip.fire else 0.0
        altered, random = self.rendition is Rendition.ALTERED, self._random
        rate = random.choice([15, 15, 10, 5]) if altered else 15
        scale, gain = (
            random.choice([1, 0.5] if self.clip.fire else [1, 1, 0.6]),
            2 ** random.uniform(-0.5, 0.4),
        )
        for frame in analysed_frames(self.clip, start + _SECONDS, rate):
            if frame.t < start:
                continue
            if altered:
                frame = _scaled(frame, scale)
                if not self._recent and not self.clip.fire and self.cutouts:
                    self._pasted = self._place_flames(frame)
            self._recent.append(frame)
            for cutout, box in self._pasted:
                frame = paste(frame, cutout.at(frame.t), box)
            yield _exposed(frame, gain) if altered else frame

    def _place_flames(self, frame: Frame) -> list[tuple[Cutout, Box]]:
        placed = []
        for x in (0.2, 0.5, 0.8):
            cutout = self.cutouts[self._random.integers(len(self.cutouts))]
            pixels = 5 * 8 ** self._random.uniform()
            width = min(pixels / frame.width, 0.12)
            placed.append((cutout, cutout.box(frame, x, self._random.uniform(0.25, 0.8), width)))
        return placed

    def truth(self) -> Truth:
        frame, clip = self._recent[-1], self.clip
        flame = np.zeros((frame.height, frame.width), bool)
        clear = np.full_like(flame, not clip.unsure(frame.t))
        if any(start - 0.5 <= frame.t <= end + 1 for start, end in clip.fire_intervals):
            near = clip.fire_box.padded(0.06, 0.06) if clip.fire_box else Box(0, 0, 1, 1)
            clear[pixel_slices(Box(*np.clip(near, 0, 1)), frame.width, frame.height)] = False
        if clip.burning(frame.t) and not clip.unsure(frame.t):
            flame = self._labeller.mask(self._recent, clip.fire_box)
        extent = float(np.sqrt(flame.sum()))
        for cutout, box in self._pasted:
            area = paste_area(frame, box)
            clear[area] = False
            flame[area] = resize(cutout.at(frame.t)[..., 3], flame[area].shape[::-1]) > 128
        return Truth(flame, clear, extent)


def _scaled(frame: Frame, scale: float) -> Frame:
    if scale == 1:
        return frame
    return scaled(frame, (2 * round(frame.width * scale / 2), 2 * round(frame.height * scale / 2)))


def _exposed(frame: Frame, gain: float) -> Frame:
    y, u, v = (
        np.asarray(
            cv2.LUT(plane, np.clip((np.arange(256) - zero) * gain + zero + 0.5, 0, 255).astype(np.uint8)),
            np.uint8,
        )
        for plane, zero in zip(frame.planes, (16, 128, 128), strict=True)
    )
    return replace(frame, planes=(y, u, v))
