"""The demo's story in the terminal."""

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from edge.errors import FlamewatchError
from hw_sim.receiver import Message

PATIENCE_S = 40.0
_STYLES = {"fire.alarm": "bold red", "fire.update": "cyan", "trouble.raised": "yellow"}

_Found = TypeVar("_Found")


class Over(Exception):
    """The time is up, or the user has had enough."""


class Narrator:
    def __init__(self, output: Path, stop: threading.Event) -> None:
        try:
            output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FlamewatchError(f"{output}: {error.strerror}; choose another with --output") from None
        self.began = time.monotonic()
        self.pictures: set[Path] = set()
        self._output = output
        self._seconds = math.inf
        self._stop = stop
        self._console = Console(highlight=False, soft_wrap=True)

    def begin(self, seconds: float | None) -> None:
        """Start the clock. Building the site does not count against the demo's time."""
        self.began, self._seconds = time.monotonic(), seconds or math.inf

    def print(self, line: str, style: str = "") -> None:
        self._console.print(Text(line, style))

    def say(self, who: str, what: str, style: str = "") -> None:
        self.print(f"{time.monotonic() - self.began:5.1f} s  {who:4}  {what}", style)

    def receive(self, message: Message) -> None:
        self.say("room", f"{message.type}: {message.data['summary']}", _STYLES.get(message.type, "green"))
        for name, jpeg in message.pictures.items() if message.data["incident"] else ():
            path = self._output / f"incident-{message.data['incident']}-{name}.jpg"
            if path not in self.pictures:
                path.write_bytes(jpeg)
                self.pictures.add(path)
                self.say("", f"saved {path}", "dim")

    def pause(self, seconds: float) -> None:
        left = self.began + self._seconds - time.monotonic()
        if self._stop.wait(min(seconds, left, threading.TIMEOUT_MAX)) or left <= seconds:
            raise Over

    def expect(self, what: str, find: Callable[[], _Found | None]) -> _Found:
        deadline = time.monotonic() + PATIENCE_S
        while not (found := find()):
            if time.monotonic() > deadline:
                raise FlamewatchError(f"there was no {what} within {PATIENCE_S:.0f} s")
            self.pause(0.1)
        return found
