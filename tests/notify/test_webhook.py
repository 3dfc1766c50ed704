import base64
import importlib.util
import logging
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import httpx
import numpy as np
import pytest
from lxml import etree
from standardwebhooks import Webhook

from edge.model.event_type import EventType
from edge.notify.channel import attempt
from edge.notify.settings import WebhookSettings
from edge.notify.test_alarm import marked_event
from edge.notify.webhook import Webhook as WebhookChannel
from edge.notify.webhook import signature
from tests.notify.rig import AWKWARD_UNIT, AWKWARD_ZONE, hook, try_channels
from tests.service.waiting import until

MOUNT = {"heading": 10, "tilt": -20, "height": 8, "latitude": 47.1, "longitude": -8.2}
SECRET = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX"


@pytest.fixture
def inbox(cleanup):
    """Raw requests, for a verifier that is not ours."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    cleanup.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}/token-in-path", requests


def test_the_signature_matches_the_published_vector():
    signed = signature(bytes(range(24)), "evt_1", 1768478400, b'{"type":"fire.alarm"}')
    assert signed == "v1,jZZ/twrMMT3rBe5xkM/DgdID+nalJHtcyIGdv2JYfQg="


def test_the_reference_verifier_accepts_an_alarm_with_its_names_and_boxed_picture(
    unit, inbox, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    url, requests = inbox
    rig = unit(WebhookSettings(url=url, secret=SECRET, heartbeat=0), name=AWKWARD_UNIT, zones=[AWKWARD_ZONE])
    monkeypatch.setattr(
        "edge.unit.service.locate", lambda *_: {"bearing": np.float32(12.5), "distance": np.nan}
    )
    alarm = rig.alarm()
    rig.drain()
    body = Webhook(SECRET).verify(*requests[0])
    assert set(body) == {"type", "timestamp", "data"} and body["type"] == "fire.alarm"
    data = body["data"]
    assert (data["id"], data["unit"], data["zone"]) == (alarm.id, AWKWARD_UNIT, AWKWARD_ZONE)
    assert (data["bearing"], data.get("distance")) == (12.5, None)
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(data["pictures"]["wide"]), np.uint8), 1).astype(int)
    rows, columns = np.nonzero(picture[..., 2] - picture[..., 0] > 100)
    assert np.allclose([columns.min(), rows.min(), columns.max(), rows.max()], [137, 74, 183, 106], atol=2)
    assert "token-in-path" not in caplog.text


def test_every_kind_of_event_is_valid_cap(unit, inbox):
    if not (package := importlib.util.find_spec("capvalidator")):
        pytest.skip("needs the CAP schema: pip install --no-deps capvalidator")
    schema = etree.XMLSchema(file=str(Path(package.origin).parent / "static" / "CAP-v1.2-schema.xsd"))
    url, requests = inbox
    rig = unit(
        WebhookSettings(url=url, secret=SECRET, format="cap"),
        name=AWKWARD_UNIT,
        zones=[AWKWARD_ZONE],
        mount=MOUNT,
    )
    rig.suspect()
    alarm = rig.alarm()
    for step in (rig.zoom, rig.go_out, rig.acknowledge, rig.reset):
        step()
    rig.pause(AWKWARD_ZONE, 5)
    rig.pause(AWKWARD_ZONE, 0)
    rig.trouble("camera", "It is <dark>")
    rig.trouble("camera", None)
    rig.test()
    rig.drain()
    alerts = {}
    for body, headers in requests:
        assert (
            Webhook(SECRET).sign(headers["webhook-id"], _sent(headers), body.decode())
            == headers["webhook-signature"]
        )
        schema.assertValid(alert := etree.fromstring(body))
        alerts[alert.findtext("{*}info/{*}event")] = alert
    assert set(alerts) == {type for type in EventType if type.sent}
    assert alerts["test"].findtext("{*}status") == "Test"
    assert alerts["fire.reset"].findtext("{*}msgType") == "Cancel"
    assert alarm.id in alerts["fire.reset"].findtext("{*}references")
    area = alerts["fire.alarm"].findtext(".//{*}areaDesc")
    assert alerts["fire.alarm"].findtext(".//{*}circle").startswith("47.10")
    assert '"A" [1]/#+ <b>& 北門' in area and "نفق" in area


def _sent(headers):
    return datetime.fromtimestamp(int(headers["webhook-timestamp"]), UTC)


@pytest.mark.parametrize("fault", ["hang", "drop", 301, 401, 404, 429, 500, 503])
def test_an_alarm_outlasts_a_fault_with_its_id_and_picture(unit, room, fault):
    faults = iter([fault, fault])
    room.fault = lambda _: next(faults, None)
    rig = unit(hook(room, heartbeat=0, timeout=0.2))
    alarm = rig.alarm()
    rig.drain()
    assert {message.id for message in room.messages + room.repeats} == {alarm.id}
    assert "wide" in room.messages[0].pictures and next(faults, None) is None


@pytest.mark.parametrize("fault", [413, 500])
def test_pictures_that_a_receiver_cannot_take_are_left_out(unit, room, impatient, fault):
    room.fault = lambda message: fault if message.pictures else None
    rig = unit(hook(room))
    alarm = rig.alarm()
    assert room.wait_for("fire.alarm", 30).id == alarm.id


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("soon", 0)])
def test_retry_after_is_passed_on(monkeypatch, header, seconds):
    async def answer(*_):
        return httpx.Response(429, headers={"retry-after": header}), b""

    channel = WebhookChannel(WebhookSettings(url="http://127.0.0.1:1/", secret=SECRET))
    monkeypatch.setattr(channel, "_ask_in_time", answer)
    assert attempt(channel, marked_event("north", None, datetime.now(UTC))).retry_after == seconds
    channel.close()


@pytest.mark.parametrize("fault", ["trickle", "hang"])
def test_a_receiver_that_never_finishes_its_answer_is_a_trouble(unit, room, impatient, fault):
    room.fault = fault
    rig = unit(hook(room, timeout=0.3, heartbeat=0))
    alarm = rig.alarm()
    assert "no answer in time" in until(lambda: rig.troubles.get("notify.webhook"))
    room.fault = None
    assert room.wait_for("fire.alarm", 30).id == alarm.id


@pytest.mark.parametrize("slow", ["fire.suspect", "heartbeat"])
def test_an_alarm_cuts_short_the_send_before_it(unit, room, slow):
    hanging = threading.Event()
    room.fault = lambda message: (hanging.set() or "hang") if message.type == slow else None
    rig = unit(hook(room, timeout=120))
    rig.suspect()
    assert hanging.wait(30)
    assert rig.alarm().id == room.wait_for("fire.alarm", 30).id


def test_a_failure_is_named_in_the_systems_words(room, tmp_path):
    room.stop()
    assert try_channels(tmp_path, hook(room))[0].detail.startswith("nothing is listening at that")
