"""Borrowing the head from a running unit, for a command on the board."""

import json
import queue
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from edge.errors import FlamewatchError
from edge.ptz.errors import Interrupted
from edge.store import control_socket
from edge.store.control_socket import ControlSocket, Say

_SOCKET = "ptz.sock"
_PATIENCE = 120.0  # seconds without a line

Submit = Callable[[str, dict[str, Any], Say, Say | None], Future[Any]]


def ask(state_dir: Path, name: str, arguments: dict[str, Any], say: Say, trace: bool) -> Any:
    return control_socket.ask(state_dir / _SOCKET, [name, arguments, trace], _PATIENCE, say)


def server(state_dir: Path, submit: Submit) -> ControlSocket:
    """A folder that takes no socket is already the trouble `store.control`, and aiming goes on without."""
    return ControlSocket(state_dir / _SOCKET, partial(_answer, submit))


def _answer(submit: Submit, request: bytes, pass_on: Say) -> object:
    # The head's thread only fills a queue, so a stalled client cannot hold it up.
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    gone = False

    def say(line: str) -> None:
        if gone:
            raise Interrupted("the command was cancelled")
        lines.put(line)

    try:
        name, arguments, trace = json.loads(request)
        done = submit(name, dict(arguments), say, lines.put if trace else None)
    except (ValueError, TypeError, KeyError):
        raise FlamewatchError("the running unit does not understand the request") from None
    done.add_done_callback(lambda _: lines.put(None))
    try:
        while (line := lines.get()) is not None:
            pass_on(line)
    finally:
        gone = True
    if error := done.exception():
        raise FlamewatchError(str(error))
    return done.result()
