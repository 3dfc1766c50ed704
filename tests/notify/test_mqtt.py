import json
import shutil
import signal
import socket
import subprocess

import jinja2
import psutil
import pytest

from edge.notify.settings import MqttSettings
from tests.notify.rig import AWKWARD_UNIT, AWKWARD_ZONE, frame, link_tests, try_channels
from tests.service.waiting import until

COMMANDS = "flamewatch/north/command"


def online(room):
    until(lambda: room.on("/availability")[-1:] == [b"online"])


def test_events_pictures_and_retained_state_arrive_under_one_topic_level(unit, mosquitto, subscribe):
    room = subscribe(broker := mosquitto())
    rig = unit(MqttSettings(url=broker.url), name=AWKWARD_UNIT, zones=[AWKWARD_ZONE])
    alarm = rig.alarm()
    assert until(lambda: room.on(f"/picture/wide/{alarm.id}"))[0].startswith(b"\xff\xd8")
    data = room.json("/event")[0]["data"]
    assert (data["unit"], data["zone"], data["pictures"]) == (AWKWARD_UNIT, AWKWARD_ZONE, ["wide"])
    until(lambda: [state for state in room.json("/state") if state["data"]["state"] == "fire"])
    rig.stop()

    late = subscribe(broker, "late")
    until(lambda: len(late.messages) >= 2)
    assert sorted(message.topic.split("/")[2] for message in late.messages) == ["availability", "state"]
    assert late.on("/availability") == [b"offline"]
    assert late.json("/state")[0]["data"]["incidents"][0]["data"]["zone"] == AWKWARD_ZONE


def test_a_cut_connection_brings_the_last_will_and_then_a_new_connection(unit, mosquitto, subscribe):
    room = subscribe(broker := mosquitto())
    rig = unit(MqttSettings(url=broker.url, heartbeat=0.1))
    online(room)
    rig.service.notifier.workers["mqtt"].channel._broker._link.shutdown(socket.SHUT_RDWR)
    until(lambda: room.on("/availability") == [b"online", b"offline", b"online"])


def test_commands_name_one_open_incident_and_are_never_retained(unit, mosquitto, subscribe):
    room = subscribe(broker := mosquitto())
    reset = json.dumps({"action": "reset", "incident": 1})
    room.client.publish(COMMANDS, reset, qos=1, retain=True).wait_for_publish(30)
    rig = unit(MqttSettings(url=broker.url))
    rig.alarm()
    rig.alarm(1)
    online(room)
    room.client.publish(COMMANDS, reset, qos=1, retain=True)
    bad = [
        '{"action": "reset"}',
        '{"action": "reset", "incident": true}',
        '{"action": "reset", "incident": "all"}',
        '{"action": "reset", "incident": 3}',
        f'{{"action": "reset", "incident": {10**30}, "false_alarm": true}}',
        '{"action": "reset", "incident": 1, "incident_id": "of-an-older-fire"}',
        '{"action": "reset", "incident": 1, "by": "\\ud800"}',
        "[" * 4000,
        " " * 5000 + reset,
        b"\xff",
    ]
    for payload in [*bad, '{"action": "acknowledge", "incident": 2, "by": "Ada"}']:
        room.client.publish(COMMANDS, payload, qos=1)
    until(lambda: len(room.on("/reply")) == len(bad) + 3)
    assert [reply["accepted"] for reply in room.json("/reply")] == [False] * (len(bad) + 2) + [True]
    assert [each.acknowledged_by for each in rig.state.incidents] == [None, "Ada"]


def test_home_assistant_sees_the_fire_and_its_button_names_the_incident(unit, mosquitto, subscribe):
    room = subscribe(broker := mosquitto())
    rig = unit(MqttSettings(url=broker.url, home_assistant=True))

    def reading(entity):
        config = room.json(f"/{entity}/config")[-1]
        state = room.json(config["state_topic"])[-1]
        return jinja2.Template(config["value_template"]).render(value_json=state)

    until(lambda: room.on("/reset/config"))
    assert (reading("fire"), reading("trouble")) == ("OFF", "OFF")
    rig.alarm()
    until(lambda: len(room.on("/reset/config")) == 2)
    assert reading("fire") == "ON"
    button = room.json("/reset/config")[-1]
    room.client.publish(button["command_topic"], button["payload_press"])
    until(lambda: reading("fire") == "OFF")
    assert (rig.events[-1].type, rig.events[-1].by) == ("fire.reset", "Home Assistant")


class HomeAssistant:
    """The entities that discovery has left standing, by name."""

    def __init__(self, room):
        self._room = room

    @property
    def entities(self):
        latest = {each.topic: each.payload for each in self._room.messages if each.topic.endswith("/config")}
        return {config["name"]: config for config in map(json.loads, filter(None, latest.values()))}

    def read(self, name, template="value_template"):
        config = until(lambda: self.entities.get(name))
        state = self._room.json(config["state_topic"])[-1]
        return jinja2.Template(config[template]).render(value_json=state)

    def turn(self, name, position):
        config = self.entities[name]
        self._room.client.publish(config["command_topic"], config[f"payload_{position}"])
        until(lambda: self.read(name) == config[f"state_{position}"])


def test_home_assistant_has_entities_for_each_camera_and_sets_and_ends_a_pause(unit, mosquitto, subscribe):
    home = HomeAssistant(subscribe(broker := mosquitto()))
    hall, bay = "Hall {{ 1/0 }} '\"", "Bay {% if %}"
    settings = MqttSettings(url=broker.url, home_assistant=True, pause_minutes=90)
    rig = unit(settings, cameras={hall: 1, "Tunnel": 2}, zones=["Yard", bay])

    def lamps():
        return [
            [home.read(f"{name} {what}") for what in ("fire", "trouble", "paused")]
            for name in (hall, "Tunnel")
        ]

    assert lamps() == [["OFF"] * 3] * 2
    rig.alarm(camera="Tunnel")
    rig.trouble(f"wide.dark@{hall}", "It is dark")
    home.turn(switch := f"Pause {hall}, {bay}", "on")
    until(lambda: lamps() == [["OFF", "ON", "ON"], ["ON", "OFF", "OFF"]] and home.read("Paused") == "ON")
    assert home.read(f"Pause Tunnel, {bay}") == "OFF"
    assert json.loads(home.read(switch, "json_attributes_template"))["by"] == "Home Assistant"
    assert (rig.state.paused[0].until - rig.events[-1].time).total_seconds() == 90 * 60
    home.turn(switch, "off")
    assert not rig.state.paused


def test_home_assistant_loses_the_entities_of_a_zone_removed_while_stopped(unit, mosquitto, subscribe):
    home = HomeAssistant(subscribe(broker := mosquitto()))
    settings = MqttSettings(url=broker.url, home_assistant=True, heartbeat=0.2)
    rig = unit(settings, zones=["Yard", "Bay"])
    until(lambda: "Pause Bay" in home.entities)
    rig.stop()
    unit(settings, zones=["Yard"])
    until(lambda: "Pause Bay" not in home.entities)
    assert home.read("Pause Yard") == "OFF"


def test_a_filter_narrows_the_events_and_leaves_the_state_whole(unit, mosquitto, subscribe):
    room = subscribe(broker := mosquitto())
    rig = unit(MqttSettings(url=broker.url, events=["fire.reset"], heartbeat=600))
    online(room)
    rig.alarm()
    until(lambda: room.json("/state")[-1]["data"]["state"] == "fire")
    rig.reset(1)
    until(lambda: not room.json("/state")[-1]["data"]["incidents"] and room.on("/event"))
    assert [event["type"] for event in room.json("/event")] == ["fire.reset"]
    until(lambda: "notify.none" in rig.troubles)


@pytest.mark.parametrize("limit", ["max_packet_size 5000", "message_size_limit 5000"])
def test_a_picture_beyond_the_brokers_limit_blocks_nothing(unit, mosquitto, subscribe, impatient, limit):
    room = subscribe(broker := mosquitto("allow_anonymous true", limit))
    rig = unit(MqttSettings(url=broker.url, timeout=0.2))
    alarm = rig.alarm(wide=frame(noise=60))
    rig.go_out()
    until(lambda: "fire.gone" in [event["type"] for event in room.json("/event")])
    assert room.json("/event")[0]["data"]["id"] == alarm.id


def test_an_event_that_the_brokers_rules_discard_is_not_counted_as_sent(unit, mosquitto, tmp_path, impatient):
    (tmp_path / "acl").write_text("topic read #\ntopic write flamewatch/+/availability\n")
    rig = unit(MqttSettings(url=mosquitto("allow_anonymous true", f"acl_file {tmp_path}/acl").url))
    rig.alarm()
    assert "Not authorized" in until(lambda: rig.troubles.get("notify.mqtt"))
    assert rig.backlog()["mqtt"] == 2


def test_a_frozen_broker_is_a_trouble_and_leaks_no_descriptors(unit, mosquitto, subscribe, impatient):
    room = subscribe(broker := mosquitto())
    rig = unit(MqttSettings(url=broker.url, timeout=0.05))
    online(room)
    before = psutil.Process().num_fds()
    broker.process.send_signal(signal.SIGSTOP)
    try:
        alarm = rig.alarm()
        until(lambda: rig.service.notifier.workers["mqtt"]._outbox._deliveries[alarm.id].failures > 8)
        assert "no answer" in rig.troubles["notify.mqtt"]
        assert psutil.Process().num_fds() <= before + 6
    finally:
        broker.process.send_signal(signal.SIGCONT)
    until(lambda: alarm.id in [event["data"]["id"] for event in room.json("/event")])


def test_tls_with_a_client_certificate_and_a_password(mosquitto, tmp_path):
    if not (shutil.which("openssl") and shutil.which("mosquitto_passwd")):
        pytest.skip("needs openssl and mosquitto_passwd")
    for name in ("broker", "unit"):
        request = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        request += f" -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "logins", "north", "p@ss:/#"], check=True)
    files = {
        "certfile": "broker.pem",
        "keyfile": "broker.key",
        "cafile": "unit.pem",
        "password_file": "logins",
    }
    broker = mosquitto(
        "require_certificate true", *(f"{key} {tmp_path / name}" for key, name in files.items())
    )
    good = {
        "url": broker.url.replace("mqtt", "mqtts"),
        "ca_file": tmp_path / "broker.pem",
        "cert_file": tmp_path / "unit.pem",
        "key_file": tmp_path / "unit.key",
        "username": "north",
        "password": "p@ss:/#",
    }
    changes = [{}, {"ca_file": None}, {"password": "wr0ng"}, {"cert_file": None, "key_file": None}]
    changes.append({"ca_file": tmp_path / "absent.pem"})
    outcomes = try_channels(tmp_path, *[MqttSettings(**good | change) for change in changes])
    assert [outcome.arrived for outcome in outcomes] == [True, False, False, False, False]
    assert "certificate verify failed" in outcomes[1].detail
    assert "Not authorized" in outcomes[2].detail and "wr0ng" not in outcomes[2].detail
    assert "absent.pem" in outcomes[4].detail


def test_a_command_that_meets_a_bug_is_answered_and_the_connection_lives(unit, mosquitto, subscribe):
    room = subscribe(broker := mosquitto())
    rig = unit(MqttSettings(url=broker.url))
    rig.service.api.command = lambda *_: 1 / 0
    online(room)
    for _ in range(2):
        room.client.publish(COMMANDS, '{"action": "reset", "incident": 1}', qos=1)
    until(lambda: len(room.on("/reply")) == 2, 10)
    assert not any(reply["accepted"] for reply in room.json("/reply"))


def test_the_checklist_of_a_stopped_unit_leaves_the_state_alone(mosquitto, subscribe, tmp_path):
    room = subscribe(broker := mosquitto())
    assert link_tests(tmp_path, MqttSettings(url=broker.url, home_assistant=True)) == ["ok"]
    until(lambda: len(room.messages) >= 2)
    assert {(each.topic, each.payload) for each in room.messages} == {
        ("flamewatch/north/availability", b"offline")
    }
