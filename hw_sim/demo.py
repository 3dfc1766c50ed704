"""The real service against the simulated site, told as it happens."""

import logging
import tempfile
import threading
import time
from pathlib import Path

from rich.console import Console
from rich.text import Text

from edge.errors import FlamewatchError
from edge.service import Service
from hw_sim.props import Flame, Lamp, Prop
from hw_sim.receiver import Message
from hw_sim.site import Site

QUIET_S = 3.0
PATIENCE_S = 40.0
_STYLES = {"fire.alarm": "bold red", "fire.update": "cyan", "trouble.raised": "yellow"}


class _Over(Exception):
    """The time is up, or the user has had enough."""


class Demo:
    def __init__(self, output: Path, protocol: str, seconds: float | None, stop: threading.Event) -> None:
        self._output = output
        self._protocol = protocol
        self._seconds = seconds
        self._stop = stop
        self._console = Console(highlight=False, soft_wrap=True)
        self._began = time.monotonic()
        self._pictures: set[Path] = set()

    def run(self) -> None:
        try:
            self._output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FlamewatchError(f"{self._output}: {error.strerror}; choose another with --output") from None
        logging.basicConfig(level=logging.ERROR, force=True)  # the room's messages tell the story
        self._console.print(
            "Building the site. The first run also compiles the detector, which takes a while."
        )
        flames = Flame(0), Flame(1)
        for flame in flames:
            flame.layer(0.0, (32, 48))  # compiled and alight before the cameras need it
        with (
            tempfile.TemporaryDirectory(prefix="flamewatch-") as folder,
            Site(Path(folder), self._protocol, on_message=self._receive) as site,
        ):
            site.unit.world.add(Prop(Lamp(), bearing=4, elevation=-4, width=1.5))
            service, halt = Service(site.config), threading.Event()
            unit = threading.Thread(target=service.run, args=(halt,), name="unit")
            unit.start()
            self._began = time.monotonic()
            try:
                self._play(site, service, flames)
            except _Over:
                pass
            finally:
                halt.set()
                unit.join()
        alarms = sum(message.type == "fire.alarm" for message in site.room.messages)
        self._console.print(Text(f"Alarms: {alarms}. Pictures: {len(self._pictures)}, in {self._output}"))

    def _play(self, site: Site, service: Service, flames: tuple[Flame, Flame]) -> None:
        self._say("site", f"A yard with a lamp, a wide camera, and a zoom camera on {self._protocol}.")
        self._pause(QUIET_S)
        self._say("site", "A fire starts in the west yard.")
        site.ignite(-22, source=flames[0])
        first = self._expect(site, "fire.alarm", 1).data["incident"]
        self._expect(site, "fire.update", 1, first)
        self._say("site", "An operator acknowledges it.")
        service.face.acknowledge(first, "the operator")
        self._pause(2)

        self._say("site", "A second fire starts in the east yard.")
        site.ignite(24, elevation=-11, width=5, source=flames[1])
        second = self._expect(site, "fire.alarm", 2).data["incident"]
        self._expect(site, "fire.update", 1, second)
        self._pause(1)

        self._say("site", "Someone pulls the wide camera's cable.")
        site.wide.stop()
        self._expect(site, "trouble.raised", 1)
        self._say("site", "The cable is put back. Both fires still burn, and neither alarms twice.")
        site.wide.start()
        self._expect(site, "trouble.cleared", 1)
        self._pause(self._seconds or 0)

    def _pause(self, seconds: float) -> None:
        left = self._began + self._seconds - time.monotonic() if self._seconds else float("inf")
        if self._stop.wait(min(seconds, left)) or left <= seconds:
            raise _Over

    def _expect(self, site: Site, type: str, count: int, incident: int | None = None) -> Message:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            messages = [each for each in site.room.messages if each.type == type]
            messages = [each for each in messages if incident in (None, each.data.get("incident"))]
            if len(messages) >= count:
                return messages[count - 1]
            self._pause(0.1)
        raise FlamewatchError(f"the room got no {type} within {PATIENCE_S:.0f} s")

    def _receive(self, message: Message) -> None:
        self._say("room", f"{message.type}: {message.data['summary']}", _STYLES.get(message.type, "green"))
        for name, jpeg in message.pictures.items():
            path = self._output / f"incident-{message.data['incident']}-{name}.jpg"
            if path not in self._pictures:
                path.write_bytes(jpeg)
                self._pictures.add(path)
                self._say("", f"saved {path}", "dim")

    def _say(self, who: str, what: str, style: str = "") -> None:
        self._console.print(Text(f"{time.monotonic() - self._began:5.1f} s  {who:4}  {what}", style))
