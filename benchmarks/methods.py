"""The speed of the four published methods: python -m benchmarks.methods CORPUS

Plays every 320×240 clip of the corpus through `edge.Detector`, with each frame analysed, in CPU time.
"""

import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import typer

from edge import Detector
from edge.choices import Method
from edge.detect.stages import ANALYSIS_HZ
from edge.frame import Frame
from edge.learn.corpus import read_clips
from edge.learn.footage import analysed_frames

FRAMES = 60  # of each clip


def frames_a_second(method: Method, frames: list[Frame]) -> float:
    detector = Detector(method)
    start = time.process_time()
    for frame in frames:
        detector.observe(frame)
    return len(frames) / (time.process_time() - start)


def main(corpus: Path) -> None:
    clips = []
    for clip in read_clips(corpus):
        first = next(analysed_frames(clip))
        if (first.width, first.height) == (320, 240):
            frames = islice(analysed_frames(clip), FRAMES)
            clips.append([replace(frame, t=n / ANALYSIS_HZ) for n, frame in enumerate(frames)])
    print(f"{len(clips)} clips")
    print("| method | fps, median clip | fps, slowest clip |\n---|---|---|")
    for method in (Method.FLOW, Method.DYNAMICS, Method.WORDS, Method.CORNERS):
        frames_a_second(method, clips[0])  # the first calls compile or load the kernels
        rates = [frames_a_second(method, frames) for frames in clips]
        print(f"| `{method}` | {np.median(rates):.0f} | {min(rates):.0f} |")


if __name__ == "__main__":
    typer.run(main)
