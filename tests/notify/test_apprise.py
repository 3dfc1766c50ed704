import email
import email.policy
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller

from edge.notify.settings import AppriseSettings
from hw_sim.rtsp import free_port
from tests.notify.rig import AWKWARD_UNIT, AWKWARD_ZONE, try_channels
from tests.service.waiting import until


@pytest.fixture
def mailbox(cleanup, monkeypatch):
    monkeypatch.setattr("apprise.URLBase.throttle", lambda *_, **__: None)
    letters = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            if envelope.rcpt_tos != ["guard@example.com"]:
                return "550 No such user"
            letters.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(Handler(), "127.0.0.1", free_port(), server_hostname="localhost", ready_timeout=30)
    server.start()
    cleanup.callback(server.stop)
    return f"mailto://127.0.0.1:{server.port}?from=unit@example.com&to=guard@example.com", letters


def test_an_alarm_arrives_by_email_as_text_with_its_picture(unit, mailbox):
    url, letters = mailbox
    rig = unit(AppriseSettings(url=url), name=AWKWARD_UNIT, zones=[AWKWARD_ZONE], mount={"heading": 41.6})
    rig.suspect()
    rig.go_out()
    rig.alarm()
    rig.drain()
    (letter,) = letters
    assert letter["subject"].startswith('FIRE at Süd "A"') and "نفق" in letter["subject"]
    assert "<" not in letter["subject"]
    assert letter["bcc"] is None
    assert letter.get_body(["html"]) is None or "<b>&" not in letter.get_body(["html"]).get_content()
    text = " ".join(letter.get_body(["plain"]).get_content().split())
    assert 'Süd "A" [1]/#+ <b>& 北門' in text
    assert "Bearing: 42°" in text
    assert next(letter.iter_attachments()).get_content().startswith(b"\xff\xd8")


def test_only_an_alarms_first_zoom_picture_is_sent(unit, mailbox):
    url, letters = mailbox
    rig = unit(AppriseSettings(url=url, events=["fire.alarm", "fire.update"]))
    for _ in range(2):
        rig.alarm()
        for pictured in (False, True, True):
            rig.zoom(pictured=pictured)
        rig.go_out()
        rig.drain()
    assert [next(letter.iter_attachments()).get_filename() for letter in letters] == [
        "wide.jpg",
        "zoom.jpg",
    ] * 2


def test_an_alarm_is_repeated_across_a_restart_until_it_is_acknowledged(unit, mailbox):
    url, letters = mailbox

    def repeats(incident):
        again = [letter for letter in letters if letter["subject"].startswith("Still not acknowledged")]
        return sum(f"lane {incident}" in letter["subject"] for letter in again)

    rig = unit(AppriseSettings(url=url), zones=["lane 1", "lane 2"])
    rig.alarm()
    rig.alarm(1)
    rig.stop()
    rig = unit(AppriseSettings(url=url, repeat_minutes=0.003))
    until(lambda: repeats(1) >= 2)
    rig.acknowledge(1)
    until(lambda: any("acknowledged by Ada" in letter["subject"] for letter in letters))
    first, second = repeats(1), repeats(2)
    until(lambda: repeats(2) >= second + 3)
    assert repeats(1) == first


def test_a_failing_recipient_costs_the_other_nothing(unit, mailbox, impatient):
    url, letters = mailbox
    rig = unit(
        AppriseSettings(url=url.replace("to=", "to=gone@example.com,"), events=["fire.alarm", "fire.reset"])
    )
    rig.alarm()
    rig.reset()
    until(lambda: len(letters) >= 2 and any(key.startswith("notify.apprise") for key in rig.troubles))
    assert [letter["subject"].split()[0] for letter in letters] == ["FIRE", "Incident"]
    assert sorted(rig.backlog().values()) == [0, 2]


def test_a_service_that_never_answers_is_a_trouble_and_is_not_sent_to_twice(
    unit, room, impatient, monkeypatch
):
    monkeypatch.setattr("edge.notify.apprise.TIMEOUT_S", 0.1)
    answer, calls = threading.Event(), []
    monkeypatch.setattr(
        "apprise.Apprise.notify", lambda *_, **what: calls.append(what["title"]) or answer.wait(60)
    )
    rig = unit(AppriseSettings(url="json://127.0.0.1:1/", events=["fire.alarm"], pictures=False))
    rig.alarm()
    assert "no answer in time" in until(lambda: rig.troubles.get("notify.apprise"))
    answer.set()
    rig.drain()
    assert calls == ["FIRE at north"]


def test_a_failure_names_the_service_and_not_its_login(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    settings = AppriseSettings(url=f"json://user:s3cret@127.0.0.1:{free_port()}/t0ken")
    (outcome,) = try_channels(tmp_path, *[settings])
    assert not outcome.arrived and "JSON" in outcome.detail
    assert "s3cret" not in caplog.text + outcome.detail and "t0ken" not in caplog.text + outcome.detail


def test_a_channel_for_troubles_alone_repeats_no_alarm_and_does_not_count_as_a_channel(unit, mailbox):
    url, letters = mailbox
    rig = unit(AppriseSettings(url=url, events=["trouble.raised"], repeat_minutes=1e-4))
    rig.alarm()
    assert rig.test()[0].arrived
    rig.trouble("camera", "It is dark")
    until(lambda: any("It is dark" in letter["subject"] for letter in letters))
    assert not any("FIRE" in letter["subject"] for letter in letters)
    assert "reach nobody" in rig.troubles["notify.none"]


def test_a_gateway_with_malformed_headers_does_not_get_its_url_logged(tmp_path, caplog, cleanup):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\nno header\r\n\r\n")

    gateway = cleanup.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=gateway.handle_request, daemon=True).start()
    settings = AppriseSettings(url=f"json://127.0.0.1:{gateway.server_port}/t0ken")
    assert try_channels(tmp_path, *[settings])[0].arrived
    assert "t0ken" not in caplog.text


def test_a_stopped_channel_stops_repeating_however_slow_its_service(unit, monkeypatch):
    senders = []

    def slowly(*_, **__):
        senders.extend(each for each in threading.enumerate() if each.name == "notify apprise")
        return not threading.Event().wait(0.05)

    monkeypatch.setattr("apprise.Apprise.notify", slowly)
    rig = unit(AppriseSettings(url="json://127.0.0.1:1/", repeat_minutes=1e-4))
    rig.alarm()
    until(lambda: len(senders) > 2)
    rig.stop()
    assert not any(each.is_alive() for each in senders)
