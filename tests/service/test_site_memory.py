"""Teaching a camera, through the real service and detector.

A painted flame plays the nuisance: its evidence is capped a little over the alarm line, where real ones peak.
"""

import base64
import json
import re
import signal
from functools import cache

import cv2
import numpy as np
import pytest

from edge import Box, FlamewatchError
from edge.capture.tamper import forget_reference
from edge.detect.evidence import TrackEvidence
from edge.fluid_flame import FluidFlame
from edge.frame import Frame
from edge.model.commands import IncidentCommand
from edge.scan.lessons import read_lessons
from edge.scan.replay_report import upper_bound
from edge.unit.site_memory_file import unpacked
from hw_sim.receiver import Receiver
from tests.footage.media import write_video
from tests.service.stepped import SteppedUnit
from tests.store.commands import flamewatch, logged

PLACE = Box(0.55, 0.3, 0.75, 0.8)
FPS = 10


@cache
def pictures(lit, view=0):
    random = np.random.default_rng(view)
    ground = cv2.resize(
        random.integers(30, 150, (36, 64, 3), np.uint8), (320, 180), interpolation=cv2.INTER_NEAREST
    )
    flame, made = FluidFlame(0), []
    for index in range(4 * FPS):
        made.append(picture := cv2.add(ground, random.integers(0, 3, ground.shape, np.uint8)))
        if lit:
            flame.paint(picture, 1 + index / FPS, PLACE)
    return made


@pytest.fixture
def evidence(monkeypatch):
    real, cap = TrackEvidence.log_odds, {"most": 2.5}
    monkeypatch.setattr(TrackEvidence, "log_odds", lambda *given: min(real(*given), cap["most"]))
    return cap


@pytest.fixture
def unit(tmp_path, evidence):
    with Receiver() as room:
        yield (unit := SteppedUnit(tmp_path, room, real_detector=True))
        unit.kill()


def alarms(unit, seconds=6, lit=True, view=0):
    unit.run(seconds, [Frame.from_bgr(each, 0) for each in pictures(lit, view)], FPS)
    return [each.number for each in unit.state.incidents if each.alarmed]


def learnt(unit):
    return unit.service.api.pipeline().site.describe()


def memory(unit, *words):
    return flamewatch("memory", "--config", unit.path, *words)


def test_a_false_alarm_happens_once_and_plain_flame_there_still_alarms(unit, evidence):
    assert alarms(unit, 12) == [1]
    unit.reset(1, false_alarm=True)
    assert alarms(unit) == []
    assert [(each["name"], each["by"], each["set_aside"]) for each in learnt(unit)] == [
        ("Incident 1", "Ada", None)
    ]
    assert Box(*learnt(unit)[0]["box"]).shared_area(PLACE)
    unit.restart()
    assert alarms(unit) == []
    evidence["most"] = 99
    assert alarms(unit) == [2]


def test_nothing_is_learnt_from_an_alarm_until_a_person_calls_it_false_and_that_can_be_undone(unit):
    assert alarms(unit) == [1]
    unit.reset(1)
    assert alarms(unit, 2) == [2] and not learnt(unit)
    alarms(unit, 4, lit=False)
    unit.reset(2)
    unit.restart()
    unit.reset(1, "Bo", false_alarm=True)
    assert alarms(unit) == []
    unit.service.api.command(IncidentCommand(action="unmark", incident=1, by="Bo"))
    assert not learnt(unit) and alarms(unit) == [3]
    unit.reset(3, false_alarm=True)
    unit.service.api.forget(None, learnt(unit)[0]["id"], "Cy")
    unit.work()
    unit.restart(killed=True)
    assert not learnt(unit) and alarms(unit) == [4]


def test_a_verdict_reached_before_the_teaching_raises_no_second_alarm(unit, monkeypatch):
    assert alarms(unit) == [1]
    pipeline = unit.service.api.pipeline()
    detect = pipeline.detect

    def while_an_operator_acts(*given):
        regions = detect(*given)
        monkeypatch.setattr(pipeline, "detect", detect)
        unit.reset(1, false_alarm=True)
        return regions

    monkeypatch.setattr(pipeline, "detect", while_an_operator_acts)
    assert alarms(unit) == []


def test_it_is_set_aside_while_the_camera_shows_another_view(unit):
    alarms(unit, 20)
    unit.reset(1, false_alarm=True)
    alarms(unit, 30, lit=False, view=1)
    assert "wide.turned" in unit.troubles() and learnt(unit)[0]["set_aside"]
    forget_reference(unit.state_dir)
    alarms(unit, 40, lit=False, view=1)
    unit.restart()
    assert learnt(unit)[0]["set_aside"] == "the camera shows another view"
    assert alarms(unit, view=1) == [2]
    unit.reset(2)
    forget_reference(unit.state_dir)
    alarms(unit, 30, lit=False)
    assert not learnt(unit)[0]["set_aside"]


def test_it_is_set_aside_under_other_models(unit):
    alarms(unit)
    unit.reset(1, false_alarm=True)
    unit.stop()
    file = unit.state_dir / "memory.json"
    file.write_text(re.sub(r'"verifier": "\w+"', '"verifier": "earlier"', file.read_text()))
    unit.start()
    assert learnt(unit)[0]["set_aside"] == "it was learnt with other models" and alarms(unit) == [2]


def test_a_damaged_memory_is_a_trouble_until_the_camera_is_taught_afresh(unit):
    unit.stop()
    (unit.state_dir / "memory.json").write_text('{"version": 1, "scenes": [{"view": "cut sh')
    unit.start()
    assert alarms(unit, 20) == [1] and "memory.file" in unit.troubles()
    unit.reset(1, false_alarm=True)
    assert alarms(unit, 10) == []
    assert "Incident 1" in memory(unit)


def record(folder, name, lit=True):
    folder.mkdir(exist_ok=True)
    write_video(folder / name, [each for each in pictures(lit) * 3 for _ in range(2)])


def replay(unit, *words):
    """Alarms by file, and the report."""
    report = unit.path.with_name("replay.html")
    output = flamewatch("detect", "--config", unit.path, "--report", report, "--json", *words)
    lines = [json.loads(line) for line in output.splitlines() if '"summary"' in line]
    return {line["source"].rpartition("/")[2]: line["alarms"] for line in lines}, report.read_text()


@pytest.fixture
def handlers():
    """`detect` takes the signals over."""
    kept = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
    yield
    for each, handler in kept.items():
        signal.signal(each, handler)


def test_a_replay_teaches_the_camera_before_it_goes_live(unit, tmp_path, handlers):
    unit.stop()
    record(folder := tmp_path / "recordings", "<b>lit.mp4")
    record(folder, "quiet.mp4", lit=False)
    found, page = replay(unit, folder)
    assert found == {"<b>lit.mp4": 1, "quiet.mp4": 0}
    assert "<b>lit" not in page and page.count("data:image/jpeg") >= 2
    report = unit.path.with_name("replay.html")
    with pytest.raises(FlamewatchError, match="no alarm 2"):
        memory(unit, "--report", report, "--false", 1, "--false", 2)
    assert "Nothing" in memory(unit)
    for _ in range(2):
        [line] = memory(unit, "--report", report, "--false", 1, "--by", "Ada").splitlines()
    assert "<b>lit.mp4" in line and "by Ada" in line
    assert replay(unit, folder / "<b>lit.mp4")[0] == {"<b>lit.mp4": 0}
    unit.start()
    assert alarms(unit, 15) == []
    unit.service.api.forget(None, line.split()[0], "Bo")
    assert alarms(unit) == [1]
    assert [each.by for each in logged(unit.state_dir, "memory")] == ["Bo"]


def test_a_replay_keeps_to_schedules_and_privacy_and_outlives_a_bad_file(unit, tmp_path, handlers):
    area = {"name": "Furnace", "box": [0.4, 0.05, 0.9, 0.95]}
    unit.write(
        mask=[area | {"hours": "Mon-Fri 06:00-18:00"}], privacy=[{"name": "All", "box": [0.0, 0.0, 1.0, 1.0]}]
    )
    names = {"ch1_20270104_120000.mp4": 0, "2027-01-04 23-00-00.mp4": 1, "undated.mp4": 1}
    record(folder := tmp_path / "recordings", "undated.mp4")
    for name in list(names)[:2]:
        (folder / name).hardlink_to(folder / "undated.mp4")
    found, page = replay(unit, folder)
    assert found == names and "without a date and time" in page and "Masks held flame back" in page
    for picture in re.findall(r"data:image/jpeg;base64,([^\"]+)", page):
        decoded = cv2.imdecode(np.frombuffer(base64.b64decode(picture), np.uint8), cv2.IMREAD_GRAYSCALE)
        assert np.ptp(decoded[:, :100]) <= 2
    assert not any(unpacked(view).any() for view in read_lessons(tmp_path / "replay.html").views)

    (folder / "bad.mp4").write_text("no video")
    with pytest.raises(AssertionError, match=r"bad\.mp4"):
        replay(unit, folder / "bad.mp4", folder / "undated.mp4")
    page = (tmp_path / "replay.html").read_text()
    assert "Not watched to its end" in page and "Alarm 1" in page


def test_the_upper_bound_is_the_one_in_the_tables():
    assert [round(upper_bound(count, 86400), 2) for count in (0, 1, 10)] == [3.0, 4.74, 16.96]
