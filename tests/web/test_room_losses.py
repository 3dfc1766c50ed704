"""The room keeps every alarm and picture, whatever dies on the way. The broker is the shipped one."""

import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from unittest import mock

from edge.notify.settings import MqttSettings
from edge.store.history import History, Query
from hw_sim.fleet import Fleet
from hw_sim.mosquitto import SHIPPED, Mosquitto
from hw_sim.rtsp import free_port
from tests.notify.rig import Rig, Subscriber
from tests.service.waiting import until
from tests.web.rig import Server, running_room

PICTURES = {name: b"\xff\xd8" + name.encode() * 10_000 for name in ("wide", "zoom")}


def start_unit(cleanup, folder, broker, name="north", **settings):
    unit = Rig(folder, MqttSettings(url=broker.url, heartbeat=1, **settings), name=name)
    cleanup.callback(unit.stop)
    return unit


def pictured(state_dir):
    """The stored incidents that have both pictures."""
    with History(state_dir) as history:
        found = list(history.search(Query()))
        return [each for each in found if sum(len(entry.files) for entry in history.entries(each)) == 2]


def test_a_broker_crash_loses_no_incident_and_sounds_no_old_alarm(tmp_path, broker, cleanup):
    unit = start_unit(cleanup, tmp_path / "unit", broker)
    with running_room(tmp_path, broker) as room:
        until(lambda: room.units().get("north", {}).get("state") == "watching")
    for seat in range(3):
        unit.alarm(seat)
        unit.zoom(seat + 1)
    unit.acknowledge(1)
    unit.reset(1, by="Bo")
    unit.reset(2, false_alarm=True)
    unit.drain()
    broker.crash()
    (tmp_path / "mosquitto.db").unlink(missing_ok=True)  # in case it had just been saved
    broker.start()
    cleanup.callback((other := Subscriber(broker, "other")).stop)
    with running_room(tmp_path, broker) as room:
        until(lambda: len(pictured(room.state_dir)) == 3)
        burning, false, reset = pictured(room.state_dir)
        assert (reset.acknowledged_by, reset.reset_by, false.false_alarm) == ("Ada", "Bo", True)
        assert [(each["id"], len(each["media"])) for each in room.incidents()] == [(burning.id, 2)]
        assert not any(
            event["data"].get("inferred") for event in room.get(f"incidents/{burning.id}")["events"]
        )
    assert not [event for event in other.json("/event") if event["type"].startswith("fire.")]


def test_a_room_killed_in_a_burst_loses_no_picture(tmp_path, broker):
    room = Server(tmp_path / "room-state", free_port())
    (tmp_path / "room.toml").write_text(f'[broker]\nurl = "{broker.url}"\n[web]\nport = {room.port}\n')

    @contextmanager
    def doomed_room():
        with subprocess.Popen(
            [sys.executable, "-m", "edge", "room"], cwd=tmp_path, stdout=subprocess.PIPE
        ) as process:
            try:
                process.stdout.readline()
                yield
            finally:
                process.kill()

    with Fleet(broker.url, 100) as fleet, doomed_room():
        until(lambda: len(room.units()) == 100)
        fleet.do(lambda: [unit.alarm(PICTURES) for unit in fleet.units])
        until(lambda: len(list(room.state_dir.glob("evidence/*/*"))) >= 10)
    assert len(pictured(room.state_dir)) < 100
    with running_room(tmp_path, broker):
        until(lambda: len(pictured(room.state_dir)) == 100)


def test_a_message_that_the_room_failed_on_is_said_and_comes_again(tmp_path, broker, monkeypatch):
    with Fleet(broker.url, 1) as fleet:
        with running_room(tmp_path, broker) as room:
            fleet.do(partial(fleet.units[0].report, "wide.dark", None))
            monkeypatch.setattr(room.room.backend.store, "save_file", lambda *_: 1 / 0)
            fleet.do(partial(fleet.units[0].alarm, PICTURES))
            until(lambda: "room.message" in room.get("state")["troubles"] and room.incidents())
            room.send("POST", f"incidents/{room.incidents()[0]['id']}/reset").raise_for_status()
            until(lambda: not room.get("incidents?only=open")["incidents"])
        with running_room(tmp_path, broker) as room:
            until(lambda: pictured(room.state_dir))


def test_pictures_that_a_full_disk_refused_stay_with_the_broker(tmp_path, broker):
    full = mock.patch("edge.store.evidence.Evidence.save", side_effect=OSError(28, "No space left on device"))
    with Fleet(broker.url, 1) as fleet:
        with full, running_room(tmp_path, broker) as room:
            fleet.do(partial(fleet.units[0].alarm, PICTURES))
            until(lambda: "store.evidence" in room.get("state")["troubles"] and room.incidents())
        assert not pictured(room.state_dir)
        with running_room(tmp_path, broker) as room:
            until(lambda: pictured(room.state_dir))


def test_the_shipped_rules_take_a_name_with_a_space_and_keep_units_apart(tmp_path, broker, cleanup):
    assert "\nlistener 1883\n" in (SHIPPED / "mosquitto.conf").read_text()  # on every address
    (folder := tmp_path / "shipped").mkdir()
    shipped = cleanup.enter_context(Mosquitto(folder, passwords={"room": "a", "North gate": "b"}))
    login = {"username": "North gate", "password": "b"}
    room = cleanup.enter_context(running_room(tmp_path, shipped, username="room", password="a"))
    unit = start_unit(cleanup, tmp_path / "unit", shipped, "North gate", **login)
    misnamed = start_unit(cleanup, tmp_path / "other", shipped, "south", **login)
    unit.alarm()
    [alarm] = until(lambda: [each for each in room.incidents() if each["media"]])
    until(lambda: not room.units()["North gate"]["lost"])
    room.send("POST", f"incidents/{alarm['id']}/acknowledge").raise_for_status()
    assert unit.state.incidents[0].acknowledged_by == "Ada"
    assert "Not authorized" in misnamed.test()[0].detail and list(room.units()) == ["North gate"]


def test_a_replaced_board_takes_its_units_place(tmp_path, broker, cleanup):
    with running_room(tmp_path, broker) as room:
        old = start_unit(cleanup, tmp_path / "old", broker)
        until(lambda: room.units().get("north", {}).get("state") == "watching")
        old.stop()
        until(lambda: room.units()["north"]["lost"])
        start_unit(cleanup, tmp_path / "new", broker)
        until(lambda: [unit["state"] for unit in room.units().values()] == ["watching"])
