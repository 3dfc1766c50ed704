"""How a command on the board borrows the head from a running unit: lines of JSON over a Unix socket.

Only the unit's own user and root can open it.
"""

import contextlib
import json
import logging
import queue
import socket
import socketserver
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from edge.errors import FlamewatchError
from edge.local_socket import socket_address
from edge.ptz.errors import Interrupted

log = logging.getLogger(__name__)

_SOCKET = "ptz.sock"
_LONGEST_REQUEST = 1_000_000
_PATIENCE = 120.0  # seconds without a line

Submit = Callable[[str, dict[str, Any], Callable[[str], None], Callable[[str], None] | None], Future[Any]]


class NoUnit(FlamewatchError):
    pass


def ask(
    state_dir: Path, name: str, arguments: dict[str, Any], say: Callable[[str], None], trace: bool
) -> Any:
    with socket.socket(socket.AF_UNIX) as link:
        try:
            with socket_address(state_dir / _SOCKET) as address:
                link.connect(address)
        except PermissionError:
            raise FlamewatchError(f"only root and the unit's own user may control {state_dir}") from None
        except OSError:
            raise NoUnit(f"no unit is running on {state_dir}") from None
        link.settimeout(_PATIENCE)
        with contextlib.suppress(OSError), link.makefile("rb") as lines:
            link.sendall(json.dumps([name, arguments, trace]).encode() + b"\n")
            for kind, value in map(json.loads, lines):
                if kind == "error":
                    raise FlamewatchError(value)
                if kind == "result":
                    return value
                say(value)
    raise FlamewatchError("the running unit stopped answering")


@contextlib.contextmanager
def serving(state_dir: Path, submit: Submit) -> Iterator[None]:
    class Handler(socketserver.StreamRequestHandler):
        timeout = _PATIENCE

        def handle(self) -> None:
            lines = _answer(self.rfile.readline(_LONGEST_REQUEST), submit)
            with contextlib.suppress(OSError), contextlib.closing(lines):
                for line in lines:
                    self.wfile.write(json.dumps(line).encode() + b"\n")

    path = state_dir / _SOCKET
    with contextlib.ExitStack() as stack:
        try:
            state_dir.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            server = stack.enter_context(
                socketserver.ThreadingUnixStreamServer("", Handler, bind_and_activate=False)
            )
            with socket_address(state_dir / _SOCKET) as address:
                server.socket.bind(address)
            path.chmod(0o600)
            server.server_activate()
        except OSError as error:  # the store reports a bad disk; aiming goes on without one
            log.warning("`flamewatch ptz` and `calibrate` cannot reach this unit: %s", error.strerror)
        else:
            server.daemon_threads = True
            threading.Thread(
                target=server.serve_forever, args=(0.2,), name="ptz-control", daemon=True
            ).start()
            stack.callback(server.shutdown)
        yield


def _answer(request: bytes, submit: Submit) -> Generator[tuple[str, Any], None, None]:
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
        yield "error", "the running unit does not understand the request: is it another version?"
        return
    done.add_done_callback(lambda _: lines.put(None))
    try:
        while (line := lines.get()) is not None:
            yield "say", line
    finally:
        gone = True
    error = done.exception()
    yield ("error", str(error)) if error else ("result", done.result())
