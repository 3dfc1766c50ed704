"""A room and a unit of different versions, through a real broker."""

import os
import subprocess
import sys

import pytest

from edge.notify.settings import MqttSettings
from hw_sim.mosquitto import MOSQUITTO, Mosquitto
from hw_sim.rtsp import free_port
from tests.notify.rig import Rig
from tests.service.waiting import until
from tests.web.rig import Server, running_room

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")

RELEASED_UNIT = """
import sys, pathlib
from edge.notify.settings import MqttSettings
from tests.notify.rig import Rig, frame
unit = Rig(pathlib.Path(sys.argv[2]), MqttSettings(url=sys.argv[1]))
unit.trouble("wide.dark", "It is dark")
unit.alarm(1, zone="Bay")
unit.publish("fire.update", 1, zoom=frame())
sys.stdin.read()
"""


def run(released, *arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(released)}
    return subprocess.Popen([sys.executable, "-P", *arguments], env=environment, **options)


def handle_an_alarm(room):
    """As an operator does, and then look it up."""
    [alarm] = until(lambda: [each for each in room.incidents() if len(each["media"]) == 2], 60)
    assert alarm["data"]["zone"] == "Bay"
    assert all(
        room.client("viewer").get(url).content.startswith(b"\xff\xd8") for url in alarm["media"].values()
    )
    until(lambda: room.units()["north"]["troubles"].get("wide.dark", "").startswith("It is dark"))
    room.send("POST", f"incidents/{alarm['id']}/acknowledge").raise_for_status()
    until(lambda: room.incidents()[0]["acknowledged_by"] == "Ada")
    room.send("POST", f"incidents/{alarm['id']}/reset", {"false_alarm": True}).raise_for_status()
    [closed] = until(lambda: room.get("incidents?only=false")["incidents"])
    assert (closed["reset_by"], closed["data"]["zone"], room.incidents()) == ("Ada", "Bay", [])


def test_a_new_room_works_with_a_released_unit(released, tmp_path):
    with (
        Mosquitto(tmp_path) as broker,
        running_room(tmp_path, broker) as room,
        run(released, "-c", RELEASED_UNIT, broker.url, tmp_path / "unit", stdin=subprocess.PIPE),
    ):
        handle_an_alarm(room)


def test_a_released_room_works_with_a_new_unit(released, tmp_path):
    room = Server(tmp_path / "room-state", free_port())
    with Mosquitto(tmp_path) as broker:
        (tmp_path / "room.toml").write_text(f'[broker]\nurl = "{broker.url}"\n[web]\nport = {room.port}\n')
        with run(released, "-m", "edge", "room", cwd=tmp_path) as process:
            unit = Rig(tmp_path / "unit", MqttSettings(url=broker.url), zones=["Bay"])
            try:
                until(lambda: "north" in room.units(), 60)
                unit.trouble("wide.dark", "It is dark")
                unit.alarm()
                unit.zoom()
                handle_an_alarm(room)
            finally:
                unit.stop()
                process.terminate()
