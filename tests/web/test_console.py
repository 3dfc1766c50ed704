"""The unit's JSON API."""

import io
import json
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge.unit.console import live
from tests.service.waiting import until
from tests.web.rig import raise_alarm


def test_no_viewer_costs_no_encoding_and_viewers_share_it(unit, monkeypatch):
    encoded, jpeg = [], live.jpeg
    monkeypatch.setattr(
        live, "jpeg", lambda frame, *how, **more: encoded.append(frame.t) or jpeg(frame, *how, **more)
    )
    frames = unit.service.api.pipeline().frames
    unit.get("state")
    until(lambda: unit.service.api.pipeline().frames > frames + 10)
    assert not encoded

    def view(_):
        seen = []
        while len(seen) < 4:
            answer = unit.send("GET", f"live/wide?after={seen[-1] if seen else 0}")
            seen += [float(answer.headers["x-frame"])] if answer.status_code == 200 else []
        return seen

    with ThreadPoolExecutor(10) as pool:
        views = list(pool.map(view, range(10)))
    assert all(seen == sorted(set(seen)) for seen in views)
    assert len(encoded) == len(set(encoded)) < sum(map(len, views))


def test_the_pictures_slow_down_while_the_detector_drops_frames():
    pace = live.ViewerPace()
    assert pace.rest(7) == pace.rest(7) == live.REST_S
    assert live.REST_S < pace.rest(8) < pace.rest(9) == pace.rest(10) < live.FRESH_S
    assert [pace.rest(10) for _ in range(50)][-1] == live.REST_S


def test_an_alarm_ends_the_wait_for_news(unit, monkeypatch):
    monkeypatch.setattr("edge.web.app.QUIET_S", 600)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(unit.get, f"state?after={unit.get('state')['cursor']}")
        time.sleep(0.2)
        incident = raise_alarm(unit)
        assert waiting.result()["units"]
    unit.send("POST", f"incidents/{incident.id}/reset").raise_for_status()


def test_a_closed_incident_can_be_marked_false_and_its_evidence_fetched(unit):
    incident = raise_alarm(unit)
    path = f"incidents/{incident.id}"
    unit.send("POST", f"{path}/reset").raise_for_status()
    assert unit.send("POST", f"{path}/acknowledge").json() == {
        "error": f"incident {incident.number} is not open"
    }
    unit.send("POST", f"{path}/reset", {"false_alarm": True}).raise_for_status()
    assert unit.send("POST", f"{path}/reset", {"false_alarm": True}).status_code == 409
    assert [each["id"] for each in unit.get("incidents?only=false&search=ada")["incidents"]] == [incident.id]
    until(lambda: any(message.data.get("amends") for message in unit.site.room.messages))
    x0, y0, x1, y1 = unit.get(f"{path}/proposed-mask")["box"]
    assert 0.5 < x0 < 0.6 and 0.4 < y0 < 0.5 and 0.66 < x1 < 0.75 and 0.62 < y1 < 0.7

    clip = until(lambda: unit.get(path)["media"].get("clip"), 90)  # cut after it was marked
    part = unit.client("viewer").get(clip, headers={"range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    until(lambda: list(unit.state_dir.glob("false-alarms/*.mp4")))
    with zipfile.ZipFile(
        io.BytesIO(unit.send("GET", f"export/zip?incident={incident.id}").content)
    ) as archive:
        assert json.loads(archive.read("incidents.jsonl"))["reset_by"] == "Ada"
        assert {name.rpartition("-")[2] for name in archive.namelist()} >= {"wide.jpg", "clip.mp4"}


def test_the_history_is_paged(unit):
    ids = []
    for _ in range(3):
        ids.insert(0, raise_alarm(unit).id)
        unit.send("POST", f"incidents/{ids[0]}/reset").raise_for_status()
    unit.service.store.flush(60)
    first = unit.get("incidents?limit=2")
    second = unit.get(f"incidents?limit=1&after={first['next']}")
    assert [each["id"] for each in first["incidents"] + second["incidents"]] == ids


def test_abandoned_exports_make_way(unit):
    for _ in range(3):
        with unit.client("viewer") as client, client.stream("GET", "/api/export/zip"):
            pass
    until(lambda: unit.send("GET", "export/csv").status_code == 200, 60)
    assert unit.send("GET", "export/zip?incident=absent").status_code == 404


def test_the_checklist_uses_the_running_cameras(unit):
    connections = unit.site.wide.requests, unit.site.zoom.requests
    findings = {each["name"]: each for each in unit.send("POST", "checklist").json()["findings"]}
    assert findings.keys() >= {"wide camera", "zoom camera", "head", "channel webhook", "disk"}
    assert findings["calibration"]["grade"] == "ok"
    assert (unit.site.wide.requests, unit.site.zoom.requests) == connections
    assert unit.get("coverage").items() >= {"camera": "wide", "unit": "m", "zoom": True}.items()
    assert unit.send("GET", "coverage.jpg?zoom=true").content.startswith(b"\xff\xd8")


def test_a_fire_interrupts_a_calibration(unit):
    unit.send("POST", "calibration").raise_for_status()
    assert unit.send("POST", "calibration").status_code == 409
    until(lambda: unit.units()["simulated-yard"]["head"]["state"] == "calibrating", 60)
    incident = raise_alarm(unit)
    until(lambda: unit.get("calibration")["state"] == "failed", 60)
    assert "fire" in unit.get("calibration")["message"]
    unit.send("POST", f"incidents/{incident.id}/reset").raise_for_status()


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "areas/mask", {"name": "all", "box": [0, 0, 1, 1]}, 409, "whole picture"),
        ("POST", "areas/mask", {"name": "pixels", "box": [10, 10, 90, 90]}, 422, "fractions"),
        ("POST", "areas/zone", {"name": "West yard", "box": [0, 0, 0.5, 1]}, 409, "already"),
        ("DELETE", "areas/zone?name=West+yard", None, 409, "drawn at the console"),
        ("PUT", "pause", {"zone": "nowhere", "minutes": 5}, 409, "no zone"),
        ("PUT", "pause", {"zone": "West yard", "minutes": 721}, 422, "720"),
        ("PUT", "aim", {"box": [0.5, 0.5, 0.1, 0.1]}, 422, "left, top"),
        ("GET", "incidents/absent", None, 404, "no incident"),
        ("GET", "incidents?since=0001-01-01T00:00%2B05:00", None, 422, "out of range"),
    ],
)
def test_bad_requests_get_one_line(unit, method, path, body, status, words):
    answer = unit.send(method, path, body)
    assert answer.status_code == status and words in answer.json()["error"]
