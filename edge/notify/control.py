"""Acknowledging, resetting and testing from the command line, through the running unit."""

import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge.errors import FlamewatchError
from edge.events import Action, Command, ReportTrouble
from edge.store import control_socket
from edge.store.control_socket import ControlSocket, Say

if TYPE_CHECKING:
    from edge.notify.notifier import Notifier

_SOCKET = "control.sock"
_PATIENCE = 5.0


def ask(state_dir: Path, request: dict[str, Any], timeout: float = 3 * _PATIENCE) -> Any:
    return control_socket.ask(state_dir / _SOCKET, request, timeout)


def server(state_dir: Path, notifier: "Notifier", report_trouble: ReportTrouble) -> ControlSocket:
    def on_problem(why: str | None) -> None:
        report_trouble("store.control", why and f"`flamewatch incidents` cannot reach the unit: {why}")

    return ControlSocket(state_dir / _SOCKET, partial(_answer, notifier), on_problem)


def _answer(notifier: "Notifier", request: bytes, _: Say) -> object:
    from edge.notify.commands import parse_command  # keeps pydantic out of the client

    if request.strip() == b'{"test": true}':
        return [asdict(outcome) for outcome in notifier.test()]
    command, incident_id = parse_command(request, default_by="command line")
    notifier.command(command, incident_id)
    deadline = time.monotonic() + _PATIENCE
    while not _is_done(notifier, command):
        if time.monotonic() > deadline:
            raise FlamewatchError(f"the unit has not yet acted on incident {command.incident}")
        time.sleep(0.02)
    notifier.flush(1)  # so that a listing straight afterwards shows it
    return None


def _is_done(notifier: "Notifier", command: Command) -> bool:
    return all(
        command.action is Action.ACKNOWLEDGE and incident.acknowledged_by
        for incident in notifier.open_incidents()
        if incident.number == command.incident
    )
