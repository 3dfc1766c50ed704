"""The ways in which a checklist could be fooled, one at a time and on simulated time."""

import socket
from dataclasses import replace
from datetime import datetime

import cv2
import pytest

from edge.capture.live import Camera
from edge.capture.settings import WideSettings
from edge.config import config_from
from edge.frame import Frame
from edge.model.advice import TABLE
from edge.region import Box
from edge.unit.camera_view import camera_view
from edge.unit.checklist import scene
from edge.unit.checklist.channels import check_channels
from edge.unit.checklist.findings import against, passed
from edge.unit.checklist.record import acceptance_record
from edge.unit.checklist.run import Checked, check_stopped
from edge.unit.checklist.video import VideoSample, watch, wide_picture, zoom_picture
from edge.unit.drill_results import DrillResult, DrillStep, keep_drill
from hw_sim.receiver import Receiver
from hw_sim.stream import SPOILERS, Stream
from hw_sim.unit import SimUnit
from tests.footage.media import write_video
from tests.service.waiting import until

NOON = datetime(2027, 1, 4, 12)


@pytest.fixture(scope="module")
def pictures():
    camera = SimUnit(wide_size=(320, 180)).wide
    return [camera.render(index / 15) for index in range(3)]


@pytest.fixture
def settings(tmp_path):
    return lambda **tables: config_from(
        {"wide": {"source": "rtsp://camera"}} | tables, tmp_path / "unit.toml"
    )


def sample_of(picture_at):
    sample = VideoSample()
    seconds = next(n / 2 for n in range(99) if sample.add(Frame.from_bgr(picture_at(n), n / 2), n))
    return sample, seconds


def test_a_frozen_picture_fails_in_spite_of_its_clock_and_one_that_changes_at_key_frames_passes(
    pictures, tmp_path
):
    def with_clock(n):
        return cv2.putText(pictures[0].copy(), str(n % 10), (5, 12), cv2.FONT_HERSHEY_PLAIN, 0.7, (255,) * 3)

    def judged(picture_at):
        sample, seconds = sample_of(picture_at)
        wide = wide_picture("", sample, WideSettings(source="rtsp://a"), tmp_path, NOON)
        return wide.grade, zoom_picture(sample).grade, seconds

    assert judged(with_clock) == ("FAIL", "FAIL", 20)
    assert judged(lambda n: pictures[n // 20]) == ("ok", "ok", 10)
    assert judged(lambda n: pictures[n % 3]) == ("ok", "ok", 3)
    assert judged(lambda n: pictures[0] if n == 6 else SPOILERS["covered"](pictures[n % 3]))[:2] == (
        "FAIL",
        "FAIL",
    )


@pytest.mark.parametrize("key", [key for row in TABLE for key in row.keys.split() if "check." not in key])
def test_every_trouble_fails_a_line(key):
    lines = against([passed("disk", "fine"), passed("wide picture", "fine")], {key: "It is wrong. Mend it"})
    assert [each.text for each in lines if each.grade == "FAIL"] == ["It is wrong. Mend it"]


def test_a_trouble_overrules_the_lines_of_its_own_camera_and_channel():
    names = ["wide camera 'A'", "coverage 'A'", "wide camera 'B'", "channel a@b", "channel c"]
    lines = against([passed(name, "fine") for name in names], {"wide.lost@A": "Gone", "notify.a@b": "Deaf"})
    assert [each.grade for each in lines] == ["FAIL", "note", "ok", "FAIL", "ok"]


@pytest.mark.parametrize(
    ("boxes", "grade"),
    [
        ([[0, 0, 0.1, 0.1]], "ok"),
        ([[0, 0, 0.3, 1]], "note"),
        ([[0, 0, 0.9, 1]], "FAIL"),
        ([[n / 10 + 0.055, 0, n / 10 + 0.145, 1] for n in range(9)], "FAIL"),  # between any coarse samples
    ],
)
def test_masks_count_together_and_whatever_their_hours(settings, boxes, grade):
    masks = [{"name": str(box), "box": [*map(float, box)], "hours": "Sun 03:00-04:00"} for box in boxes]
    assert scene.masks(camera_view(settings(mask=masks), "wide", None)).grade == grade


@pytest.mark.parametrize(
    ("fault", "extras", "grades"),
    [
        (None, {}, ["ok"]),
        (401, {}, ["FAIL"]),
        ("hang", {}, ["FAIL"]),
        (401, {"heartbeat": 0}, ["note"]),
        (None, {"events": ["heartbeat"]}, ["ok", "FAIL"]),
    ],
)
def test_only_a_receivers_answer_passes_a_channel(settings, fault, extras, grades):
    with Receiver() as room:
        room.fault = fault
        hook = {"kind": "webhook", "url": room.url, "secret": room.secret, "timeout": 0.5 if fault else 20}
        findings = check_channels(settings(notify=[hook | extras]), None, None, in_use=False)
    assert [each.grade for each in findings] == grades
    assert not room.messages and all(each.data["state"] == "trouble" for each in room.heartbeats)


def test_the_record_holds_no_secret_and_keeps_text_as_text(settings, pictures):
    name = '<script>"{{7*7}}"</script>'
    hook = {"url": "https://u:hunter2@room/hunter2", "headers": {"x-key": "hunter2"}, "body": '"hunter2"'}
    config = settings(
        unit={"name": name},
        wide={"source": "rtsp://admin:hunter2@camera/hunter2?hunter2", "name": name},
        zoom={"source": "rtsp://zoom", "username": "admin", "password": "hunter2"},
        ptz={"port": "http://head/onvif", "protocol": "onvif", "password": "hunter2"},
        zone=[{"name": name, "box": [0.0, 0.0, 0.5, 0.5]}],
        notify=[
            {"kind": "webhook"} | hook,
            {"kind": "mqtt", "url": "mqtt://broker", "username": "a", "password": "hunter2"},
            {"kind": "dc09", "url": "tcp://centre:1", "account": "123", "key_text": "hunter2hunter2!!"},
        ],
    )
    blind = camera_view(config, name, None)
    views = [blind, replace(blind, frame=Frame.from_bgr(pictures[0], 0))]
    page = acceptance_record(Checked(config, [passed(name, name)], views), NOON)
    assert "hunter2" not in page and "<script" not in page and "{{7*7}}" in page
    assert "rtsp://camera" in page and "gave no picture" in page and page.count("data:image/jpeg") == 2


def test_a_file_is_no_camera_and_a_stopped_unit_cannot_be_handed_over(
    settings, pictures, tmp_path, monkeypatch
):
    monkeypatch.setattr("edge.unit.checklist.video.WATCH_S", 0.5)
    write_video(tmp_path / "loop.mp4", pictures * 10)
    config = settings(wide={"source": "loop.mp4"}, zoom={"source": "loop.mp4"})
    lines = {each.name: each for each in check_stopped(config, None, final=True).findings}
    assert "a recording" in lines["wide camera"].text and "that of a wide" in lines["zoom camera"].text
    assert {lines[name].grade for name in ("service", "wide camera", "zoom camera", "channels")} == {"FAIL"}


def test_the_latest_drill_counts_and_is_on_record(settings):
    config = settings(wide={"source": "absent.mp4"})
    for by, ok in (("Ada", True), ("<Bo>", False)):
        steps = (
            DrillStep(name="alarm", ok=True, seconds=1.25, text="raised"),
            DrillStep(name="zoom picture", ok=ok, text="<none>"),
        )
        drill = DrillResult(time=NOON, by=by, camera="wide", box=Box(0.4, 0.6, 0.45, 0.7), steps=steps)
        keep_drill(config.unit.state_dir, drill)
    checked = check_stopped(config, None, final=True)
    assert checked.findings[-1][:2] == ("drill", "FAIL") and "at zoom picture" in checked.findings[-1].text
    page = acceptance_record(checked, NOON)
    assert all(each in page for each in ("&lt;Bo&gt;", "&lt;none&gt;", "1.2&nbsp;s")) and "Ada" not in page


@pytest.mark.parametrize("late", ["stalled", "not listening"])
def test_a_camera_that_is_only_late_to_start_passes(settings, pictures, monkeypatch, late):
    monkeypatch.setattr("edge.capture.live.TIMEOUT_S", 1.0)
    monkeypatch.setattr("edge.unit.checklist.video.WATCH_S", 1.0)
    with Stream(lambda t: pictures[round(t * 15) % 3]) as stream:
        stream.fault = "stalled" if late == "stalled" else stream.stop()
        with Camera(settings(wide={"source": stream.url}).cameras["wide"]) as camera:
            until(lambda: camera.fault)
            stream.fault = None if late == "stalled" else stream.start()
            line, sample = watch("wide", "wide camera", camera, None)
    assert sample and "320×180" in line.text


def test_a_camera_that_never_starts_fails_once_the_unit_would_have_tried_everything(settings, monkeypatch):
    monkeypatch.setattr("edge.capture.live.TIMEOUT_S", 0.05)
    monkeypatch.setattr("edge.unit.checklist.video.LOST_S", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source = f"rtsp://127.0.0.1:{silent.getsockname()[1]}"
        with Camera(settings(wide={"source": source}).cameras["wide"]) as camera:
            line, _ = watch("wide", "wide camera", camera, None)
    assert line.grade == "FAIL" and "timed out" in line.text


@pytest.mark.parametrize(("right", "grade"), [(0.09, "ok"), (0.11, "note")])
def test_a_mask_over_most_of_a_zone_is_noted(settings, right, grade):
    zone = {"name": "Bay", "points": [[0.0, 0.2], [0.1, 0.0], [0.2, 0.2]]}
    config = settings(zone=[zone], mask=[{"name": "Door", "box": [0.0, 0.0, right, 0.2]}])
    assert scene.masks(camera_view(config, "wide", None)).grade == grade
