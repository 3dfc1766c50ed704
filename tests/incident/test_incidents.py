import random

import pytest

from edge.incident import Area, Fire, Incidents
from edge.incident.notices import Cause
from edge.model.event_type import EventType
from edge.region import Box, Verdict
from tests.service.scripted import flame, glint

ALARM, GONE, SUSPECT = EventType.ALARM, EventType.GONE, EventType.SUSPECT
LEFT = Area.from_box("left", Box(0, 0, 0.5, 1))
RIGHT = Area.from_box("right", Box(0.5, 0, 1, 1))


class Watch:
    def __init__(self, **options):
        self.machine = Incidents(**options)
        self.t = 0.0

    def run(self, seconds, *regions, **options):
        notices = []
        for _ in range(round(seconds * 5)):
            self.t += 0.2
            notices += self.machine.observe(regions, self.t, **options)
        return notices

    def acknowledge(self):
        self.machine.tracks[1].acknowledge(self.t)

    def causes(self, seconds, *regions):
        return [notice.cause for notice in self.run(seconds, *regions)]

    def suspects(self):
        return list(self.machine.suspects.open.values())

    def story(self, seconds, *regions, **options):
        return [(notice.type, notice.fire.number) for notice in self.run(seconds, *regions, **options)]


def test_a_fire_alarms_once_on_its_first_frame_with_zone_and_reasons():
    watch = Watch(zones=[LEFT, RIGHT])
    [alarm] = watch.run(0.2, flame(0.7))
    assert (alarm.type, alarm.fire.zone, alarm.fire.reasons) == (ALARM, "right", ("flickers",))
    assert watch.run(600, flame(0.7)) == []


def test_a_fire_that_moves_splits_and_flickers_out_is_one_incident():
    watch = Watch()
    story = []
    for step in range(30):
        story += watch.story(0.2, flame(0.2 + step / 100, id=step))
    for step in range(30):
        story += watch.story(0.2, flame(0.5 - step / 100, id=40), flame(0.5 + step / 100, id=41))
    story += watch.story(10, flame(0.8, id=41))
    story += watch.story(20)
    story += watch.story(5, flame(0.2, id=50), flame(0.8, id=51))
    assert story == [(ALARM, 1)]


def test_pieces_of_one_fire_alarm_once_and_two_fires_twice():
    pieces = [flame(0.2, id=1), flame(0.36, id=2), flame(0.28, id=3)]
    assert Watch().story(5, *pieces, flame(0.8, id=4)) == [(ALARM, 1), (ALARM, 2)]


def test_a_tongue_high_above_its_base_is_the_same_fire():
    assert Watch().story(1, flame(0.5, 0.7, 0.1), flame(0.52, 0.45, 0.03, id=2)) == [(ALARM, 1)]


@pytest.mark.parametrize(("size", "apart"), [(0.01, 0.1), (0.05, 0.2), (0.1, 0.2), (0.35, 0.55)])
def test_fires_side_by_side_are_two(size, apart):
    assert len(Watch().story(5, flame(0.2, size=size), flame(0.2 + apart, size=size, id=2))) == 2


def test_a_reused_track_id_far_away_is_another_fire():
    watch = Watch()
    assert watch.story(1, flame(0.2)) + watch.story(1, flame(0.8)) == [(ALARM, 1), (ALARM, 2)]


def test_flame_that_returns_after_gone_sounds_an_unacknowledged_alarm():
    watch = Watch()
    watch.run(1, flame(0.5))
    watch.acknowledge()
    assert watch.story(3600) == [(GONE, 1)]
    [again] = watch.run(1, flame(0.5, id=2))
    assert (again.fire.number, again.cause) == (1, Cause.RETURNED)


def test_blindness_never_means_the_fire_is_out():
    watch = Watch()
    watch.run(1, flame(0.5))
    watch.t += 3600
    assert watch.run(5) + watch.run(600, clear_view=False) == []


def test_marked_growth_after_acknowledgement_alarms_again_but_a_flare_does_not():
    watch = Watch()
    watch.run(5, flame(0.5))
    watch.acknowledge()
    assert watch.run(1, flame(0.5, size=0.2)) + watch.run(60, flame(0.5, size=0.07)) == []
    assert [notice.cause for notice in watch.run(60, flame(0.5, size=0.1))] == [Cause.GROWN]


def test_flame_still_there_after_a_reset_is_a_new_incident():
    watch = Watch()
    watch.run(1, flame(0.5))
    watch.machine.reset(1)
    assert watch.story(1, flame(0.5)) == [(ALARM, 2)]


def test_a_resumed_incident_keeps_its_number():
    watch = Watch()
    watch.machine.resume(Fire(7, flame(0.2).box))
    assert watch.story(5, flame(0.21), flame(0.8, id=2)) == [(ALARM, 7), (ALARM, 1)]


def test_a_mask_holds_flame_until_it_is_outgrown():
    watch = Watch(masks=[Area("flare", ((0.4, 0.4), (0.6, 0.4), (0.6, 0.6), (0.5, 0.65), (0.4, 0.6)))])
    assert watch.run(60, flame(0.5, size=0.15), glint(0.42)) == watch.suspects() == []
    assert watch.story(1, flame(0.5, size=0.3)) == [(ALARM, 1)]
    assert watch.story(120, flame(0.5, size=0.1)) == [(GONE, 1)]  # back inside, it is the permitted flame
    assert watch.causes(1, flame(0.5, size=0.3)) == [Cause.RETURNED]


def test_a_masked_flare_beside_a_fire_does_not_keep_it_burning():
    watch, flare = Watch(masks=[LEFT]), flame(0.47, id=2)
    assert watch.story(1, flare, flame(0.56)) + watch.story(60, flare) == [(ALARM, 1), (GONE, 1)]


def test_a_mask_drawn_over_an_open_incident_does_not_silence_it():
    watch = Watch()
    watch.run(1, flame(0.2))
    watch.acknowledge()
    watch.machine.masks = [LEFT]
    assert watch.run(60, flame(0.2)) == []
    assert watch.causes(5, flame(0.2, size=0.2)) == [Cause.GROWN]


def test_the_parts_of_a_front_are_one_fire_although_they_are_confirmed_in_turn():
    xs, watch = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7), Watch()

    def front(*confirmed):
        return [flame(x, id=n) if n in confirmed else glint(x, size=0.05, id=n) for n, x in enumerate(xs)]

    assert watch.story(0.4, *front(0, 2)) + watch.story(1, *front(0, 2, 5)) == [(ALARM, 1)]


def test_after_acknowledgement_a_separate_seat_alarms_but_a_tongue_or_a_slow_move_does_not():
    watch = Watch()
    watch.run(5, flame(0.5, size=0.08))
    watch.acknowledge()
    assert watch.run(20, flame(0.5, size=0.08), flame(0.5, 0.44, 0.02, id=2)) == []
    for step in range(20):
        assert watch.run(0.2, flame(0.5 - step / 100, size=0.08)) == []
    assert watch.run(40, flame(0.3, size=0.08)) == []
    [alarm] = watch.run(3, flame(0.3, size=0.08), flame(0.42, size=0.08, id=3))
    assert (alarm.cause, alarm.fire.box) == (Cause.SEAT, flame(0.42, size=0.08).box)


def test_flame_that_reaches_another_zone_alarms_once_and_flame_on_a_border_does_not():
    watch = Watch(zones=[LEFT, RIGHT])
    assert len(watch.run(5, flame(0.49)) + watch.run(5, flame(0.51))) == 1
    watch = Watch(zones=[LEFT, RIGHT])
    notices = [each for step in range(50) for each in watch.run(0.4, flame(0.3 + step / 100))]
    assert [(each.cause, each.fire.zone) for each in notices] == [
        (Cause.DETECTED, "left"),
        (Cause.SPREAD, "right"),
    ]


def test_a_fire_that_died_down_after_acknowledgement_alarms_when_it_flares_up():
    watch = Watch()
    watch.run(5, flame(0.5, size=0.2))
    watch.acknowledge()
    assert watch.run(300, flame(0.5, size=0.03)) == []
    assert watch.causes(3, flame(0.5, size=0.2)) == [Cause.GROWN]


def test_an_unresolved_suspect_is_announced_after_30_s_and_keeps_its_number():
    watch = Watch()
    assert watch.run(29, glint(0.5)) == []
    assert watch.story(120, glint(0.5)) == [(SUSPECT, 1)]
    assert watch.story(1, flame(0.5)) == [(ALARM, 1)]
    assert watch.run(60, flame(0.5)) == watch.suspects() == []


def test_a_suspect_that_comes_and_goes_does_not_pester_the_room():
    watch = Watch()
    story = [event for _ in range(8) for event in watch.story(40, glint(0.5)) + watch.story(40)]
    assert story == [(SUSPECT, 1), (GONE, 1)]


def test_the_zoom_promotes_a_suspect_which_then_burns_while_the_wide_camera_suspects_it():
    watch = Watch()
    watch.run(1, glint(0.5))
    box = glint(0.5).box
    [alarm] = watch.machine.promote(box, 0.99, watch.t)
    assert (alarm.cause, alarm.fire.confidence) == (Cause.ZOOM, 0.99)
    assert watch.machine.promote(box, 0.99, watch.t) == watch.run(120, glint(0.5)) == []
    assert watch.story(31, glint(0.54)) == [(GONE, 1)]


def test_a_fire_that_only_the_zoom_camera_sees_lasts_while_it_keeps_saying_so():
    watch, box = Watch(), glint(0.5).box
    watch.machine.promote(box, 0.9, watch.t)
    for _ in range(4):
        assert watch.run(20) == watch.machine.promote(box, 0.0, watch.t) == []
    assert watch.story(31) == [(GONE, 1)]


def test_a_dismissed_suspect_is_not_announced_until_the_dismissal_is_withdrawn():
    watch = Watch()
    watch.run(1, glint(0.5))
    [lamp] = watch.suspects()
    watch.machine.set_dismissed(lamp.id, True)
    assert watch.run(600, glint(0.5)) == []
    [beside] = watch.run(31, glint(0.5), glint(0.53, id=2))
    assert beside.fire.box == glint(0.53).box
    watch.machine.set_dismissed(lamp.id, False)
    assert watch.story(29, glint(0.5), glint(0.53, id=2)) == []
    assert watch.story(2, glint(0.5), glint(0.53, id=2)) == [(SUSPECT, 2)]


def test_a_dismissal_never_holds_back_an_alarm():
    watch = Watch()
    watch.run(1, glint(0.5))
    watch.machine.set_dismissed(watch.suspects()[0].id, True)
    assert watch.story(1, flame(0.5, size=0.01)) == [(ALARM, 1)]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_happens_every_flame_lies_in_an_incident_the_room_knows_as_burning(seed):
    rng = random.Random(seed)
    machine, burning, regions, t = Incidents(), set(), [], 0.0
    for _ in range(1000):
        t += rng.choice([0.07, 0.2, 1, 40])
        if rng.random() < 0.05:
            regions = [
                flame(rng.random(), rng.random(), rng.uniform(0.01, 0.3), id, rng.choice(list(Verdict)))
                for id in range(rng.randrange(4))
            ]
        notices = []
        suspects = list(machine.suspects.open.values())
        if machine.tracks and rng.random() < 0.05:
            number = rng.choice(list(machine.tracks))
            if rng.random() < 0.5:
                machine.tracks[number].acknowledge(t)
            else:
                machine.reset(number)
                burning.discard(number)
        if suspects and rng.random() < 0.05:
            notices += machine.set_dismissed(rng.choice(suspects).id, rng.random() < 0.7)
        if suspects and rng.random() < 0.02:
            notices += machine.promote(rng.choice(suspects).region.box, 1, t)
        for notice in notices + machine.observe(regions, t):
            if notice.type is ALARM:
                burning.add(notice.fire.number)
            elif notice.type is GONE:
                burning.discard(notice.fire.number)
        boxes = {number: track.fire.box for number, track in machine.tracks.items() if not track.gone}
        assert set(boxes) == burning
        for region in regions:
            assert not region.fire or any(region.box.share_inside(box) > 0.999 for box in boxes.values())
