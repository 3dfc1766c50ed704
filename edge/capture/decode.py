"""PyAV's frames as ours, without copying their planes."""

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Colorspace

from edge.frame import Colours, Frame


def to_frame(decoded: VideoFrame, t: float) -> Frame:
    if decoded.format.name not in ("yuv420p", "yuvj420p"):
        return Frame.from_bgr(np.asarray(decoded.to_ndarray(format="bgr24"), np.uint8), t)
    full_range = decoded.format.name == "yuvj420p" or decoded.color_range == ColorRange.JPEG
    weights = (0.2126, 0.0722) if decoded.colorspace == Colorspace.ITU709 else (0.299, 0.114)
    y, u, v = (
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
        for plane in decoded.planes
    )
    return Frame((y, u, v), decoded.width, t, Colours(*weights, full_range))
