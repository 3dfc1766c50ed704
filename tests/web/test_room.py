"""The room on a real Mosquitto."""

import json
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
from playwright.sync_api import expect

from edge.errors import FlamewatchError
from edge.model.commands import IncidentCommand
from edge.notify.broker import make_client
from edge.notify.settings import BrokerSettings, MqttSettings
from edge.room.service import Room
from edge.room.session import BrokerSession
from edge.room.settings import RoomConfig
from edge.settings_file import settings_from
from hw_sim.demo import running
from hw_sim.fleet import Fleet
from hw_sim.rtsp import free_port
from tests.notify.rig import Rig
from tests.service.waiting import until
from tests.web.rig import MARKUP, PHONE, Server, running_room
from tests.web.walk import walk_every_route

PICTURES = {"wide": b"\xff\xd8wide", "zoom": b"\xff\xd8zoom"}
expect.set_options(timeout=90_000)


@pytest.fixture
def fleet(broker):
    with Fleet(broker.url, 20) as fleet:
        yield fleet


@pytest.fixture
def room(tmp_path, broker):
    with running_room(tmp_path, broker) as room:
        yield room


def states(room):
    return {name: unit["state"] for name, unit in room.units().items()}


def test_no_route_of_a_room_gives_anything_without_a_login(room):
    assert walk_every_route(room) >= 12


def test_an_operator_sees_an_alarm_first_and_acknowledges_it_at_the_unit(
    tmp_path, broker, room, fleet, page, cleanup
):
    unit = Rig(tmp_path / "unit", MqttSettings(url=broker.url), name=MARKUP)
    cleanup.callback(unit.stop)
    page.goto(room.link())
    expect(page.locator(".unit.watching")).to_have_count(21)
    unit.test()
    expect(page.locator(".toast")).to_contain_text("TEST from")
    unit.alarm()
    card = page.locator(".incident")
    expect(card.locator("h2")).to_contain_text(MARKUP)
    expect(card.locator(".wide img")).to_have_js_property("naturalWidth", 320)
    expect(page.locator(".unit").first).to_contain_text(MARKUP)
    page.get_by_role("button", name="Acknowledge").click()
    expect(card).to_contain_text("Acknowledged by Ada")
    assert unit.state.incidents[0].acknowledged_by == "Ada"
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.get_by_role("button", name="False alarm").click()
    page.get_by_role("button", name="Mark false").click()
    expect(card).to_have_count(0)
    until(lambda: room.get("incidents?only=false")["incidents"])

    unit.stop()
    page.locator(".unit.lost").click()
    page.get_by_role("button", name="Remove from the room").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.locator(".unit")).to_have_count(20)
    expect(page.locator("#state h1")).to_have_text("Watching")


def test_alarms_sent_while_the_room_was_down_appear_and_history_survives(tmp_path, broker, fleet):
    with running_room(tmp_path, broker) as room:
        fleet.do(partial(fleet.units[0].alarm, PICTURES))
        until(lambda: room.incidents() and len(room.incidents()[0]["media"]) == 2)
    for unit in fleet.units[1:]:
        fleet.do(partial(unit.alarm, PICTURES))
    fleet.do(lambda: fleet.units[1].command(IncidentCommand(action="reset", incident=1, by="Bo")))
    with running_room(tmp_path, broker) as room:
        until(lambda: [len(each["media"]) for each in room.incidents()] == [2] * 19)
        for incident in room.incidents():
            assert room.client("viewer").get(incident["media"]["zoom"]).content == PICTURES["zoom"]
        until(
            lambda: (
                len(room.get("incidents")["incidents"]) == 20 and room.get("incidents?search=bo")["incidents"]
            )
        )
        assert room.send("GET", "export/csv").text.count("East yard") == 20


def test_an_event_that_was_not_yet_stored_is_sent_again(broker, fleet):
    def never_confirming(heard):
        link = BrokerSession(
            BrokerSettings(url=broker.url),
            "room",
            lambda topic, *_: heard.append(topic),
            heard.append,
            lambda *_: None,
        )
        return running(link.run)

    with never_confirming(heard := []):
        until(lambda: None in heard)  # subscribed
        fleet.do(lambda: fleet.units[0].alarm(PICTURES))
        until(lambda: "flamewatch/yard-01/event" in heard)
    with never_confirming(heard := []):
        until(lambda: "flamewatch/yard-01/event" in heard, 10)


def test_a_repeated_alarm_does_not_sound_again(room):
    def hear(type, id):
        data = {"id": id, "incident": 1, "incident_id": "a", "by": "Ada"}
        message = {"type": type, "timestamp": "2027-01-01T00:00:00Z", "data": data}
        room.room.backend.on_message("flamewatch/north/event", json.dumps(message).encode(), False)

    for event in (("fire.alarm", "a"), ("fire.acknowledged", "b"), ("fire.alarm", "a")):
        hear(*event)
    assert [incident["state"] for incident in room.incidents()] == ["acknowledged"]


def test_a_lost_broker_is_said_and_no_unit_is_forgotten(tmp_path, broker):
    with running_room(tmp_path, broker) as room, Fleet(broker.url, 2):
        until(lambda: set(states(room).values()) == {"watching"} and len(room.units()) == 2)
        broker.stop()
        until(lambda: room.get("state")["troubles"] and set(states(room).values()) == {"lost"})
        assert room.send("DELETE", "units?name=yard-1").status_code == 409
        broker.start()
        until(lambda: set(states(room).values()) == {"watching"})
    broker.stop()
    (tmp_path / "mosquitto.db").unlink()
    broker.start()
    with running_room(tmp_path, broker) as room:
        assert states(room) == {"yard-1": "lost", "yard-2": "lost"}


def test_a_unit_that_does_not_answer_is_not_shown_as_acknowledged(room, fleet, monkeypatch):
    monkeypatch.setattr("edge.room.backend.ANSWER_S", 0.2)
    fleet.do(partial(fleet.units[0].alarm, PICTURES))
    (incident,) = until(room.incidents)
    fleet.cut(fleet.units[0])
    assert "did not answer" in room.send("POST", f"incidents/{incident['id']}/acknowledge").json()["error"]
    assert room.incidents()[0]["state"] == "alarm"


def test_a_garbled_message_is_a_trouble_and_a_garbled_fact_costs_no_alarm(room, fleet):
    first, second = fleet.units[:2]
    fleet.do(lambda: first.client.publish(f"flamewatch/{first.name}/event", "[" * 10_000))
    facts = {"id": "a", "incident": 1, "incident_id": "a", "zone": "Dock", "box": "here", "reasons": 7}
    alarm = {"type": "fire.alarm", "timestamp": "2099-01-01T00:00:00Z", "data": facts}
    fleet.do(lambda: second.client.publish(f"flamewatch/{second.name}/event", json.dumps(alarm)))
    until(lambda: states(room).get(first.name) == "trouble")
    assert until(lambda: room.get("incidents")["incidents"])[0]["data"].keys() - {"time"} == {"zone"}


def test_the_trouble_of_an_ignored_unit_ends(room):
    backend = room.room.backend
    backend.on_message(f"flamewatch/{'x' * 101}/availability", b"online", False)
    backend.tick(time.monotonic())
    assert "room.full" in room.get("state")["troubles"]
    backend.tick(time.monotonic() + 601)
    assert not room.get("state")["troubles"]


def test_a_crash_of_the_link_is_a_trouble_and_the_room_hears_again(tmp_path, broker, fleet, monkeypatch):
    crashes = [KeyError()]

    def crash_once(*arguments):
        if crashes:
            raise crashes.pop()
        return make_client(*arguments)

    monkeypatch.setattr("edge.room.session.make_client", crash_once)
    room = Room(
        settings_from(RoomConfig, {"broker": {"url": broker.url}, "web": {"port": free_port()}}, tmp_path)
    )
    with running(room.run):
        until(lambda: "worker.broker" in room.backend.snapshot(None)["troubles"], 10)
        until(lambda: len(room.backend.snapshot(None)["units"]) == 20)


def test_a_wall_screen_outlasts_a_proxy_that_is_up_before_the_room(room, page):
    page.route("**/api/session", lambda route: route.fulfill(status=502), times=1)
    page.goto(room.link("viewer"))
    expect(page.locator("#state h1")).to_have_text("No units", timeout=20_000)


def test_the_command_starts_from_a_file_and_stops_cleanly(tmp_path, broker, fleet):
    room = Server(tmp_path / "room-state", free_port())
    (tmp_path / "room.toml").write_text(f'[broker]\nurl = "{broker.url}"\n[web]\nport = {room.port}\n')
    with subprocess.Popen(
        [sys.executable, "-m", "edge", "room"], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        try:
            assert room.url in process.stdout.readline().decode()
            until(lambda: len(room.units()) == 20)
            with pytest.raises(FlamewatchError, match="another room"), running_room(tmp_path, broker):
                pass
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
