"""What the shared routes need of whatever they stand in front of: a unit, or a room."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Protocol

from edge.errors import FlamewatchError
from edge.model.commands import IncidentCommand
from edge.model.incident import Incident
from edge.model.state import UnitState
from edge.store.evidence import PICTURE_NAMES, file_name, folder_of, key_files
from edge.store.writer import StoreWriter


class Changes:
    """Lets any thread wake the requests that wait for news."""

    def __init__(self) -> None:
        self.count = 0
        self._lock = threading.Lock()
        self._waiting: set[Callable[[], object]] = set()

    def announce(self) -> None:
        with self._lock:
            self.count += 1
            waiting, self._waiting = self._waiting, set()
        for wake in waiting:
            with suppress(RuntimeError):  # its server has stopped
                wake()

    async def wait(self, seen: int, timeout: float) -> None:
        news = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, news.set)
        with self._lock:
            if self.count != seen:
                return
            self._waiting.add(wake)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), timeout)
        finally:
            with self._lock:
                self._waiting.discard(wake)


class Switch(NamedTuple):
    """A button of the demo."""

    to_start: str
    to_end: str
    turn: Callable[[bool], object]


class Switchboard:
    """It has no switches outside the demo."""

    def __init__(self, switches: Mapping[str, Switch] | None = None) -> None:
        self._switches = switches or {}
        self._on: set[str] = set()
        self._lock = threading.Lock()

    def turn(self, name: str, on: bool) -> None:
        if name not in self._switches:
            raise FlamewatchError("there is no such switch")
        with self._lock:
            if on != (name in self._on):
                self._switches[name].turn(on)
                self._on ^= {name}

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "on": name in self._on,
                "label": each.to_end if name in self._on else each.to_start,
            }
            for name, each in self._switches.items()
        ]


class Backend(Protocol):
    kind: str
    store: StoreWriter
    changes: Changes

    def snapshot(self, since: int | None) -> dict[str, Any]:
        """`units`, `troubles` and `whole`. It may leave out what is as it was at that count of changes."""

    def open_incident(self, id: str) -> Incident | None: ...

    def command(self, incident: Incident, command: IncidentCommand) -> None:
        """Returns once the unit has obeyed."""


def media_url(incident: Incident, event_id: str, name: str) -> str:
    return f"/api/incidents/{incident.id}/events/{event_id}/{name}"


def shown(state: UnitState, store: StoreWriter) -> dict[str, Any]:
    """Each open incident has the addresses of its latest alarm's pictures, even before they are saved."""

    def media(incident: Incident) -> dict[str, str]:
        folder, files = folder_of(store.state_dir, incident.number, incident.id), key_files(incident)
        roles = (role for name in PICTURE_NAMES for role in (name, f"latest_{name}") if role in files)
        at_hand = (files[role] for role in roles if store.has_file(folder / file_name(*files[role])))
        return {name.removesuffix(".jpg"): media_url(incident, id, name) for id, name in at_hand}

    incidents = [each.to_json() | {"media": media(each)} for each in state.incidents]
    return state.model_dump(mode="json", exclude={"incidents"}) | {"incidents": incidents}
