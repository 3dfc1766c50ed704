"""The whole unit on simulated time: what reaches the receiver, and what is recorded."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from edge.capture.tamper import REFERENCE_FILE, forget_reference
from edge.errors import FlamewatchError
from edge.incident.settings import AreaSettings
from edge.notify.status import status_of
from edge.ptz.controller import Activity
from edge.ptz.targets import ZoomOutcome, ZoomResult
from edge.region import Box
from edge.store.history import History, Query
from edge.unit.areas import AreaKind, propose_mask
from tests.service.scripted import flame, glint
from tests.service.soak import Scenes, play_round
from tests.service.stepped import webhook

WEST, EAST = flame(0.25), flame(0.75, id=2)


@pytest.fixture(scope="module")
def scenes():
    return Scenes()


def heard(room, prefix="fire."):
    messages = [each for each in room.messages if each.type.startswith(prefix)]
    return [
        (each.type, each.data.get("key") or each.data["incident"] or each.data["zone"]) for each in messages
    ]


def alarms(room):
    return [
        (each.data["incident"], each.data["cause"]) for each in room.messages if each.type == "fire.alarm"
    ]


def recorded(unit, query=None):
    unit.work()
    with History(unit.state_dir) as history:
        return list(history.search(query or Query()))[::-1]


def acknowledged(unit, *regions):
    unit.burn(5, *regions)
    unit.acknowledge()
    unit.burn(5, *regions)
    return unit


def watch_targets(unit):
    targets = []
    unit.service.dispatcher.on_targets = lambda camera, now: targets.__setitem__(slice(None), now)
    return targets


def zoom(unit, target, outcome, picture=b"jpeg"):
    unit.service.dispatcher.take_zoom_result(
        "wide", ZoomResult(target.key, target.box, outcome, picture, 0.95)
    )
    unit.work()


def test_half_an_hour_of_faults_and_fires_reports_each_once(start, room, scenes):
    unit = start(real_detector=True)
    expected = [key for number in range(8) for key in play_round(unit, scenes, number, 240)]
    unit.run(300, scenes.quiet)
    assert sorted(heard(room, "fire.alarm")) == [("fire.alarm", number) for number in range(1, 9)]
    assert {key for _, key in heard(room, "trouble.raised")} == set(expected)
    first = [each for each in heard(room, "trouble.raised") if each[1] != "thermal.hot"]
    assert len(first) + expected.count("thermal.hot") == len(heard(room, "trouble.cleared"))


def test_a_trouble_never_suppresses_an_alarm_nor_ends_a_fire(start, room, scenes):
    unit = start()
    unit.run(30, scenes.faults["defocused"])
    unit.burn(1, WEST, frames=scenes.faults["defocused"])
    unit.burn(60, frames=scenes.faults["covered"])
    unit.run(60, [])
    assert heard(room) == [("fire.alarm", 1)]


@pytest.mark.parametrize("fault", ["dark", "turned", "lost"])
def test_flame_after_a_blind_spell_is_a_new_alarm(start, room, scenes, fault):
    unit = start()
    unit.burn(30, WEST, frames=scenes.quiet)
    unit.acknowledge()
    unit.burn(120, frames=scenes.faults[fault])
    unit.burn(1, WEST, frames=scenes.quiet)
    assert alarms(room) == [(1, "flame detected"), (1, "flame has returned")]


def test_an_incident_does_not_adopt_a_masked_flare_that_its_fire_touched(start, room):
    unit, flare = start(mask=[{"name": "Flare", "box": [0.2, 0.4, 0.3, 0.6]}]), flame(0.26, id=5)
    acknowledged(unit, flare, flame(0.31, size=0.08))
    unit.burn(60, flare)
    unit.burn(1, flare, flame(0.33, size=0.1))
    assert [type for type, _ in heard(room)] == ["fire.alarm", "fire.acknowledged", "fire.gone", "fire.alarm"]


@pytest.mark.parametrize(("first", "zone"), [(0.44, "East yard"), (0.2, "West yard")])
def test_an_equal_fire_beside_an_acknowledged_one_alarms_with_its_own_place(start, room, first, zone):
    unit = acknowledged(start(), flame(first, size=0.08))
    unit.burn(3, flame(first, size=0.08), second := flame(first + 0.12, size=0.08, id=2))
    again = room.wait_for("fire.alarm", 0, count=2).data
    assert (again["zone"], again["box"]) == (zone, pytest.approx(second.box))


def test_a_pause_is_no_trouble_and_flame_that_outlasts_it_alarms_at_once(start, room):
    unit = start()
    unit.pause("West yard", 0.5)
    unit.burn(29, WEST)
    assert (unit.state.state, unit.state.paused[0].by, unit.troubles()) == ("paused", "Ada", set())
    unit.pause("West yard", 1, by="Bo")
    unit.run(60)
    assert alarms(room) == [] and room.wait_for("pause.started", 0, count=2).data["by"] == "Bo"
    unit.run(1)
    assert {each.type for each in room.messages[2:]} == {"pause.ended", "fire.alarm"}


def test_a_pause_ends_with_its_zone(start, room):
    unit, bay = start(), AreaSettings(name="Bay", box=(0.2, 0.4, 0.3, 0.6))
    unit.service.api.pipeline().areas.add(AreaKind.ZONE, bay, "Ada")
    unit.pause("Bay", 60)
    unit.service.api.pipeline().areas.remove(AreaKind.ZONE, "Bay", "Ada")
    unit.service.api.pipeline().areas.add(AreaKind.ZONE, bay, "Ada")
    unit.work()
    unit.burn(1, WEST)
    assert heard(room, "") == [("pause.started", "Bay"), ("pause.ended", "Bay"), ("fire.alarm", 1)]


@pytest.mark.parametrize(("paused", "alarmed"), [("West yard", "Bay"), ("Bay", "West yard")])
def test_a_pause_covers_only_its_own_zone_of_two_nested_ones(start, room, paused, alarmed):
    unit = start()
    unit.service.api.pipeline().areas.add(
        AreaKind.ZONE, AreaSettings(name="Bay", box=(0.2, 0.4, 0.3, 0.6)), "Ada"
    )
    unit.pause(paused, 60)
    unit.burn(5, WEST, flame(0.1, 0.1, id=2))
    assert [each.data["zone"] for each in room.messages if each.type == "fire.alarm"] == [alarmed]


@pytest.mark.parametrize("killed", [False, True])
def test_a_pause_survives_a_restart_and_still_ends_on_time(start, room, killed):
    unit = start()
    unit.pause("West yard", 1)
    unit.run(10)
    unit.restart(10, killed)
    unit.burn(39, WEST)
    assert unit.state.paused[0].by == "Ada" and alarms(room) == []
    unit.run(2)
    assert len(alarms(room)) == 1


def test_a_pause_does_not_survive_a_clock_that_was_set_back(start, room):
    unit = start()
    unit.pause("West yard", 60)
    unit.clock_error = -timedelta(days=20_000)
    unit.restart()
    unit.work()
    unit.burn(1, WEST)
    assert [each.type for each in room.messages] == ["pause.started", "pause.ended", "fire.alarm"]


def test_a_quick_orderly_restart_continues_incidents_and_troubles(start, room, scenes):
    unit = start()
    unit.burn(30, WEST, frames=scenes.quiet)
    unit.acknowledge()
    unit.run(30, scenes.faults["turned"])
    unit.restart()
    unit.burn(60, WEST, frames=scenes.faults["turned"])
    assert [(each.number, each.state, each.data.zone) for each in unit.state.incidents] == [
        (1, "acknowledged", "West yard")
    ]
    assert heard(room, "") == [("fire.alarm", 1), ("fire.acknowledged", 1), ("trouble.raised", "wide.turned")]

    forget_reference(unit.state_dir)
    unit.run(100, scenes.faults["turned"])
    assert unit.troubles() == set()
    assert (unit.state_dir / REFERENCE_FILE).exists()


@pytest.mark.parametrize(("seconds", "killed"), [(2, True), (31, False)])
def test_after_a_crash_or_a_long_stop_the_acknowledgement_has_lapsed(start, room, seconds, killed):
    unit = acknowledged(start(), WEST)
    unit.restart(seconds, killed)
    unit.burn(1, WEST)
    assert [number for number, _ in alarms(room)] == [1, 1] and unit.state.incidents[0].state == "alarm"


@pytest.mark.parametrize("mended", [False, True])
def test_a_reset_that_a_read_only_disk_lost_does_not_silence_the_next_fire(start, room, disk, mended):
    unit = acknowledged(start(), WEST)
    unit.stop()
    disk.read_only = True
    unit.start()
    unit.reset()
    unit.stop()
    disk.read_only = not mended
    unit.start()
    unit.burn(1, WEST)
    assert [type for type, _ in heard(room)][-2:] == ["fire.reset", "fire.alarm"]


@pytest.mark.parametrize("systemd", [False, True])
@pytest.mark.parametrize("minutes", [0, 0.1])
def test_a_pause_that_was_cut_short_on_a_read_only_disk_does_not_return(
    start, room, disk, monkeypatch, systemd, minutes
):
    if not systemd:
        monkeypatch.delenv("RUNTIME_DIRECTORY")
    unit = start()
    unit.pause("West yard", 60)
    unit.work()
    disk.read_only = True
    unit.pause("West yard", minutes)
    unit.stop()
    disk.read_only = False
    unit.t += 10
    unit.start()
    unit.burn(1, WEST)
    assert unit.state.paused == () and len(alarms(room)) == 1


def test_a_reboot_ends_a_pause_and_says_so(start, room, monkeypatch, tmp_path):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path / "this boot"))
    unit = start()
    unit.pause("West yard", 60)
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path / "next boot"))
    unit.work()
    unit.restart(killed=True)
    unit.work()
    assert [each.type for each in room.messages] == ["pause.started", "pause.ended"]


def test_an_unresolved_suspect_warns_the_room_and_the_zoom_makes_it_an_alarm(start, room):
    unit = start()
    targets = watch_targets(unit)
    unit.burn(32, glint(0.7))
    assert "wide" in room.wait_for("fire.suspect").pictures
    zoom(unit, *targets, ZoomOutcome.PROMOTED)
    assert heard(room) == [("fire.suspect", 1), ("fire.alarm", 1), ("fire.update", 1)]
    assert room.wait_for("fire.update").pictures == {"zoom": b"jpeg"}
    unit.restart()
    unit.burn(40, glint(0.7))
    assert [each.burning for each in unit.state.incidents] == [True] and len(heard(room)) == 3


def test_a_dismissed_suspect_stays_quiet(start, room):
    unit = start()
    targets = watch_targets(unit)
    unit.burn(5, glint(0.7))
    zoom(unit, *targets, ZoomOutcome.DISMISSED)
    unit.run(40)
    assert heard(room) == []


def test_a_suspect_can_be_reset_but_not_acknowledged(start, room):
    unit = start()
    unit.burn(32, glint(0.7))
    with pytest.raises(FlamewatchError, match="only a suspect"):
        unit.acknowledge()
    unit.reset()
    unit.work()
    unit.burn(1, flame(0.7))
    assert heard(room) == [("fire.suspect", 1), ("fire.reset", 1), ("fire.alarm", 2)]


@pytest.mark.parametrize(
    ("pace", "trouble"), [({"fps": 25, "analysed": 6}, "analysis.behind"), ({"fps": 2}, "wide.slow")]
)
def test_too_few_frames_are_a_trouble(start, pace, trouble):
    unit = start()
    unit.run(20, fps=25)
    unit.run(30, **pace)
    assert unit.troubles() == {trouble}
    unit.run(40, fps=25)
    assert unit.troubles() == set()


def test_a_receiver_that_fails_on_suspects_gets_the_alarm_in_the_same_second(start, room):
    room.fault = lambda message: 500 if message.type == "fire.suspect" else None
    unit = start(notify=[webhook(room, heartbeat=0)])
    unit.burn(90, glint(0.7))
    unit.burn(1, flame(0.7))
    assert heard(room) == [("fire.alarm", 1)]
    unit.run(60)
    assert unit.troubles() == set()


def test_what_was_refused_while_the_clock_was_wrong_arrives_once_it_is_right(start, room):
    unit, room.fault = start(), 400
    acknowledged(unit, WEST).reset()
    unit.burn(100, EAST)
    assert "notify.webhook" in unit.troubles()
    room.fault = None
    unit.run(40)
    assert heard(room) == [("fire.alarm", 2), ("fire.alarm", 1), ("fire.acknowledged", 1), ("fire.reset", 1)]
    assert "wide" in room.messages[0].pictures and unit.troubles() == set()


def test_the_record_keeps_the_alarm_and_the_peak_whatever_comes_after(start, room):
    unit = start()
    targets = watch_targets(unit)
    for seconds, size, confidence, picture in (
        (3, 0.05, 0.9, b"first"),
        (3, 0.15, 0.99, b"worst"),
        (3, 0.02, 0.08, b"dying"),
    ):
        unit.burn(seconds, flame(0.25, size=size, confidence=confidence))
        zoom(unit, *targets, ZoomOutcome.PICTURED, picture)
    unit.burn(10)
    zoom(unit, *targets, ZoomOutcome.PICTURED, b"bare ground")
    unit.burn(30)
    unit.reset()
    [incident] = recorded(unit)
    assert (incident.data.confidence, incident.data.box) == (0.9, pytest.approx(WEST.box))
    assert (incident.peak.confidence, incident.peak.box.width) == (0.99, pytest.approx(0.15))
    assert room.wait_for("fire.reset").data["confidence"] == 0.9
    with History(unit.state_dir) as history:
        files = {each.event.id: each.files for each in history.entries(incident)}
    keys = incident.key_events
    assert [files[id]["zoom.jpg"].read_bytes() for id in (keys.zoom, keys.peak_zoom)] == [b"first", b"worst"]
    assert keys.wide != keys.peak_wide and "wide.jpg" in files[keys.peak_wide]


@pytest.mark.parametrize("closed", [False, True])
def test_the_proposed_mask_covers_wherever_the_flame_has_been(start, room, closed):
    unit, sway = start(), [flame(0.1 + step / 100) for step in (*range(20), *range(20, 9, -1))]
    for each in sway:
        unit.burn(1, each)
    if closed:
        unit.reset(false_alarm=True)
    [incident] = recorded(unit)
    unit.service.api.pipeline().areas.add(
        AreaKind.MASK, propose_mask(1, unit.service.api.extent(incident)), "Ada"
    )
    if not closed:
        unit.reset(false_alarm=True)
    for each in sway:
        unit.burn(1, each)
    assert len(alarms(room)) == 1


def test_everyone_who_acted_stays_on_the_record(start):
    unit = acknowledged(start(), WEST)
    unit.burn(40)
    unit.burn(1, WEST)
    unit.acknowledge(by="Bo")
    unit.reset(by="Cy")
    unit.burn(1)
    unit.reset(by="Di", false_alarm=True)
    [incident] = recorded(unit, Query("ada bo cy di"))
    assert (incident.acknowledgers, incident.reset_by, incident.marked_false_by) == (
        ("Ada", "Bo"),
        "Cy",
        "Di",
    )


def test_a_night_of_one_nuisance_costs_no_real_fire_its_evidence_and_the_history_is_bounded(
    start, monkeypatch
):
    monkeypatch.setattr("edge.store.database.EVENTS_KEPT_AT_EACH_END", 5)
    unit = start(notify=[], evidence={"quota_mb": 1})
    targets = watch_targets(unit)
    unit.clock_error = -timedelta(days=20_000)
    unit.burn(1, WEST)
    zoom(unit, *targets, ZoomOutcome.PICTURED, bytes(100_000))
    unit.reset()
    unit.clock_error = timedelta()
    unit.restart()
    real, targets = set(unit.state_dir.glob("evidence/*/*/*")), watch_targets(unit)
    for _ in range(30):
        unit.burn(1, EAST)
        zoom(unit, *targets, ZoomOutcome.PICTURED, bytes(100_000))
    kept = set(unit.state_dir.glob("evidence/*/*/*"))
    assert len(real) == 2 and real < kept and sum(file.stat().st_size for file in kept) <= 1e6
    with History(unit.state_dir) as history:
        assert len(history.entries(history.incident(2))) <= 12


def test_the_oldest_closed_incidents_make_way_in_a_full_history(start, monkeypatch):
    monkeypatch.setattr("edge.store.database.MAX_EVENTS", 10)
    unit = start()
    for number in range(2, 20):
        unit.burn(1, WEST, EAST)
        unit.reset(number)
    assert [each.number for each in recorded(unit)] == [1, *range(15, 20)]
    with closing(sqlite3.connect(unit.state_dir / "incidents.db")) as database:
        assert database.execute("SELECT count(*) FROM events").fetchone() == (11,)


def test_drawn_areas_outlast_a_restart_and_never_blind_the_unit(start, room):
    unit = start()
    unit.service.api.pipeline().areas.add(AreaKind.MASK, AreaSettings(name="left", box=(0, 0, 0.5, 1)), "Ada")
    unit.restart()
    unit.burn(2, WEST)
    assert unit.service.api.pipeline().areas.describe(AreaKind.MASK)[0]["by"] == "Ada" and not alarms(room)
    unit.reload(mask=[{"name": "right", "box": [0.5, 0, 1, 1]}])
    unit.burn(2, WEST, EAST)
    assert unit.troubles() == {"areas.masks"} and len(alarms(room)) == 1
    (unit.state_dir / "areas.json").write_text('{"version": 2}')
    unit.restart()
    unit.run(1)
    assert "newer" in unit.state.troubles["areas.file"]


def test_a_trouble_says_what_to_do_in_plain_words_once_and_its_end_does_not(start, room):
    unit = start()
    for _ in range(2):
        unit.service.api.pipeline().camera.fault = "[Errno 111] Connection refused"
        unit.run(15, frames=[])
        unit.restart()
    unit.run(60)
    fact = "No video from the wide camera, so the unit is blind there (nothing is listening at that address"
    told = [each.data["message"] for each in room.messages if each.data.get("key") == "wide.lost"]
    assert told == [
        f"{fact} and port). Check the camera's power, cable, address and login",
        f"{fact} and port)",
    ]


def stripes(left, right):
    """One in each tenth of the picture's width."""
    return [{"name": str(n), "box": [(n + left) / 10, 0.0, (n + right) / 10, 1.0]} for n in range(10)]


def test_thin_masks_hide_only_what_they_cover_and_thin_gaps_do_not_excuse_the_rest(start, room):
    unit = start(mask=stripes(0.45, 0.55))
    unit.burn(1, replace(WEST, box=Box(0, 0.4, 1, 0.6)))
    assert len(alarms(room)) == 1 and unit.troubles() == set()
    with pytest.raises(FlamewatchError, match="whole picture"):
        unit.reload(
            mask=stripes(0, 0.49) + [each | {"name": f"{each['name']}b"} for each in stripes(0.51, 1)]
        )


def test_an_alarm_names_the_smallest_zone_that_holds_it_and_counts_in_those_around(start, room):
    hall, bay = {"name": "Hall", "box": [0.0, 0.0, 1.0, 1.0]}, {"name": "Bay", "box": [0.1, 0.3, 0.4, 0.7]}
    unit = start(zone=[hall, bay, {"name": "Gate", "box": [0.6, 0.3, 0.9, 0.7]}])
    unit.burn(1, WEST)
    assert room.wait_for("fire.alarm").data["zone"] == "Bay"
    unit.restart()
    assert [status_of(unit.state, "wide", zone).alarm for zone in ("Hall", "Bay", "Gate")] == [
        True,
        True,
        False,
    ]


def test_a_zoom_camera_that_an_operator_holds_on_a_blank_wall_is_not_called_covered(start, scenes):
    unit = start(zoom={"source": "unused"}, ptz={"port": "unused"})
    zoom, blank = unit.service.zoom, scenes.faults["covered"]

    def covered_while(activity):
        zoom.head._controller.activity = activity
        for _ in range(25):
            zoom.camera.publish(replace(blank[unit.t % len(blank)], t=unit.t), unit.t)
            unit.run(1)
        return "zoom.covered" in unit.troubles()

    assert not covered_while(Activity.OPERATOR)
    assert covered_while(Activity.IDLE) and covered_while(Activity.OPERATOR)
