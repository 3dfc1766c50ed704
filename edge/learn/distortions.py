"""What a worse camera or link would make of the same scene."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import TypeAlias

import av
import cv2
import numpy as np

from edge.capture.decode import to_frame
from edge.frame import Frame, Picture
from edge.learn.playback import scaled

Distortion: TypeAlias = Callable[[Iterable[Frame]], Iterator[Frame]]

HEAVY_COMPRESSION = {"crf": "36"}
_GAMMA = 2.2


def five_fps(frames: Iterable[Frame]) -> Iterator[Frame]:
    last = -1
    for frame in frames:
        if (tick := int(frame.t * 5 + 1e-3)) > last:
            last = tick
            yield frame


def half_size(frames: Iterable[Frame]) -> Iterator[Frame]:
    return (scaled(frame, (frame.width // 4 * 2, frame.height // 4 * 2)) for frame in frames)


def compressed(frames: Iterable[Frame], quality: Mapping[str, str] = HEAVY_COMPRESSION) -> Iterator[Frame]:
    """Through x264 and back, as a camera would send it: one thread, no B-frames."""
    frames = iter(frames)
    first = next(frames)
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    size = encoder.width, encoder.height = first.width // 2 * 2, first.height // 2 * 2
    encoder.pix_fmt, encoder.time_base, encoder.framerate = "yuv420p", Fraction(1, 25), Fraction(25)
    encoder.options = {"preset": "superfast", "tune": "zerolatency", **quality}
    encoder.thread_count = decoder.thread_count = 1
    times: deque[float] = deque()
    for index, frame in enumerate(chain([first], frames)):
        times.append(frame.t)
        picture = to_av(scaled(frame, size))
        picture.pts = index
        for packet in encoder.encode(picture):
            for decoded in decoder.decode(packet):
                yield replace(to_frame(decoded, times.popleft()), colours=frame.colours)


def to_av(frame: Frame) -> av.VideoFrame:
    packed = np.concatenate([plane.ravel() for plane in (frame.luma, *frame.chroma)])
    return av.VideoFrame.from_numpy_buffer(packed.reshape(-1, frame.width), "yuv420p")


def noisy(frames: Iterable[Frame], levels: float = 6, seed: int = 0) -> Iterator[Frame]:
    """`levels` is the standard deviation in Y. U and V get half of it."""
    random = np.random.default_rng(seed)
    banks: dict[tuple[float, int], np.typing.NDArray[np.int8]] = {}

    def add_noise(index: int, plane: Picture) -> Picture:
        # A random window on one long draw costs far less than a fresh draw for each frame.
        key = levels / (2 if index else 1), plane.size
        if key not in banks:
            banks[key] = np.round(random.normal(0, key[0], 4 * plane.size)).astype(np.int8)
        noise = banks[key][random.integers(3 * plane.size) :][: plane.size]
        return np.asarray(cv2.add(plane, noise.reshape(plane.shape), dtype=cv2.CV_8U), np.uint8)

    return (_each_plane(frame, add_noise) for frame in frames)


def exposed(frames: Iterable[Frame], stops: float) -> Iterator[Frame]:
    """Light is scaled before the camera's gamma, and each of red, green and blue clips on its own."""
    gain = 2 ** (stops / _GAMMA)
    for frame in frames:
        yield Frame.from_bgr(np.asarray(cv2.convertScaleAbs(frame.bgr(), alpha=gain), np.uint8), frame.t)


def shaken(frames: Iterable[Frame], pixels: float = 2, seed: int = 0) -> Iterator[Frame]:
    random = np.random.default_rng(seed)
    for frame in frames:
        yield _shifted(frame, *random.uniform(-pixels, pixels, 2))


def _shifted(frame: Frame, x: float, y: float) -> Frame:
    def shift(index: int, plane: Picture) -> Picture:
        scale = 0.5 if index else 1
        shown = (frame.luma, *frame.chroma)[index]
        matrix = np.array([[1, 0, x * scale], [0, 1, y * scale]])
        return np.asarray(
            cv2.warpAffine(shown, matrix, plane.shape[::-1], borderMode=cv2.BORDER_REPLICATE), np.uint8
        )

    return _each_plane(frame, shift)


def monochrome(frames: Iterable[Frame]) -> Iterator[Frame]:
    return (frame.grey() for frame in frames)


def _each_plane(frame: Frame, change: Callable[[int, Picture], Picture]) -> Frame:
    y, u, v = (change(index, plane) for index, plane in enumerate(frame.planes))
    return replace(frame, planes=(y, u, v))
