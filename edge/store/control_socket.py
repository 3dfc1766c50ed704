"""How a command on the board reaches the running unit: lines of JSON over a Unix socket in the state folder.

One request goes in. Any lines of progress come back, then a result or an error. Only the unit's own user
and root can open the socket.
"""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from edge.errors import FlamewatchError

Say: TypeAlias = Callable[[str], None]

RETRY_S = 5.0
_CLIENT_PATIENCE_S = 120.0
_LONGEST_REQUEST = 1_000_000
_LONGEST_ADDRESS = 100  # bytes


class NotRunning(FlamewatchError):
    pass


def ask(path: Path, request: object, patience: float, say: Say = lambda line: None) -> Any:
    """`patience` is in seconds without a line."""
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
        path: Path,
        answer: Callable[[bytes, Say], object],
        on_problem: Callable[[str | None], None] = lambda why: None,
    ) -> None:
        self._path = path
        self._answer = answer
        self._on_problem = on_problem
        self._listener: socket.socket | None = None
        self._inode: int | None = None
        self._stopping = threading.Event()

    def start(self) -> None:
        self._listen()
        threading.Thread(target=self._run, name=self._path.name, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        if self._listener:
            with suppress(OSError):
                if self._path.stat().st_ino == self._inode:  # a reload may have put a successor there
                    self._path.unlink()
            with suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)  # wakes the thread from accept()
            self._listener.close()

    def _listen(self) -> None:
        listener = socket.socket(socket.AF_UNIX)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.unlink(missing_ok=True)
            with _address(self._path) as address:
                listener.bind(address)
            self._path.chmod(0o600)
            self._inode = self._path.stat().st_ino
            listener.listen()
        except OSError as error:
            listener.close()
            self._on_problem(error.strerror)
        else:
            self._listener = listener
            self._on_problem(None)

    def _run(self) -> None:
        while self._listener is None:
            if self._stopping.wait(RETRY_S):
                return
            self._listen()
        while not self._stopping.is_set():
            try:
                link, _ = self._listener.accept()
            except OSError:  # out of descriptors, for now
                self._stopping.wait(1)
            else:
                threading.Thread(target=self._serve, args=(link,), name=self._path.name, daemon=True).start()

    def _serve(self, link: socket.socket) -> None:
        def send(kind: str, value: object) -> None:
            link.sendall(json.dumps([kind, value]).encode() + b"\n")

        link.settimeout(_CLIENT_PATIENCE_S)
        with suppress(OSError), link, link.makefile("rb") as stream:
            try:
                send(
                    "result", self._answer(stream.readline(_LONGEST_REQUEST), lambda line: send("say", line))
                )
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
