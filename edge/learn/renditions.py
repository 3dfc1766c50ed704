"""Training footage: each clip as it is, and as worse cameras would show it with flames added."""

import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from edge.detect.crops import CONTEXT, Window, cut
from edge.frame import Frame, resize
from edge.learn.composite import Cutout, paste, paste_area
from edge.learn.corpus import Clip
from edge.learn.distortions import amplified, noisy, shaken
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, FlameLabeller, pixel_slices
from edge.learn.playback import scaled
from edge.region import Box


class Rendition(StrEnum):
    PLAIN = "plain"
    ALTERED = "altered"  # another size, rate and gain
    ROUGH = "rough"  # that, and shaken or noisy


# Of each clip, from just before its flame; more of one scene teaches little.
_SECONDS = {Rendition.PLAIN: 16.0, Rendition.ALTERED: 16.0, Rendition.ROUGH: 9.0}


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
        if self.rendition is Rendition.PLAIN:
            return self._staged(rate=15, scale=1)
        random = self._random
        scale = random.choice([1, 0.5] if self.clip.fire else [1, 1, 0.6])
        frames = amplified(
            self._staged(random.choice([15, 15, 10, 5]), scale), 2 ** random.uniform(-0.5, 0.4)
        )
        if self.rendition is Rendition.ROUGH:
            wear, seed = random.uniform(), int(random.integers(1, 1 << 30))
            frames = shaken(frames, random.uniform(0.5, 2.5), seed) if wear < 0.55 else frames
            frames = noisy(frames, random.uniform(2, 8), seed) if wear > 0.45 else frames
        return frames

    def _staged(self, rate: float, scale: float) -> Iterator[Frame]:
        start = max(self.clip.fire_intervals[0][0] - 2, 0) if self.clip.fire else 0.0
        pastes = self.rendition is not Rendition.PLAIN and not self.clip.fire and self.cutouts
        for frame in analysed_frames(self.clip, start + _SECONDS[self.rendition], rate):
            if frame.t < start:
                continue
            frame = _scaled(frame, scale)
            if pastes and not self._recent:
                self._pasted = self._place_flames(frame)
            self._recent.append(frame)
            for cutout, box in self._pasted:
                frame = paste(frame, cutout.at(frame.t), box)
            yield frame

    def _place_flames(self, frame: Frame) -> list[tuple[Cutout, Box]]:
        placed = []
        for x in (0.2, 0.5, 0.8):
            cutout = self.cutouts[self._random.integers(len(self.cutouts))]
            pixels = 4 * 10 ** self._random.uniform()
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
