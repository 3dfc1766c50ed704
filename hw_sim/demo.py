"""The real service against the simulated site: on its console, and told in the terminal."""

import logging
import math
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx

from edge.room.service import Room
from edge.room.settings import RoomConfig
from edge.settings_file import settings_from
from edge.unit.service import Service
from edge.web.accounts import Accounts
from edge.web.backend import Switchboard
from edge.web.roles import Role
from hw_sim.fleet import Fleet, fire_pictures
from hw_sim.mosquitto import Mosquitto, allow_connections
from hw_sim.narrator import Narrator, Over
from hw_sim.props import Flame, Lamp, Prop
from hw_sim.rtsp import free_port
from hw_sim.site import NAME, Site
from hw_sim.switches import fleet_switches, site_switches
from hw_sim.tours import tour_room, tour_unit


@contextmanager
def running(run: Callable[[threading.Event], None]) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=run, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def run_demo(
    output: Path, protocol: str, units: int | None, cameras: int, seconds: float | None, stop: threading.Event
) -> None:
    story = Narrator(output, stop)
    logging.basicConfig(level=logging.ERROR, force=True)  # the room's messages tell the story
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="flamewatch-")))
        allow_connections(units or 0)
        broker = stack.enter_context(Mosquitto(folder)) if units else None
        story.print("Building the site. The first run also compiles the detector, which takes a while.")
        flames = Flame(0), Flame(1)
        for flame in flames:
            flame.layer(0.0, (32, 48))  # compiled and alight before the cameras need it
        site = stack.enter_context(Site(folder, protocol, on_message=story.receive, cameras=cameras))
        site.unit.world.add(Prop(Lamp(), bearing=4, elevation=-4, width=1.5))
        switches, port = site_switches(site, flames), free_port()
        channels = [{"kind": "webhook", "url": site.room.url, "secret": site.room.secret}]
        channels += [{"kind": "mqtt", "url": broker.url}] if broker else []
        site.write_config(web={"port": port}, notify=channels)
        links = {"console": _link(site.state_dir, port)}

        if broker and units:
            fleet = Fleet(broker.url, units - 1)
            switches |= fleet_switches(fleet, fire_pictures())
        board = Switchboard(switches)
        service = Service(site.config, switchboard=board)
        stack.enter_context(running(service.run))
        tour = partial(tour_unit, story, board, site.room, service.api)
        if broker and units:
            config = settings_from(
                RoomConfig, {"broker": {"url": broker.url}, "web": {"port": free_port()}}, folder
            )
            links["room"] = _link(config.room.state_dir, config.web.port)
            room = Room(config, board)
            stack.enter_context(running(room.run))
            stack.enter_context(fleet)
            tour = partial(tour_room, story, board, room.backend, NAME, units)

        with suppress(Over):
            for name, link in links.items():
                story.expect(name, partial(_answers, link))
            story.begin(seconds)
            wide = "a wide camera" if cameras == 1 else f"{cameras} wide cameras"
            story.say("site", f"A yard with a lamp, {wide}, and a zoom camera on {protocol}.")
            _play(story, links, tour, may_open=seconds is None)
    alarms = sum(message.type == "fire.alarm" for message in site.room.messages)
    story.print(f"Alarms: {alarms}. Pictures: {len(story.pictures)}, in {output}")


def _play(story: Narrator, links: dict[str, str], tour: Callable[[], None], may_open: bool) -> None:
    for name, link in links.items():
        story.say("", f"The {name} is at {link}", "bold")
    # Without a desktop, `webbrowser` would take over the terminal with a text browser.
    desktop = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if may_open and desktop and webbrowser.open(links.get("room", links["console"])):
        story.say(
            "", "It has opened in your browser. Light a fire or break something there. Ctrl-C ends the demo."
        )
    else:
        tour()
        if may_open and not sys.stdout.isatty():
            return  # nobody is there to end it
        story.say("", "The tour is over. The page and its buttons still work. Ctrl-C ends the demo.")
    story.pause(math.inf)


def _link(state_dir: Path, port: int) -> str:
    return f"http://127.0.0.1:{port}/#token={Accounts(state_dir).make_token('demo', Role.OPERATOR)}"


def _answers(link: str) -> bool:
    try:
        return httpx.get(link, trust_env=False).is_success
    except httpx.TransportError:
        return False
