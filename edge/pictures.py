"""An event's pictures, encoded by the first thread that needs them and never by the one that alarms."""

import logging
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Frame, Picture
from edge.region import Box

log = logging.getLogger(__name__)

WIDE_WIDTH = 1280  # it travels with the alarm, perhaps over a mobile link
ZOOM_WIDTH = 1920
_QUALITY = 82

PictureSource: TypeAlias = bytes | Path | Callable[[], bytes]
Hidden: TypeAlias = NDArray[np.uint8]  # a coarse map of a picture: 1 where it must not be seen

EVERYTHING: Hidden = np.ones((1, 1), np.uint8)
_MAP = (480, 270)
_GREY = 128  # in every plane of BGR and of YUV


def hidden_by(polygons: Sequence[Sequence[tuple[float, float]]]) -> Hidden | None:
    hidden = np.zeros(_MAP[::-1], np.uint8)
    for polygon in polygons:  # one by one, since overlaps would cancel
        cv2.fillPoly(hidden, [(np.array(polygon) * _MAP).astype(np.int32)], 1)
    return np.asarray(cv2.dilate(hidden, np.ones((3, 3), np.uint8)), np.uint8) if polygons else None


def blank(picture: Picture, hidden: Hidden) -> None:
    picture[cv2.resize(hidden, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0] = _GREY


def jpeg(
    frame: Frame, max_width: int = ZOOM_WIDTH, box: Box | None = None, hidden: Hidden | None = None
) -> bytes:
    shrink = math.ceil(frame.width / max_width)  # by a whole factor, which OpenCV does several times faster
    width, height = frame.width // shrink, round(frame.height / frame.pixel_aspect) // shrink
    picture = frame.bgr((width, height))
    if hidden is not None:
        blank(picture, hidden)
    if box:
        line = max(2, width // 400)
        gap = 3 * line  # the line must not hide a small flame
        x0, y0 = max(round(box.x0 * width) - gap, 0), max(round(box.y0 * height) - gap, 0)
        x1, y1 = min(round(box.x1 * width) + gap, width - 1), min(round(box.y1 * height) + gap, height - 1)
        for colour, thickness in (((255, 255, 255), line + 2), ((0, 0, 255), line)):
            cv2.rectangle(picture, (x0, y0), (x1, y1), colour, thickness)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()


class Pictures(Mapping[str, bytes]):
    """JPEGs by name. One that cannot be had reads as empty, so that its event still goes out."""

    def __init__(self, sources: Mapping[str, PictureSource]) -> None:
        self._sources = dict(sources)
        self._encoding = threading.Lock()

    def __getitem__(self, name: str) -> bytes:
        with self._encoding:
            source = self._sources[name]
            if callable(source):
                try:
                    source = source()
                except Exception:
                    log.exception("Cannot encode the %s picture", name)
                    source = b""
                self._sources[name] = source
        try:
            return source.read_bytes() if isinstance(source, Path) else source
        except OSError:
            return b""

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)

    def leave_to(self, name: str, file: Path) -> None:
        """Free a picture's memory, and read it from the file when it is next needed."""
        with self._encoding:
            self._sources[name] = file
