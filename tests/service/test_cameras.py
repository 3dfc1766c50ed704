"""Several wide cameras in one service, on simulated time."""

import pytest

from edge.errors import FlamewatchError
from edge.incident.settings import AreaSettings
from edge.model.trouble import camera_of
from edge.store.history import History, Query
from edge.unit.areas import AreaKind
from tests.service.scripted import flame

NAMES = ("Hall", "Tunnel / <b>", "Yard")
WIDE = [{"name": name, "source": f"unused-{n}"} for n, name in enumerate(NAMES)]
BAY = {"name": "Bay", "box": [0.0, 0.0, 0.5, 1.0]}
FIRE = flame(0.25)


@pytest.fixture
def site(start):
    zones = [BAY | {"camera": name} for name in NAMES[:2]]
    return start(wide=WIDE, zone=zones, mask=[BAY | {"camera": "Yard"}])


def light(unit, *cameras):
    for camera in cameras:
        unit.service.api.pipeline(camera).detector.regions = [FIRE]
    unit.run(1)


def alarms(room):
    told = (each.data for each in room.messages if each.type == "fire.alarm")
    return sorted((data["incident"], data["camera"], data["zone"]) for data in told)


def test_each_camera_has_its_own_incidents_zones_and_masks(site, room):
    light(site, *NAMES)
    assert alarms(room) == [(1, "Hall", "Bay"), (2, NAMES[1], "Bay")]
    assert "FIRE at north, Hall, Bay" in {each.data["summary"] for each in room.messages}
    site.acknowledge(1)
    site.restart()
    light(site, *NAMES)
    assert [each.state for each in site.state.incidents] == ["acknowledged", "alarm"] and len(
        alarms(room)
    ) == 2
    with History(site.state_dir) as history:
        assert [each.number for each in history.search(Query("tunnel"))] == [2]


def test_a_dead_camera_is_its_own_trouble_and_disturbs_no_other(site, room):
    site.run(20, {"Hall": []})
    trouble = room.wait_for("trouble.raised", 0).data
    assert (trouble["key"], trouble["camera"]) == ("wide.lost@Hall", "Hall") and trouble[
        "message"
    ].startswith("Hall: ")
    assert [each.seeing for each in site.service.api.heartbeat().cameras] == [False, True, True]
    site.burn(1, FIRE, camera=NAMES[1], frames={"Hall": []})
    assert alarms(room) == [(1, NAMES[1], "Bay")] and site.troubles() == {"wide.lost@Hall"}
    site.reload(wide=WIDE[1:], zone=[])
    site.run(5)
    assert site.troubles() == set()


def test_a_pause_must_name_its_camera_where_two_have_the_zone(site, room):
    with pytest.raises(FlamewatchError, match="name the camera"):
        site.pause("Bay", 5)
    site.pause("Bay", 5, camera="Hall")
    light(site, *NAMES)
    assert alarms(room) == [(1, NAMES[1], "Bay")]


def test_what_belongs_to_a_view_follows_its_camera_and_never_its_position(start):
    def drawn():
        pipelines = unit.service.pipelines.items()
        return {
            name: [mask["name"] for mask in each.areas.describe(AreaKind.MASK)] for name, each in pipelines
        }

    unit = start(wide={"source": "unused-0"}, zone=[])
    unit.service.api.pipeline().areas.add(AreaKind.MASK, AreaSettings(**BAY), "Ada")
    unit.reload(wide=WIDE[::-1])
    assert drawn() == {"Yard": [], NAMES[1]: [], "Hall": ["Bay"]}
    unit.write(wide=[WIDE[2], WIDE[0] | {"source": "moved"}, {"name": "New", "source": "new"}])
    unit.restart()
    assert drawn() == {"Yard": [], "Hall": ["Bay"], "New": []}


def test_an_overloaded_board_slows_every_camera_alike_and_says_so(site, monkeypatch):
    monkeypatch.setattr("edge.unit.overload._ROOM_BELOW", 101)
    site.run(60, fps=15, analysed=3)
    assert {each.rate for each in site.service.pipelines.values()} == {7.5}
    assert "every camera is analysed" in site.state.troubles["analysis.overload"]
    site.run(280, fps=15)
    assert site.troubles() == set()


@pytest.mark.parametrize(
    ("tables", "says"),
    [
        ({"wide": [WIDE[0], WIDE[0]]}, "two are named 'Hall'"),
        ({"wide": [WIDE[0] | {"number": 2}, WIDE[1]]}, "two have the number 2"),
        ({"zone": [BAY]}, r"\[\[zone\]\] 1: camera: name the camera"),
        ({"mask": [BAY | {"camera": "Hal"}]}, "no camera is named 'Hal'"),
        ({"mount": {"heading": 10}}, r"as \[wide.mount\]"),
        ({"wide": [{"name": f"c{n}", "source": "unused"} for n in range(33)]}, "at most 32"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(site, tables, says):
    with pytest.raises(FlamewatchError, match=says):
        site.reload(**{"zone": [], "mask": []} | tables)


@pytest.mark.parametrize(
    ("key", "camera"),
    [("worker.analysis@Hall", "Hall"), ("worker.capture", "wide"), ("worker.notify.a@b", None)],
)
def test_a_cameras_stalled_worker_is_that_cameras_trouble(key, camera):
    assert camera_of(key) == camera
