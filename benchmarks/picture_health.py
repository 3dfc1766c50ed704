"""Picture troubles on every fixed-camera clip of a corpus: as it is, and with each fault laid over it.

python benchmarks/picture_health.py CORPUS
"""

import sys
from collections import Counter
from pathlib import Path

from edge.capture.health import SAMPLE_S, Fault, PictureHealth
from edge.capture.tamper import TamperReference
from edge.capture.video import read_video
from edge.frame import Frame
from edge.learn.corpus import read_clips
from hw_sim.stream import SPOILERS

HEALTHY_S = 60
DEADLINE_S = 30


def one_a_second(path):
    """Forward and back, so that a short clip can be played for as long as a trouble needs."""
    frames = []
    for frame in read_video(path):
        if frame.t >= len(frames):
            frames.append(frame)
    return frames + frames[-2:0:-1]


def watch(health, frames, times):
    faults = set()
    for t in filter(health.due, times):
        frame = frames[int(t / SAMPLE_S) % len(frames)]  # the next one, or a short clip could repeat in step
        health.observe(Frame(frame.planes, frame.width, t, frame.colours))
        faults |= health.faults
    return faults


def main(corpus):
    clips = [clip for clip in read_clips(corpus) if clip.fixed]
    tried, noticed = 0, Counter()
    for index, clip in enumerate(clips):
        frames, health = one_a_second(clip.path), PictureHealth()
        if faults := watch(health, frames, range(HEALTHY_S)):
            print(f"{clip.name}{' (has cuts)' * clip.cuts}: {', '.join(sorted(faults))}")
        elif index % 4 == 0 and not clip.cuts:
            tried += 1
            for fault in Fault:
                spoil = SPOILERS.get(fault)
                spoilt = (
                    [Frame.from_bgr(spoil(each.bgr()), 0) for each in frames[:3]] if spoil else frames[:1]
                )
                later = PictureHealth(TamperReference(health.reference.memory))
                noticed[fault.value] += bool(watch(later, spoilt, range(DEADLINE_S)))
    print(f"{len(clips)} clips. Faults laid over {tried} and noticed within {DEADLINE_S} s: {dict(noticed)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
