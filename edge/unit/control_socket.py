"""How a command on the board reaches the running unit: lines of JSON over a Unix socket in the state folder.

One request goes in. Any lines of progress come back, then a result or an error. Only the unit's own user
and root can open the socket.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edge.errors import FlamewatchError

FILE_NAME = "control.sock"
RETRY_S = 5.0
_CLIENT_PATIENCE_S = 120.0
_LONGEST_REQUEST = 1_000_000
_MOST_CLIENTS = 16
_LONGEST_ADDRESS = 100  # bytes


class NotRunning(FlamewatchError):
    pass


def ask(
    state_dir: Path, request: object, patience: float, say: Callable[[str], None] = lambda line: None
) -> Any:
    """`patience` is in seconds without a line."""
    path = state_dir / FILE_NAME
    with socket.socket(socket.AF_UNIX) as link, suppress(OSError, ValueError):
        link.settimeout(patience)
        try:
            with _address(path) as address:
                link.connect(address)
        except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
            raise NotRunning(f"no unit is running on {path.parent}") from None
        except PermissionError:
            raise FlamewatchError(f"only root and the unit's own user may control {path.parent}") from None
        link.sendall(json.dumps(request).encode() + b"\n")
        with link.makefile("rb") as lines:
            for kind, value in map(json.loads, lines):
                if kind == "error":
                    raise FlamewatchError(value)
                if kind == "result":
                    return value
                say(value)
    raise FlamewatchError(f"the unit on {path.parent} did not answer")


class ControlSocket:
    """Each request gets a thread, on which `answer` gives its result or raises FlamewatchError."""

    def __init__(
        self,
        state_dir: Path,
        answer: Callable[[Any, Callable[[str], None]], object],
        on_problem: Callable[[str | None], None],
    ) -> None:
        self.beat = time.monotonic()
        self._path = state_dir / FILE_NAME
        self._answer = answer
        self._on_problem = on_problem
        self._clients: list[threading.Thread] = []

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.beat = time.monotonic()
            try:
                self._listen(stop)
            except OSError as error:
                self._on_problem(error.strerror)
                stop.wait(RETRY_S)

    def _listen(self, stop: threading.Event) -> None:
        with socket.socket(socket.AF_UNIX) as listener:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.unlink(missing_ok=True)
            with _address(self._path) as address:
                listener.bind(address)
            self._path.chmod(0o600)
            listener.listen()
            listener.settimeout(0.5)
            self._on_problem(None)
            while not stop.is_set() and self._path.exists():
                self.beat = time.monotonic()
                with suppress(TimeoutError):
                    self._admit(listener.accept()[0])
            self._path.unlink(missing_ok=True)

    def _admit(self, link: socket.socket) -> None:
        self._clients = [client for client in self._clients if client.is_alive()]
        if len(self._clients) >= _MOST_CLIENTS:
            return link.close()
        self._clients.append(threading.Thread(target=self._serve, args=(link,), name="command", daemon=True))
        return self._clients[-1].start()

    def _serve(self, link: socket.socket) -> None:
        def send(kind: str, value: object) -> None:
            link.sendall(json.dumps([kind, value]).encode() + b"\n")

        link.settimeout(_CLIENT_PATIENCE_S)
        with suppress(OSError, json.JSONDecodeError), link, link.makefile("rb") as stream:
            try:
                request = json.loads(stream.readline(_LONGEST_REQUEST))
                send("result", self._answer(request, lambda line: send("say", line)))
            except FlamewatchError as error:
                send("error", str(error))


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's path must be short, so a deep folder is named by its descriptor."""
    if len(bytes(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
