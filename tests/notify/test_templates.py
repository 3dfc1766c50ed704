"""Webhooks to other makers' systems, read back by the standard parser of each format."""

import base64
import hashlib
import json
import logging
import random
import re
import threading
import tomllib
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from lxml import etree
from typer.testing import CliRunner

from edge.cli import build_app
from edge.model.wording import one_line
from edge.notify import template
from edge.notify.settings import WebhookSettings
from tests.notify.rig import AWKWARD_UNIT, AWKWARD_ZONE, hook, try_channels
from tests.service.waiting import until

ZONE = AWKWARD_ZONE + ' "\\ {{unit}} ]]> &a=+'


@pytest.fixture
def server(cleanup):
    """`answer` gives a request's status, headers and body."""
    server = SimpleNamespace(requests=[], answer=lambda request: (200, {}, b""))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, headers, body = server.answer(self)
            if status == 200:
                server.requests.append(self)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_PUT = do_GET

        def log_message(self, *_):
            pass

    http = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
    cleanup.callback(http.shutdown)
    server.url = f"http://127.0.0.1:{http.server_port}"
    return server


def test_every_value_arrives_as_it_was_in_each_place(unit, server):
    def to(path, content_type=None, **more):
        headers = {"Content-Type": content_type} if content_type else {"X-Zone": "in {{zone}}"}
        return WebhookSettings(url=server.url + path, headers=headers, **more)

    body = '{"in": "{{unit}}/{{ zone }}", "whole": {"zone": {{zone}}, "by": {{by}}, "n": {{incident}}}}'
    rig = unit(
        to("/json", "application/json", body=body, method="put"),
        to("/xml", "text/xml", body="<a zone='{{zone}}'>\n{{unit}}<b>{{wide_picture}}</b></a>"),
        to("/form", "application/x-www-form-urlencoded", body="zone={{zone}}&n={{incident}}"),
        to("/get/{{unit}}/x?zone={{zone}}&type={{type}}", method="GET"),
        name=AWKWARD_UNIT,
        zones=[ZONE],
    )
    rig.alarm()
    rig.drain()
    form, get, as_json, xml = sorted(server.requests, key=lambda each: each.path)  # and no heartbeat
    assert (as_json.command, as_json.headers["webhook-signature"]) == ("PUT", None)
    whole = {"zone": ZONE, "by": None, "n": 1}
    assert json.loads(as_json.body) == {"in": f"{AWKWARD_UNIT}/{ZONE}", "whole": whole}
    root = etree.fromstring(xml.body)
    assert (root.get("zone"), root.text) == (one_line(ZONE), "\n" + one_line(AWKWARD_UNIT))
    assert base64.b64decode(root[0].text).startswith(b"\xff\xd8")
    assert parse_qsl(form.body.decode()) == [("zone", ZONE), ("n", "1")]
    url = urlsplit(get.path)
    assert list(map(unquote, url.path.split("/"))) == ["", "get", AWKWARD_UNIT, "x"]
    assert parse_qsl(url.query) == [("zone", ZONE), ("type", "fire.alarm")]
    assert (get.body, unquote(get.headers["x-zone"]), get.headers["bcc"]) == (b"", f"in {ZONE}", None)


def test_an_address_with_fields_gets_no_heartbeat_unasked(unit, server):
    rig = unit(WebhookSettings(url=server.url + "/{{type}}"))
    assert rig.test()[0].arrived
    rig.alarm()
    rig.drain()
    assert [each.path for each in server.requests] == ["/test", "/fire.alarm"]


def test_no_text_breaks_out_of_its_place():
    chance = random.Random(0)
    pieces = [
        *"\"'\\<>&;=?#/%+.{} \t\r\n\0\x7f\x85\u2028\uffffé北🔥",
        "{{by}}",
        "]]>",
        "..",
        "%2e",
        "\\u0022",
    ]
    for _ in range(2000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 5)))
        values = {"by": text}.get
        assert json.loads(template.fill_json('["\\"{{by}}", {{by}}]', values)) == [f'"{text}', text]
        root = etree.fromstring(template.fill_xml("<a b='{{by}}' c=\"{{by}}\">{{by}}</a>", values))
        assert [root.text, *root.attrib.values()] == [one_line(text)] * 3
        segment = template.fill_url("{{by}}", values)
        assert unquote(segment) == text and re.fullmatch(r"(?!\.+$)[\w.%~-]+", segment, re.ASCII)
        header = template.fill_header("a{{by}}z", values)
        assert unquote(header) == f"a{text}z" and re.fullmatch("[ -~]+", header)


def test_a_filter_passes_only_its_events_and_nothing_of_a_suspect(unit, room):
    rig = unit(hook(room, events=["fire.alarm", "fire.reset"]), zones=["Yard", "Bay"])
    rig.suspect()
    rig.reset(1)
    rig.alarm()
    rig.acknowledge(2)
    rig.pause("Bay", 5)
    rig.trouble("camera", "It is dark")
    rig.reset(2)
    rig.drain()
    assert [(each.type, each.data["incident"]) for each in room.messages] == [
        ("fire.alarm", 2),
        ("fire.reset", 2),
    ]
    assert not room.heartbeats and "notify.none" not in rig.troubles
    rig.reload(hook(room, events=["trouble.raised", "heartbeat"]))
    until(lambda: room.heartbeats and "notify.none" in rig.troubles)


def test_logins_work_and_no_secret_is_ever_shown(unit, server, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    password = "s3cret:é"

    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def answer(request):
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if request.path.startswith("/basic"):
            return 200 if base64.b64decode(given).decode() == f"ada:{password}" else 401, {}, b""
        if scheme == "Digest":  # RFC 7616
            said = parse_keqv_list(parse_http_list(given))
            parts = said["nc"], said["cnonce"], "auth", md5(request.command, request.path)
            if said["response"] == md5(md5("ada", "vms", password), "n0nce", *parts):
                return 200, {}, b""
        return 401, {"WWW-Authenticate": 'Digest realm="vms", nonce="n0nce", qop="auth"'}, b""

    def to(path, password=password, **more):
        hidden = {"headers": {"X-Key": "s3cret"}, "body": '["s3cret"]'}
        return WebhookSettings(
            url=f"{server.url}{path}?s3cret", username="ada", password=password, **hidden, **more
        )

    server.answer = answer
    wrong = [to("/basic", "s3cret"), to("/digest", "s3cret", auth="digest"), to("/digest")]
    rig = unit(to("/basic"), to("/digest", auth="digest"), *wrong)
    outcomes = rig.test()
    assert [each.arrived for each in outcomes] == [True, True, False, False, False]
    assert 'auth = "digest"' in outcomes[-1].detail
    shown = CliRunner().invoke(build_app(), ["check", "--settings-only", "--config", str(rig.path)]).stdout
    assert "X-Key" in shown and "s3cret" not in shown + caplog.text + repr(outcomes)


# What Milestone's AnalyticsEvent.xsd allows, in its order, and which of it is required.
EVENT = ["EventHeader", "Description", "StartTime", "EndTime", "Location", "Count", "Vendor"]
HEADER = ["ID", "Timestamp", "Class", "Type", "Version", "Priority", "Name", "Message", "CustomTag", "Source"]


def event_server(request, defined):
    """As XProtect's answers in Milestone's own sample: 200 even for an event that it does not know."""
    root = etree.fromstring(request.body)
    assert (request.command, request.path, request.headers["content-type"]) == ("POST", "/", "text/xml")
    assert root.tag == "{urn:milestone-systems}AnalyticsEvent"
    for element, allowed in ((root, EVENT), (root[0], HEADER)):
        order = [allowed.index(child.tag.removeprefix("{urn:milestone-systems}")) for child in element]
        assert order == sorted(set(order)) and order[0] == 0
    assert re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", root.findtext(".//{*}ID"))
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}(\.\d+)?Z", time := root.findtext(".//{*}Timestamp"))
    assert abs(datetime.fromisoformat(time) - datetime.now(UTC)).total_seconds() < 300
    request.event = root.findtext(".//{*}Message"), root.findtext(".//{*}Source/{*}Name")
    request.description = root.findtext("{*}Description")
    return 200, {}, b"" if request.event[0] in defined else b"Warning: Event message not known"


def test_the_manuals_recipe_for_xprotect(unit, server, tmp_path, impatient):
    manual = (Path(__file__).parents[2] / "docs/integrate.md").read_text(encoding="utf-8")
    recipe = re.search(r"### Milestone XProtect.*?```toml(.*?)```", manual, re.DOTALL)[1]
    table = tomllib.loads(recipe.replace("http://xprotect.example:9090", server.url))["notify"][0]
    defined = {"fire.alarm", "test"}
    server.answer = lambda request: event_server(request, defined)
    assert try_channels(tmp_path, table)[0].arrived

    rig = unit(WebhookSettings(**table), cameras={"Hall north": 1, "Tunnel": 2}, zones=[ZONE])
    alarm = rig.alarm(camera="Tunnel")
    rig.acknowledge(1)
    rig.drain()
    assert [each.event for each in server.requests] == [("test", "192.0.2.11"), ("fire.alarm", "192.0.2.12")]
    assert server.requests[-1].description == alarm.summary

    rig.trouble("wide.dark@Tunnel", "It is dark")
    assert "Event message not known" in until(lambda: rig.troubles.get("notify.xprotect"))
    defined.add("trouble.raised")
    rig.drain()
    until(lambda: "notify.xprotect" not in rig.troubles)
