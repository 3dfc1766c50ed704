from pathlib import Path

import pytest

from edge import Box, Region, Verdict
from edge.incident import Fire, Notice
from edge.learn.corpus import Clip
from edge.learn.evaluation.measures import Score, Share, measure
from edge.model.event_type import EventType

FIRE_BOX = Box(0.5, 0.5, 1, 1)
ELSEWHERE = Box(0, 0, 0.1, 0.1)
BURNS = Clip(Path("burns.mp4"), "yard", 0, ((3, 8),), fire_box=FIRE_BOX)
QUIET = Clip(Path("quiet.mp4"), "hall", 0, unsure_intervals=((5, 6),))


def scored(clip, *alarms, kind=EventType.ALARM, decoy=None, seconds=10):
    score = Score(clip, decoy)
    for t, box in alarms:
        score.add(t, [], [Notice(kind, Fire(1, box))])
    score.add(seconds, [], [])
    return score


@pytest.mark.parametrize(
    ("t", "box", "delay"),
    [
        (4.5, FIRE_BOX, 1.5),
        (4.5, Box(0.25, 0.25, 0.75, 0.75), 1.5),
        (4.5, Box(0.24, 0.25, 0.75, 0.75), None),
        (2.9, FIRE_BOX, None),
        (8.1, FIRE_BOX, None),
    ],
)
def test_found_needs_visible_flame_and_a_quarter_of_the_box(t, box, delay):
    assert scored(BURNS, (t, box)).delay == delay


def test_the_delay_is_to_the_first_alarm_on_the_flame():
    assert scored(BURNS, (3.5, ELSEWHERE), (5, FIRE_BOX), (7, FIRE_BOX)).delay == 2


def test_a_suspect_notices_a_fire_but_does_not_find_it():
    score = scored(BURNS, (4, FIRE_BOX), kind=EventType.SUSPECT)
    score.add(4, [Region(1, FIRE_BOX, Verdict.SUSPECT, 0.3)], [])
    assert score.noticed and not score.found


def test_false_alarms_are_counted_by_clip_and_by_hour_of_original_footage():
    measures = measure(
        [
            scored(QUIET, (1, ELSEWHERE), (9, FIRE_BOX), seconds=900),
            scored(QUIET, (5.5, ELSEWHERE), seconds=450),
            scored(QUIET, (1, ELSEWHERE), kind=EventType.SUSPECT, seconds=450),
            scored(BURNS, (4, ELSEWHERE), seconds=900),
        ]
    )
    assert measures.false_alarm_clips == Share(1, 3)
    assert (measures.alarms_an_hour, measures.suspects_an_hour) == (4, 2)


def test_with_a_decoy_only_alarms_on_it_are_false():
    assert scored(QUIET, (1, FIRE_BOX), decoy=ELSEWHERE).right
    both = scored(BURNS, (4, FIRE_BOX), (5, ELSEWHERE), decoy=ELSEWHERE)
    assert both.found and both.false_alarms == 1


def test_ignitions_join_the_delays_and_nothing_else():
    fires = [scored(BURNS, (4, FIRE_BOX)), scored(BURNS)]
    measures = measure(fires, [scored(BURNS, (5, FIRE_BOX)), scored(BURNS, (8, FIRE_BOX))])
    assert measures.found == Share(1, 2)
    assert (measures.delay_median_s, measures.delay_90th_s) == pytest.approx((2, 4.4))


def test_frame_accuracy_balances_the_classes_and_skips_the_start_and_replays():
    fire = [Region(1, FIRE_BOX, Verdict.FIRE, 0.9)]
    score = Score(BURNS)
    for t, regions in [(1, fire), (3, []), (4, fire), (5, fire), (6, fire), (9, fire), (10, [])]:
        score.add(t, regions, [])
    score.add(9, fire, [], replayed=True)
    assert measure([score]).frame_accuracy == (3 / 4 + 1 / 2) / 2
