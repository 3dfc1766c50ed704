"""The clips that are timed. The corpus has little HD, so its clips are tiled and encoded."""

from dataclasses import replace
from functools import cached_property

import av
import cv2
import numpy as np

from edge.detect.proposer import Proposer
from edge.learn.corpus import model_folder, read_clips
from edge.learn.distortions import to_av
from edge.learn.evaluation.props import ChoppedLamp
from edge.learn.footage import analysed_frames
from edge.learn.playback import MOSAIC_FPS, fitted, mosaic
from edge.region import Box

SECONDS = 10
FIRE_TILE = Box(2 / 3, 2 / 3, 1, 1)
_BITS_A_PIXEL_SECOND = 4e6 / (1920 * 1080)


class Footage:
    def __init__(self, corpus, models, fold, work):
        self.clips = [clip for clip in read_clips(corpus) if clip.fixed]
        self.corpus, self.fold, self.work = corpus, fold, work
        self._models = models
        work.mkdir(parents=True, exist_ok=True)

    def models(self, fold=None):
        """That never met the fold: by default, that of the mosaics."""
        return model_folder(self._models, self.fold if fold is None else fold)

    @cached_property
    def sizes(self):
        def size(clip):
            with av.open(clip.path) as file:
                return (context := file.streams.video[0].codec_context).width, context.height

        return {clip: size(clip) for clip in self.clips}

    def sized(self, width, height, fire):
        return [clip for clip in self.clips if self.sizes[clip] == (width, height) and clip.fire == fire]

    def scene(self, name):
        """A 1080p file, unless its name says otherwise. It is made once and kept."""
        path = self.work / f"{name}-{self.fold}.mp4"
        if not path.exists():
            _encode(path.with_suffix(".partial.mp4"), self._frames(name)).rename(path)
        return path

    @cached_property
    def _cast(self):
        """The nine quiet clips with the most proposals, nine spread over the rest, and the longest fire."""
        clips = [clip for clip in self.clips if clip.fold == self.fold and clip.real_time and not clip.cuts]
        calm = sorted((clip for clip in clips if not clip.fire), key=self._proposals)
        calm, busy = calm[:-9], calm[-9:]
        fire = max((clip for clip in clips if clip.burning(0)), key=lambda clip: clip.fire_intervals[0][1])
        return (
            [clip.path for clip in calm[len(calm) // 18 :: len(calm) // 9][:9]],
            [clip.path for clip in busy],
            fire.path,
        )

    def _proposals(self, clip):
        found = map(Proposer(self.models()).find, analysed_frames(clip, 5))
        return np.mean([len(each) for each in found if each is not None] or [0])

    def _frames(self, name):
        quiet, busy, fire = self._cast
        burning = mosaic([*quiet[:8], fire], SECONDS)
        return {
            "quiet": mosaic(quiet, SECONDS),
            "quiet-4k": mosaic(quiet * 4, SECONDS),
            "busy": mosaic(busy, SECONDS),
            "720p": (fitted(frame, 1280 * 720) for frame in mosaic(quiet, SECONDS)),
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
