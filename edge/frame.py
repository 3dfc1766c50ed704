"""One picture as the decoder left it, converted only where and when it is asked for."""

from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Picture: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float32]

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

cv2.setNumThreads(1)  # a pool of spinning workers costs more heat than it saves time


@dataclass(frozen=True, slots=True)
class Colours:
    """How Y, U and V become R, G and B: the luma weights of red and blue, and the range of levels."""

    red_weight: float = 0.299
    blue_weight: float = 0.114
    full_range: bool = False

    @cache  # noqa: B019 - there are only a few
    def matrix(self) -> Floats:
        """Rows R, G, B; columns Y, U, V and a constant."""
        red, blue = self.red_weight, self.blue_weight
        green = 1 - red - blue
        luma, chroma, black = (1.0, 1.0, 0) if self.full_range else (255 / 219, 255 / 224, 16)
        u, v = 2 * (1 - blue) * chroma, 2 * (1 - red) * chroma
        gains = np.array([[luma, 0, v], [luma, -u * blue / green, -v * red / green], [luma, u, 0]])
        return np.column_stack([gains, -gains @ [black, 128, 128]]).astype(np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Planes Y, U and V in 4:2:0, at `t` seconds on the source's own rising clock.

    Each plane is C-contiguous, and its rows may be padded beyond the picture's width, as a decoder's are.
    """

    planes: tuple[Picture, Picture, Picture]
    width: int
    t: float
    colours: Colours = Colours()
    pixel_aspect: float = 1.0  # a pixel's width over its height, as the source flags it; many flag none

    @classmethod
    def from_bgr(cls, bgr: Picture, t: float) -> "Frame":
        height, width = bgr.shape[:2]
        even = (
            cv2.copyMakeBorder(bgr, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            if (height % 2 or width % 2)
            else bgr
        )
        packed = np.asarray(cv2.cvtColor(even, cv2.COLOR_BGR2YUV_I420), np.uint8)
        rows, columns = even.shape[:2]
        u, v = packed[rows:].reshape(2, rows // 2, columns // 2)
        return cls((packed[:height], u, v), width, t)

    @property
    def height(self) -> int:
        return int(self.planes[0].shape[0])

    @property
    def aspect(self) -> float:
        """Width over height as it is meant to be shown."""
        return self.pixel_aspect * self.width / self.height

    @property
    def luma(self) -> Picture:
        return self.planes[0][:, : self.width]

    @property
    def chroma(self) -> tuple[Picture, Picture]:
        columns = (self.width + 1) // 2
        return self.planes[1][:, :columns], self.planes[2][:, :columns]

    def bgr(self, size: tuple[int, int] | None = None) -> Picture:
        """The whole picture, at its own size or at (width, height)."""
        size = size or (self.width, self.height)
        yuv = cv2.merge([resize(plane, size) for plane in (self.luma, *self.chroma)])
        return np.asarray(cv2.transform(yuv, self.colours.matrix()[::-1]), np.uint8)

    def rotated(self, degrees: int) -> "Frame":
        """Turned clockwise by a multiple of 90°."""
        if not degrees % 360:
            return self
        turn = _TURNS[degrees % 360]
        y, u, v = (np.asarray(cv2.rotate(plane, turn), np.uint8) for plane in (self.luma, *self.chroma))
        width = y.shape[1]
        if width % 2:  # the detector reads luma in pairs
            y = np.pad(y, ((0, 0), (0, 1)), "edge")
        pixel_aspect = 1 / self.pixel_aspect if degrees % 180 else self.pixel_aspect
        return replace(self, planes=(y, u, v), width=width, pixel_aspect=pixel_aspect)

    def grey(self) -> "Frame":
        neutral = np.full_like(self.planes[1], 128)
        return replace(self, planes=(self.planes[0], neutral, neutral))


def resize(picture: Picture, size: tuple[int, int]) -> Picture:
    """Scale to (width, height), averaging when shrinking so that fine detail does not alias."""
    method = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_LINEAR_EXACT  # alike on ARM
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)
