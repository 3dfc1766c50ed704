"""The clips that are timed. The corpus has little HD, so its clips are tiled and encoded."""

from dataclasses import replace
from functools import cached_property

import av
import cv2
import numpy as np

from edge.learn.corpus import read_clips
from edge.learn.distortions import to_av
from edge.learn.evaluation.props import ChoppedLamp
from edge.learn.playback import MOSAIC_FPS, mosaic
from edge.region import Box

SECONDS = 10
FIRE = "bonfire-planks"
FIRE_TILE = Box(2 / 3, 2 / 3, 1, 1)
BUSY = (
    *("autostrada-tunnel-portal", "autostrada-dusk-headlights", "autostrada-lanciano-dusk"),
    *("autostrada-low-sun-glare", "city-street-dusk-taxis", "night-street-motorbike"),
    *("night-street-floodlights", "night-crossing-pedestrians", "bar-warm-light"),
)
_BITS_A_PIXEL_SECOND = 4e6 / (1920 * 1080)


class Footage:
    def __init__(self, corpus, work):
        self.clips = read_clips(corpus)
        self.corpus, self.work = corpus, work
        work.mkdir(parents=True, exist_ok=True)
        self._paths = {clip.name: clip.path for clip in self.clips}

    @cached_property
    def sizes(self):
        def size(clip):
            with av.open(clip.path) as file:
                return file.streams.video[0].width, file.streams.video[0].height

        return {clip: size(clip) for clip in self.clips}

    def sized(self, width, height, fire):
        return [clip for clip in self.clips if self.sizes[clip] == (width, height) and clip.fire == fire]

    def scene(self, name):
        """A 1080p file, or 4K for "quiet-4k". It is made once and kept."""
        path = self.work / f"{name}.mp4"
        if not path.exists():
            _encode(path.with_suffix(".partial.mp4"), self._frames(name)).rename(path)
        return path

    def _frames(self, name):
        calm = [clip.path for clip in self.clips if clip.fixed and not clip.fire and clip.name not in BUSY]
        quiet = calm[:: len(calm) // 9][:9]
        burning = mosaic([*quiet[:8], self._paths[FIRE]], SECONDS)
        return {
            "quiet": mosaic(quiet, SECONDS),
            "quiet-4k": mosaic(quiet * 4, SECONDS),
            "busy": mosaic([self._paths[name] for name in BUSY], SECONDS),
            "burning": burning,
            "flickering": _flickering(burning),
            "roving": _roving(mosaic(quiet, SECONDS)),
            "50-lamps": _with_lamps(burning),
        }[name]


def _flickering(frames):
    """The whole picture in a warm light whose brightness jumps from frame to frame."""
    random = np.random.default_rng(0)
    for frame in frames:
        y, u, v = frame.planes
        yield replace(
            frame,
            planes=(
                cv2.convertScaleAbs(y, alpha=random.uniform(0.8, 1.5)),
                cv2.subtract(u, 20),
                cv2.add(v, 20),
            ),
        )


def _roving(frames):
    """For the zoom camera: always another view, or its head would count as stuck and be tested for ever."""
    views = np.random.default_rng(0).uniform(size=(SECONDS * MOSAIC_FPS, 2))
    for index, frame in enumerate(frames):
        shift = views[index // 12] * frame.planes[1].shape // 1
        planes = (
            np.roll(plane, (shift * scale).astype(int), (0, 1))
            for plane, scale in zip(frame.planes, (2, 1, 1), strict=True)
        )
        yield replace(frame, planes=tuple(planes))


def _with_lamps(frames):
    lamps = [
        ChoppedLamp(2 + 0.16 * n, 0.05 + 0.1 * (n % 10), 0.06 + 0.125 * (n // 10), 0.05) for n in range(50)
    ]
    for frame in frames:
        for lamp in lamps:
            frame = lamp.onto(frame)
        yield frame


def _encode(path, frames):
    with av.open(path, "w") as file:
        options = {"preset": "veryfast", "bf": "0", "g": "50", "x264-params": "repeat-headers=1"}
        stream = file.add_stream("libx264", MOSAIC_FPS, options)
        for index, frame in enumerate(frames):
            if not index:
                stream.width, stream.height = frame.width, frame.height
                stream.bit_rate = round(_BITS_A_PIXEL_SECOND * frame.width * frame.height)
            file.mux(stream.encode(to_av(frame)))
        file.mux(stream.encode())
    return path
