"""Masks, sensitivities and darkness at set hours. The unit starts on a Friday, at midnight in UTC."""

import random
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from edge import Box, Detector
from edge.frame import Frame
from edge.schedule import in_hours
from edge.store.database import FILE_NAME, Database
from tests.service.scripted import flame
from tests.service.soak import Scenes

FURNACE = {"name": "Furnace", "box": [0.1, 0.4, 0.4, 0.6], "hours": "Mon-Fri 00:00-00:01"}
MONDAY = datetime(2027, 1, 4)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    state = {"synchronised": True}
    monkeypatch.setattr("edge.unit.wall_clock.synchronised", lambda: state["synchronised"])
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield state
    time.tzset()


@pytest.mark.parametrize(
    ("hours", "inside", "outside"),
    [
        ("Mon-Fri 06:00-18:00", [(0, 6), (4, 17.9)], [(0, 5.9), (0, 18), (5, 12)]),
        ("Fri 22:00–06:00", [(4, 22), (5, 5.9)], [(4, 5), (5, 22)]),
        ("sunday 22:00 - 2:00; Tues, THU 9:00-10:00", [(0, 1), (1, 9), (3, 9.5)], [(2, 9), (6, 1)]),
        ("Sat-Mon", [(5, 0), (0, 23.9)], [(1, 0)]),
    ],
)
def test_hours_and_days(hours, inside, outside):
    holds = [in_hours(hours, MONDAY + timedelta(day, hours=hour)) for day, hour in inside + outside]
    assert holds == [True] * len(inside) + [False] * len(outside)


def test_any_text_is_understood_or_refused():
    chance, parts = (
        random.Random(1),
        ["Mon", "fri", "-", ",", ";", " ", "06:00", "24:00", "25:61", "6", "S", "–"],
    )
    understood = 0
    for _ in range(3000):
        with suppress(ValueError):
            in_hours("".join(chance.choices(parts, k=chance.randrange(1, 7))), MONDAY)
            understood += 1
    assert 0 < understood < 3000


@pytest.mark.parametrize(("day", "hours"), [((3, 27), 7), ((10, 30), 9)])
def test_a_night_shift_follows_the_wall_clock_through_daylight_saving(day, hours):
    noon = datetime(2027, *day, 12, tzinfo=UTC)
    times = ((noon + timedelta(hours=n)).astimezone(ZoneInfo("Europe/Berlin")) for n in range(24))
    assert sum(in_hours("Sat 22:00-06:00", each) for each in times) == hours


def test_a_day_shift_mask_ends_on_time_and_what_it_held_is_logged(start, room):
    unit = start(mask=[FURNACE])
    unit.burn(59, flame(0.25))
    assert room.messages == []
    unit.run(2)
    assert [each.type for each in room.messages] == ["fire.alarm"]
    [held] = Database(unit.state_dir / FILE_NAME, create=False).events("type = 'flame.held'")
    assert held.summary == "Flame at north, West yard was held back by the mask 'Furnace'"


@pytest.mark.parametrize("fault", ["unsynchronised", "1970", "jump"])
def test_with_an_untrustworthy_clock_the_more_watchful_setting_applies(start, room, clock, fault):
    zones = [
        {"name": level, "box": box, "sensitivity": level, "hours": hours}
        for level, box, hours in (("low", [0, 0, 0.5, 1], "Thu-Sat"), ("high", [0.5, 0, 1, 1], "Mon"))
    ]
    unit = start(mask=[FURNACE | {"hours": "00:00-24:00"}], zone=zones)

    def levels():
        return [unit.service.api.pipeline().detector.sensitivity_at(flame(x).box) for x in (0.2, 0.5, 0.8)]

    unit.burn(20, flame(0.25))
    assert levels() == ["low", "normal", "normal"] and room.messages == []
    clock["synchronised"] = None if fault == "1970" else False
    unit.clock_error = {"1970": -timedelta(20_800), "jump": timedelta(hours=3)}.get(fault, timedelta())
    if fault == "unsynchronised":
        unit.restart()
    unit.burn(11, flame(0.25))
    assert levels() == ["normal", "high", "high"]
    assert (unit.state.state, unit.troubles()) == ("fire", {"clock"})


def test_the_detector_asks_the_sensitivity_of_each_place():
    def delay(level):
        detector, frames = Detector(), Scenes().fires[0]
        detector.sensitivity_at = lambda box: level if box.shared_area(Box(0, 0, 0.5, 1)) else "normal"
        for n in range(200):
            frame = frames[n % len(frames)]
            if any(
                each.fire for each in detector.observe(Frame(frame.planes, frame.width, n / 5, frame.colours))
            ):
                return n
        return 200

    assert delay("high") < delay("low")


@pytest.mark.parametrize(
    ("hours", "noise", "troubles"),
    [("Fri 00:00-06:00", 4, set()), ("Fri 00:00-06:00", 1, {"wide.frozen"}), ("Sat", 4, {"wide.dark"})],
)
def test_darkness_at_set_hours_is_no_trouble_while_the_camera_shows_life(start, hours, noise, troubles):
    unit = start(wide={"source": "unused", "dark_hours": hours})
    pictures = np.random.default_rng(0).integers(3, 3 + noise, (7, 90, 160, 1), np.uint8).repeat(3, 3)
    unit.run(40, [Frame.from_bgr(picture, 0) for picture in pictures])
    assert unit.troubles() == troubles
