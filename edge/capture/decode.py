"""PyAV's frames as ours: upright, in 8-bit 4:2:0, and without copying where they already are."""

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange

from edge.frame import Colours, Frame

# Luma weights of red and blue by FFmpeg's AVColorSpace. Any other is taken for BT.601, as FFmpeg takes it.
_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_BT601 = (0.299, 0.114)
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def to_frame(decoded: VideoFrame, t: float) -> Frame:
    frame = _as_stored(decoded, t)
    turns = round(decoded.rotation / 90) % 4
    if not turns:
        return frame
    y, u, v = (
        np.asarray(cv2.rotate(plane, _TURNS[turns]), np.uint8) for plane in (frame.luma, *frame.chroma)
    )
    width = y.shape[1]
    if width % 2:  # the detector reads luma in pairs
        y = np.pad(y, ((0, 0), (0, 1)), "edge")
    return Frame((y, u, v), width, t, frame.colours)


def _as_stored(decoded: VideoFrame, t: float) -> Frame:
    name = decoded.format.name
    if not name.startswith(("yuv", "nv", "yuyv", "uyvy")):
        return Frame.from_bgr(np.asarray(decoded.to_ndarray(format="bgr24", threads=1), np.uint8), t)
    full_range = name.startswith("yuvj") or decoded.color_range == ColorRange.JPEG
    colours = Colours(*_WEIGHTS.get(decoded.colorspace, _BT601), full_range)
    if name not in ("yuv420p", "yuvj420p"):
        levels = ColorRange.JPEG if full_range else ColorRange.MPEG
        decoded = decoded.reformat(
            format="yuv420p", src_color_range=levels, dst_color_range=levels, threads=1
        )
    y, u, v = (
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
        for plane in decoded.planes
    )
    return Frame((y, u, v), decoded.width, t, colours)
