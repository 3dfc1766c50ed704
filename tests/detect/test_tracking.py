from itertools import count

import numpy as np
import pytest

from edge import Box
from edge.detect.clock import AnalysisClock
from edge.detect.persistence import Persistence
from edge.detect.stages import Proposal
from edge.detect.tracker import Tracker
from edge.frame import Frame


def frame(t, level=0):
    return Frame.from_bgr(np.full((16, 16, 3), 40 * (level % 6), np.uint8), t)


def at(x, width=0.1):
    return Proposal(Box(x, 0.4, x + width, 0.5), 0.9)


@pytest.mark.parametrize("fps", [5, 10, 15, 24, 25, 29.97, 50, 60])
@pytest.mark.parametrize("jitter", [0, 0.008])
def test_the_clock_takes_fifteen_frames_a_second_or_all_there_are(fps, jitter):
    times = np.arange(0, 20, 1 / fps)
    times += np.random.default_rng(0).uniform(-jitter, jitter, len(times))
    clock = AnalysisClock()
    assert sum(clock.admits(frame(t, i)) for i, t in enumerate(times)) == pytest.approx(
        20 * min(fps, 15), abs=1
    )


def test_repeated_frames_are_skipped_but_a_still_scene_is_not_ignored():
    padded, still = AnalysisClock(), AnalysisClock()
    assert sum(padded.admits(frame(i / 25, i // 5)) for i in range(250)) == 50
    assert sum(still.admits(frame(i / 25)) for i in range(250)) >= 15


def test_repeats_that_compression_has_roughened_are_skipped_but_faint_motion_is_not():
    def shown(t, level):
        return Frame.from_bgr(np.full((16, 16, 3), level, np.uint8), t)

    padded, faint = AnalysisClock(), AnalysisClock()
    admitted = [i for i in range(150) if padded.admits(shown(i / 15, 150 * (i // 3 % 2) + 12 * (i % 3 == 1)))]
    assert admitted[3:] == list(range(3, 150, 3))
    assert all(faint.admits(shown(i / 15, 12 * (i % 2))) for i in range(150))


def test_a_track_follows_its_flame_and_survives_a_short_gap():
    tracker = Tracker(count(1))
    for step in range(10):
        assert [track.id for track in tracker.update([at(0.1 + 0.03 * step)], step / 15)] == [1]
    tracker.update([], 1.0)
    assert [track.id for track in tracker.update([at(0.38), at(0.8)], 1.4)] == [1, 2]
    assert tracker.update([], 2.5) == []


def test_the_likelier_track_keeps_a_merged_proposal():
    tracker = Tracker(count(1))
    _, fire = tracker.update([at(0.1, 0.3), at(0.45)], 0)
    fire.confidence = 0.4
    tracker.update([at(0.1, 0.45)], 0.1)
    assert fire.seen == 0.1


@pytest.mark.parametrize("fps", [5, 15])
def test_flame_must_last_to_be_fire_and_then_outlasts_a_flicker(fps):
    tracker, judge, recent, burning = Tracker(count(1)), Persistence(1.0), [], []
    for t in np.arange(0, 8, 1 / fps):
        recent.append(frame(t))
        lit = t < 0.5 or 2 <= t < 4 or 4.3 <= t < 5
        if judge.judge(tracker.update([at(0.5)] * bool(lit), t), recent):
            burning.append(t)
    assert burning[0] == pytest.approx(3, abs=0.21)
    assert np.diff(burning).max() < 1.5 / fps
    assert 5 < burning[-1] < 6.1
