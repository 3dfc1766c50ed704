"""Small videos, written as other programs write them."""

from fractions import Fraction

import av
import numpy as np

from edge import Box

ORANGE = (20, 120, 240)
FLAME_BOX = Box(0.6, 0.4, 0.75, 0.8)


def card(index=0, size=(96, 64)):
    """Dark grey with an orange top left quarter, and a noisy last row so that every frame takes space."""
    width, height = size
    picture = np.full((height, width, 3), 40, np.uint8)
    picture[: height // 2, : width // 2] = ORANGE
    picture[-8:] = np.random.default_rng(index).integers(0, 255, (8, width, 1))
    return picture


def write_video(
    path,
    pictures,
    *,
    codec="libx264",
    pixels="yuv420p",
    fps=25,
    times=None,
    rotation=0,
    pixel_aspect=None,
    format=None,
    **options,
):
    pictures = list(pictures)
    with av.open(f"file:{path}", "w", format=format, container_options=options) as container:
        stream = container.add_stream(codec, rate=fps)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        stream.codec_context.thread_count = 1
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            if times:
                frame.pts, frame.time_base = round(times[index] * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def cards(count, size=(96, 64)):
    return (card(index, size) for index in range(count))
