"""A unit, a room and a browser, each running as users run it."""

import shutil
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import httpx
from playwright.sync_api import expect, sync_playwright

from edge.region import Box, Region, Verdict
from edge.room.service import Room
from edge.room.settings import RoomConfig
from edge.settings_file import settings_from
from edge.unit.service import Service
from edge.web.accounts import Accounts
from edge.web.backend import Switchboard
from edge.web.roles import Role
from hw_sim.demo import running
from hw_sim.props import Flame
from hw_sim.rtsp import free_port
from hw_sim.site import Site, to_toml
from hw_sim.switches import site_switches
from tests.notify.rig import SEATS
from tests.service.scripted import Operator, flame, scripted
from tests.service.stepped import yard
from tests.service.waiting import until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = (
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
DESK, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
PASSWORD = "correct horse staple"
MARKUP = '<img src=x onerror=alert(1)> "Süd"/#北'


class Server:
    """What a test knows of a console or a room."""

    def __init__(self, state_dir, port):
        self.state_dir, self.port, self.url = state_dir, port, f"http://127.0.0.1:{port}"
        self.accounts = Accounts(state_dir).load()
        self.tokens = {
            role: self.accounts.make_token(name, role)
            for name, role in (("Ada", Role.OPERATOR), ("Vic", Role.VIEWER))
        }
        self._operator = self.client("operator")

    def client(self, role=None):
        headers = {"authorization": f"Bearer {self.tokens[role]}"} if role else {}
        transport = httpx.HTTPTransport(retries=7, verify=False)
        return httpx.Client(base_url=self.url, headers=headers, transport=transport, timeout=60)

    def link(self, role="operator"):
        return f"{self.url}/#token={self.tokens[role]}"

    def send(self, method, path, body=None):
        return self._operator.request(method, f"/api/{path}", json=body)

    def get(self, path):
        return self.send("GET", path).raise_for_status().json()

    def units(self):
        return {unit["name"]: unit for unit in self.get("state")["units"]}

    def incidents(self):
        return [incident for unit in self.units().values() for incident in unit["incidents"]]


@contextmanager
def running_unit(folder, unit=None, **tables):
    with Site(folder, unit=unit) as site:
        server = Server(site.state_dir, free_port())
        site.write_config(web={"port": server.port}, **tables)
        server.site = site
        server.service = Service(
            site.config, switchboard=Switchboard(site_switches(site, [Flame(0), Flame(1)]))
        )
        with running(server.service.run):
            until(lambda: server.service.api.seeing)
            server.get("state")
            yield server


class ScriptedUnit(Server, Operator):
    """The real service with a scripted detector. Each camera's `video` is "live", "frozen" or "unplugged"."""

    def __init__(self, folder, cameras=("wide",), **tables):
        super().__init__(folder / "state", free_port())
        wide = [{"name": name, "source": f"unused {name}"} for name in cameras]
        own = {"unit": {"name": "north", "state_dir": "state"}, "web": {"port": self.port}, "wide": wide}
        (folder / "unit.toml").write_text(to_toml(own | tables), encoding="utf-8")
        with scripted():
            self.service = Service(folder / "unit.toml")
        self.video = dict.fromkeys(cameras, "live")
        for pipeline in self.service.pipelines.values():
            pipeline.camera.run = partial(self._film, pipeline)

    def burn(self, *seats, camera="wide"):
        """Flame at these seats, and at no other."""
        self.service.pipelines[camera].detector.regions = [
            flame(*SEATS[each], 0.1, id=each) for each in seats
        ]

    def _film(self, pipeline, stop):
        index = 0
        while not stop.wait(0.16):
            pipeline.camera.beat = t = time.monotonic()
            index += self.video[pipeline.name] == "live"
            if self.video[pipeline.name] != "unplugged":
                pipeline.camera.publish(replace(yard()[index % len(yard())], t=t), t)


@contextmanager
def scripted_unit(folder, **options):
    yard()
    unit = ScriptedUnit(folder, **options)
    with running(unit.service.run):
        until(lambda: unit.service.api.seeing)
        unit.get("state")
        yield unit


@contextmanager
def running_room(folder, broker, port=None, **login):
    tables = {"broker": {"url": broker.url, **login}, "web": {"port": port or free_port()}}
    config = settings_from(RoomConfig, tables, folder)
    server = Server(config.room.state_dir, config.web.port)
    server.room = Room(config)
    with running(server.room.run):
        until(lambda: not server.get("state")["troubles"])
        yield server


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*_OFFLINE, "--disable-gpu"])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def follow(page, name):
    link = page.get_by_role("link", name=name, exact=True)
    link.click()
    return link


def go(page, view):
    expect(follow(page, view)).to_have_attribute("aria-current", "page")


def drag(page, box):
    picture = page.locator(".live-wide.pickable")
    picture.hover()
    area = picture.bounding_box()
    start, end = (
        (area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in (box[:2], box[2:])
    )
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def raise_alarm(unit, box=(0.6, 0.5, 0.66, 0.62)):
    """As if the detector had seen flame in one frame. Gives the incident."""
    before = {incident.id for incident in unit.service.api.state.incidents}
    region = Region(-1, Box(*box), Verdict.FIRE, 0.99, ("looks like flame",))
    unit.service.dispatcher.observe(
        "wide", until(lambda: unit.service.api.pipeline().latest).frame, [region], True, lambda: False
    )
    return next(each for each in unit.service.api.state.incidents if each.id not in before)
