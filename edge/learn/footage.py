"""A clip as the detector would see it."""

import math
from collections.abc import Iterator
from itertools import takewhile

from edge.capture.video import read_video
from edge.detect.clock import AnalysisClock
from edge.detect.stages import ANALYSIS_HZ
from edge.frame import Frame
from edge.learn.corpus import Clip


def analysed_frames(clip: Clip, until: float = math.inf, rate: float = ANALYSIS_HZ) -> Iterator[Frame]:
    clock = AnalysisClock()
    clock.rate = rate
    return filter(clock.admits, takewhile(lambda frame: frame.t <= until, read_video(clip.path)))
