"""Signals as the events that the service waits on."""

import contextlib
import signal
import threading
from collections.abc import Callable

from edge.errors import FlamewatchError


def _in_background(action: Callable[[], None]) -> Callable[..., None]:
    """A handler interrupts the main thread anywhere, perhaps while it holds the very lock that is needed."""
    return lambda *_: threading.Thread(target=action, name="signal", daemon=True).start()


def stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _in_background(stop.set))
    return stop


def reload_on_signal(reload: Callable[[], None]) -> None:
    def try_reload() -> None:
        with contextlib.suppress(FlamewatchError):  # it is raised as a trouble
            reload()

    signal.signal(signal.SIGHUP, _in_background(try_reload))
