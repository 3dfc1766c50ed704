"""What is done to the finished picture: casts, captions and H.264."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from edge.frame import Frame, Picture
from edge.learn.distortions import to_av

# Gains of red, green and blue.
CASTS = {
    "pink": (1.15, 0.9, 1.15),  # infrared light in a camera that is still in colour mode
    "green": (0.85, 1.08, 0.85),
    "blue": (0.8, 0.95, 1.25),
    "amber": (1.25, 0.95, 0.55),  # sodium lamps
}
_INKS = ((81, 90, 240), (210, 16, 146), (145, 54, 34), (165, 42, 179), (235, 128, 128))  # Y, U and V
_MILLISECOND = Fraction(1, 1000)


def tinted(frames: Iterable[Frame], gains: tuple[float, ...]) -> Iterator[Frame]:
    """Each channel is scaled and clips on its own. A picture's own colour is kept on top of the cast."""
    greys = np.clip(np.multiply.outer((np.arange(256) - 16) * 255 / 219, gains[::-1]), 0, 255)
    ramp = Frame.from_bgr(greys.astype(np.uint8)[None].repeat(2, 0).repeat(2, 1), 0)
    luma_of = ramp.luma[0, ::2].copy()
    for frame in frames:
        half = cv2.resize(frame.luma, frame.chroma[0].shape[::-1], interpolation=cv2.INTER_AREA)
        u, v = (
            np.asarray(cv2.addWeighted(own, 1, cv2.LUT(half, tint[0]), 1, -128), np.uint8)
            for own, tint in zip(frame.chroma, ramp.chroma, strict=True)
        )
        luma = np.asarray(cv2.LUT(frame.luma, luma_of), np.uint8)
        yield replace(frame, planes=(luma, u, v))


def captioned(frames: Iterable[Frame], seed: int = 0) -> Iterator[Frame]:
    """A running clock and a name in coloured letters, and a red mark in the corner."""
    random = np.random.default_rng(seed)
    clock, name = (_INKS[index] for index in random.permutation(len(_INKS))[:2])
    left, size = random.uniform(0.05, 0.45), random.uniform(0.8, 1.3)
    for frame in frames:
        planes: list[Picture] = [plane.copy() for plane in frame.planes]
        texts = (f"2021-03-14 02:17:{frame.t + 10:05.2f}", left, 0.08, clock), ("CAM 04", 0.75, 0.95, name)
        for index, plane in enumerate(planes):
            shrink = 2 if index else 1
            width, height = frame.width // shrink, frame.height // shrink
            for text, x, y, ink in texts:
                at = round(x * width), round(y * height)
                cv2.putText(plane, text, at, cv2.FONT_HERSHEY_SIMPLEX, size * width / 1100, (ink[index],))
            plane[8 // shrink : 16 // shrink, 8 // shrink : 16 // shrink] = _INKS[0][index]
        yield replace(frame, planes=(planes[0], planes[1], planes[2]))


def record(frames: Iterable[Frame], path: Path, crf: int) -> None:
    """Through x264 as a camera would, with no B-frames. The file appears whole or not at all."""
    frames = iter(frames)
    first, unfinished = next(frames), path.with_suffix(".partial")
    with av.open(unfinished, "w", "mp4") as container:
        stream = container.add_stream("h264", 15, time_base=_MILLISECOND)
        stream.width, stream.height, stream.codec_context.thread_count = first.width, first.height, 1
        stream.options = {"preset": "superfast", "tune": "zerolatency", "crf": str(crf), "g": "45"}
        for frame in chain([first], frames):
            picture = to_av(frame)
            picture.pts, picture.time_base = round(1000 * (frame.t - first.t)), _MILLISECOND
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    unfinished.replace(path)
