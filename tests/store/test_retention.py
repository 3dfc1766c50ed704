from datetime import timedelta

import pytest

from edge.errors import FlamewatchError
from edge.model.events import FireEvent
from edge.store.history import History, Query
from tests.service.scripted import flame
from tests.store.commands import flamewatch, logged

MASK = {"name": "Flare", "box": [0.1, 0.3, 0.4, 0.7]}


def fire(unit, size=1000, false_alarm=False, close=True):
    """Gives its alarm, which has a clip."""
    unit.burn(1, flame(0.8))
    alarm = [each for each in logged(unit.state_dir, "fire") if each.type == "fire.alarm"][-1]
    unit.service.store.save_file(alarm, bytes(size), "clip.mp4")
    if close:
        unit.reset(alarm.incident, false_alarm=false_alarm)
    unit.burn(1)
    return alarm


def wait(unit, days):
    for _ in range(2):
        unit.t += days * 43200
        unit.service.store.step()
    unit.service.store.step()


def numbers(unit, pattern):
    return sorted(
        {
            int(str(file.relative_to(unit.state_dir)).rpartition("/0000")[2][:2])
            for file in unit.state_dir.glob(pattern)
        }
    )


def left(unit):
    """The incidents that have a record, a clip and a negative, and the count of held flame's pictures."""
    with History(unit.state_dir) as history:
        records = sorted(each.number for each in history.search(Query()))
    media = numbers(unit, "evidence/*/*/*.mp4"), numbers(unit, "false-alarms/*")
    return records, *media, len(list(unit.state_dir.glob("held/*/*")))


@pytest.fixture
def unit(start):
    unit = start(mask=[MASK])
    unit.burn(1, flame(0.25))
    fire(unit, false_alarm=True)
    fire(unit, false_alarm=True)
    fire(unit, close=False)
    unit.service.api.act_on_media(logged(unit.state_dir, "fire", words="reset")[1].incident_id, "keep", "Ada")
    return unit


def test_nothing_ages_out_until_a_limit_is_set_and_then_open_and_kept_incidents_stay(unit):
    everything = ([1, 2, 3], [1, 2, 3], [1, 2], 1)
    wait(unit, 40)
    assert left(unit) == everything
    unit.reload(evidence={"media_days": 30, "record_days": 60})
    unit.restart()
    assert left(unit) == everything  # they were first noted 20 days ago
    wait(unit, 12)
    assert left(unit) == ([1, 2, 3], [2, 3], [2], 0)
    assert logged(unit.state_dir, "media")[-1].type == "media.expired"
    unit.reset(3)
    wait(unit, 30)
    assert left(unit) == ([2, 3], [2, 3], [2], 0) and not logged(unit.state_dir, "flame")
    assert (
        len([each for each in logged(unit.state_dir) if isinstance(each, FireEvent) and each.incident == 3])
        >= 2
    )
    unit.stop()
    flamewatch("incidents", "release", 2, "-c", unit.path, "--by", "Bo")
    unit.start()
    unit.work()
    assert left(unit) == ([3], [3], [], 0) and logged(unit.state_dir, "media")[-1].type == "media.expired"


@pytest.mark.parametrize("years", [-57, 72])
def test_a_wrong_clock_ages_nothing(unit, years):
    unit.reload(evidence={"media_days": 2, "record_days": 2})
    for error in (years, 0, years):
        unit.clock_error = timedelta(days=365 * error)
        wait(unit, 0.25)
        unit.restart()
    assert left(unit) == ([1, 2, 3], [1, 2, 3], [1, 2], 1)
    wait(unit, 2)
    assert left(unit) == ([2, 3], [2, 3], [2], 0)


def test_deleting_takes_the_negatives_and_a_clip_that_comes_late(unit):
    alarm = fire(unit, false_alarm=True, close=False)
    with pytest.raises(FlamewatchError, match="is open"):
        unit.service.api.act_on_media(alarm.incident_id, "delete", "Bo")
    unit.reset(alarm.incident, false_alarm=True)
    unit.work()
    unit.service.api.act_on_media(alarm.incident_id, "delete", "Bo")
    unit.service.store.save_file(alarm, b"the whole clip", "clip.mp4")
    unit.work()
    assert left(unit)[1:3] == ([1, 2], [1, 2])


def test_an_alarm_that_is_no_longer_called_false_is_no_negative(unit):
    reset = logged(unit.state_dir, "fire", words="reset")[0]
    unit.service.store.add(reset.model_copy(update={"id": "again", "amends": True, "false_alarm": False}))
    unit.work()
    assert left(unit)[1:3] == ([1, 2, 3], [2])


def test_a_command_on_a_stopped_unit_leaves_its_outbox_alone(unit, room):
    room.stop()
    unit.reset(3)
    unit.stop()
    flamewatch("incidents", "delete-media", 1, "-c", unit.path, "--by", "Bo")
    assert left(unit)[1:3] == ([2, 3], [2]) and logged(unit.state_dir, "media")[-1].by == "Bo"
    assert "kept from deletion" in flamewatch("incidents", "show", 2, "-c", unit.path)
    assert "Not yet delivered" in flamewatch("incidents", "show", 3, "-c", unit.path)


def test_a_quota_full_of_kept_media_is_a_trouble_and_the_next_alarm_still_has_its_own(start):
    unit = start(evidence={"quota_mb": 1})
    kept = fire(unit, 950_000)
    unit.service.api.act_on_media(kept.incident_id, "keep", "Ada")
    unit.restart()
    for _ in range(3):
        fire(unit, 70_000)
    assert left(unit)[1] == [1, 4] and "store.kept" in unit.troubles()
    unit.service.api.act_on_media(kept.incident_id, "release", "Ada")
    unit.run(6)
    assert "store.kept" not in unit.troubles()


def test_held_flame_has_a_share_of_its_own(start, monkeypatch):
    monkeypatch.setattr("edge.incident.manager.HELD_INTERVAL_S", 1)
    unit = start(mask=[MASK], evidence={"quota_mb": 1})
    unit.burn(60, flame(0.25))
    files, events = list(unit.state_dir.glob("held/*/*")), logged(unit.state_dir, "flame")
    assert 80_000 < sum(file.stat().st_size for file in files) <= 100_000 and len(files) < len(events)
    assert {file.stem for file in files} == {each.id for each in events[-len(files) :]}
