"""PyAV's frames as ours: upright, in 8-bit 4:2:0, and without copying where they already are."""

from dataclasses import replace

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange

from edge.frame import Colours, Frame

# Luma weights of red and blue by FFmpeg's AVColorSpace. Any other is taken for BT.601, as FFmpeg takes it.
_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_BT601 = (0.299, 0.114)


def to_frame(decoded: VideoFrame, t: float, pixel_aspect: float = 1.0, rotate: int = 0) -> Frame:
    """Turned as its source flags it, and then by `rotate` degrees clockwise."""
    return _as_stored(decoded, t, pixel_aspect).rotated(rotate - 90 * round(decoded.rotation / 90))


def _as_stored(decoded: VideoFrame, t: float, pixel_aspect: float) -> Frame:
    name = decoded.format.name
    if not name.startswith(("yuv", "nv", "yuyv", "uyvy")):
        bgr = np.asarray(decoded.to_ndarray(format="bgr24", threads=1), np.uint8)
        return replace(Frame.from_bgr(bgr, t), pixel_aspect=pixel_aspect)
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
    return Frame((y, u, v), decoded.width, t, colours, pixel_aspect)
