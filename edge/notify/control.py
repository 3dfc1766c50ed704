"""How a command on the board reaches the running unit: a line of JSON each way over a Unix socket.

Only the unit's own user and root can open it.
"""

import fcntl
import json
import os
import socket
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge.errors import FlamewatchError
from edge.events import Action, Command, ReportTrouble
from edge.local_socket import socket_address

if TYPE_CHECKING:
    from edge.notify.notifier import Notifier

_SOCKET = "control.sock"
_MAX_LINE = 1_000_000
_PATIENCE = 5.0


class NotRunning(FlamewatchError):
    pass


def ask(state_dir: Path, request: dict[str, Any], timeout: float = 3 * _PATIENCE) -> dict[str, Any]:
    try:
        with socket.socket(socket.AF_UNIX) as link, socket_address(state_dir / _SOCKET) as address:
            link.settimeout(timeout)
            link.connect(address)
            link.sendall(json.dumps(request).encode() + b"\n")
            with link.makefile("rb") as stream:
                reply = dict(json.loads(stream.readline(_MAX_LINE)))
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        raise NotRunning(f"no unit is running on {state_dir}") from None
    except PermissionError:
        raise FlamewatchError(f"only root and the unit's own user may control {state_dir}") from None
    except (OSError, ValueError):
        raise FlamewatchError(f"the unit on {state_dir} did not answer") from None
    if "error" in reply:
        raise FlamewatchError(reply["error"])
    return reply


def lock_folder(state_dir: Path, holder: str) -> ExitStack:
    """Close the result to let go."""
    lock = ExitStack()
    try:
        state_dir.mkdir(parents=True, exist_ok=True)
        folder = os.open(state_dir, os.O_RDONLY)
        lock.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise FlamewatchError(f"another {holder} is already running on {state_dir}") from None
    except OSError:
        pass  # the store reports a bad disk, and alarms go out without one
    return lock


class ControlServer:
    """Also holds the state folder's lock, since two units on one folder would send each other's events."""

    def __init__(self, state_dir: Path, notifier: "Notifier", report_trouble: ReportTrouble) -> None:
        self._state_dir = state_dir
        self._notifier = notifier
        self._report = report_trouble
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="control", daemon=True)
        self._lock = lock_folder(state_dir, "unit")

    def start(self) -> None:
        self._listener = self._listen()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            with suppress(FlamewatchError):
                ask(self._state_dir, {}, timeout=0.1)  # wakes the thread from accept()
            self._thread.join(1)
            with suppress(OSError):
                (self._state_dir / _SOCKET).unlink()

    def release(self) -> None:
        self._lock.close()

    def _listen(self) -> socket.socket | None:
        listener = socket.socket(socket.AF_UNIX)
        try:
            (self._state_dir / _SOCKET).unlink(missing_ok=True)
            with socket_address(self._state_dir / _SOCKET) as address:
                listener.bind(address)
            (self._state_dir / _SOCKET).chmod(0o600)
            listener.listen()
        except OSError as error:
            listener.close()
            self._report("store.control", f"`flamewatch incidents` cannot reach the unit: {error.strerror}")
            return None
        self._report("store.control", None)
        return listener

    def _run(self) -> None:
        listener = self._listener
        while listener is None:
            if self._stopping.wait(_PATIENCE):
                return
            listener = self._listen()
        with listener:
            while not self._stopping.is_set():
                try:
                    link, _ = listener.accept()
                except OSError:  # out of descriptors, for now
                    self._stopping.wait(1)
                else:
                    threading.Thread(target=self._serve, args=(link,), name="control", daemon=True).start()

    def _serve(self, link: socket.socket) -> None:
        link.settimeout(_PATIENCE)
        with suppress(OSError), link, link.makefile("rb") as stream:
            try:
                reply = self._answer(stream.readline(_MAX_LINE))
            except FlamewatchError as error:
                reply = {"error": str(error)}
            link.sendall(json.dumps(reply).encode() + b"\n")

    def _answer(self, line: bytes) -> dict[str, Any]:
        from edge.notify.commands import parse_command  # keeps pydantic out of the client

        if line.strip() == b'{"test": true}':
            return {"outcomes": [asdict(outcome) for outcome in self._notifier.test()]}
        command, incident_id = parse_command(line, default_by="command line")
        self._notifier.command(command, incident_id)
        deadline = time.monotonic() + _PATIENCE
        while not self._is_done(command):
            if time.monotonic() > deadline:
                raise FlamewatchError(f"the unit has not yet acted on incident {command.incident}")
            time.sleep(0.02)
        self._notifier.flush(1)  # so that a listing straight afterwards shows it
        return {}

    def _is_done(self, command: Command) -> bool:
        return all(
            command.action is Action.ACKNOWLEDGE and incident.acknowledged_by
            for incident in self._notifier.open_incidents()
            if incident.number == command.incident
        )
