"""Suspects. The detector here knows the truth: benchmarks/zoom_verification.py measures the real one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.ptz.scheduler import Scheduler
from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from edge.region import Box, Verdict
from tests.ptz.scene import Scene

SMALL = {"width": 0.6, "fire": False}


def test_a_flame_is_promoted(scene):
    scene.add("flame", 12, flame=True, **SMALL)
    look = scene.next_look()
    assert (look.outcome, look.confidence) == (ZoomOutcome.PROMOTED, 0.9)
    assert look.picture


def test_a_lamp_is_dismissed_once_and_a_flame_beside_it_is_still_found(scene):
    scene.add("lamp", 12, **SMALL)
    assert scene.next_look().outcome is ZoomOutcome.DISMISSED
    scene.controller.targets = [Target("tracked anew", scene.controller.targets[0].box, fire=False)]
    assert scene.next_look().outcome is ZoomOutcome.DISMISSED
    scene.run(300)
    assert scene.oracle.looks == 1
    scene.add("flame", 12.7, flame=True, **SMALL)
    look = scene.next_look()
    assert (look.key, look.outcome) == ("flame", ZoomOutcome.PROMOTED)


def test_a_flame_that_merges_with_a_dismissed_lamp_ends_the_dismissal(scene):
    scene.add("lamp", 12, **SMALL)
    scene.next_look()
    scene.add("flame", 12.5, flame=True, **SMALL)
    scene.controller.targets = [
        Target("lamp", Box.around(t.box for t in scene.controller.targets), fire=False)
    ]
    scene.run(8)
    assert [look.outcome for look in scene.looks] == [
        ZoomOutcome.DISMISSED,
        ZoomOutcome.UNRESOLVED,
        ZoomOutcome.PROMOTED,
    ]


def test_a_dismissal_expires(tmp_path):
    scene = Scene(tmp_path, dismiss_for=60)
    lamp = scene.add("lamp", 12, **SMALL)
    assert scene.next_look().outcome is ZoomOutcome.DISMISSED
    scene.oracle.verdicts[lamp] = Verdict.FIRE
    scene.run(55)
    assert len(scene.looks) == 1
    scene.run(12)
    assert scene.looks[-1].outcome is ZoomOutcome.PROMOTED


def test_a_flame_elsewhere_in_the_zoom_picture_promotes_no_lamp(scene):
    scene.add("masked flare", 14.2, flame=True, **SMALL)
    scene.controller.targets = ()
    scene.add("lamp", 12, **SMALL)
    assert scene.next_look().outcome is ZoomOutcome.DISMISSED


def freeze_on_arrival(scene):
    scene.oracle.reset = lambda: setattr(scene.zoom, "frozen", True)


def turn_away_on_arrival(scene):
    scene.oracle.reset = lambda: scene.unit.head.pan.go(14.5, scene.clock.t)


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        (lambda scene: setattr(scene.zoom, "lost", True), "no picture"),
        (lambda scene: setattr(scene.unit.head, "jammed", True), "did not move"),
        (lambda scene: setattr(scene.unit.zoom, "defocus", 4), "out of focus"),
        (
            lambda scene: scene.oracle.verdicts.update({scene.unit.world.props[0]: Verdict.SUSPECT}),
            "doubtful",
        ),
        (freeze_on_arrival, "frozen"),
        (turn_away_on_arrival, "did not stay"),
    ],
)
def test_only_a_healthy_picture_of_the_right_place_dismisses(scene, fault, says):
    scene.add("lamp", 12, **SMALL)
    fault(scene)
    look = scene.next_look()
    assert look.outcome is ZoomOutcome.UNRESOLVED
    assert says in look.note


def test_a_picture_of_another_place_dismisses_nothing(scene):
    scene.add("lamp", 12, **SMALL)
    render, wide = scene.unit.zoom.render, scene.unit.wide
    scene.unit.zoom.render = lambda t: render(t)[::-1, ::-1].copy() // 2 + wide.render(t)[:270, :480] // 2
    scene.unit.world.props = ()
    assert scene.next_look().outcome is ZoomOutcome.UNRESOLVED


def test_a_fire_cuts_a_look_short(scene):
    scene.add("lamp", 12, **SMALL)
    scene.oracle.reset = lambda: len(scene.controller.targets) == 1 and scene.add("fire", -20)
    assert scene.next_look().key == "fire"


def box_at(number):
    return Box(number / 20, 0.5, number / 20 + 0.01, 0.51)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=12))
def test_every_target_gets_its_turn_and_new_fires_come_first(kinds):
    targets = [Target(number, box_at(number), fire) for number, (fire, _) in enumerate(kinds)]
    scheduler, now, visits = Scheduler(dismiss_for=600), 0.0, []
    while now < 500:
        scheduler.update(targets, now)
        if target := scheduler.choose(now):
            good, bad = (
                (ZoomOutcome.PICTURED, ZoomOutcome.UNVERIFIED)
                if target.fire
                else (ZoomOutcome.DISMISSED, ZoomOutcome.UNRESOLVED)
            )
            now += 5
            scheduler.record(
                target,
                ZoomResult(target.key, target.box, good if kinds[target.key][1] else bad, b"jpeg"),
                now,
            )
            visits.append(target)
        now += 1
    fires = [target for target in targets if target.fire]
    assert visits[: len(fires)] == fires
    for target, (fire, works) in zip(targets, kinds, strict=True):
        assert visits.count(target) == 1 if works and not fire else visits.count(target) >= 2
