"""Cameras are analysed in turn. All at once, their threads spend most of their time handing over the GIL."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from edge.cores import cores

_LONGEST_S = 0.02  # then the next starts regardless, so that a slow or hung camera holds up no other


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        at_once = max(1, cores() // 2)  # decoding needs the rest
        self._latest: deque[tuple[threading.Event, threading.Event]] = deque(maxlen=at_once)

    @contextmanager
    def take(self) -> Iterator[None]:
        began, ended = threading.Event(), threading.Event()
        with self._lock:
            before = self._latest[0] if len(self._latest) == self._latest.maxlen else None
            self._latest.append((began, ended))
        if before:
            before[0].wait()
            before[1].wait(_LONGEST_S)
        began.set()
        try:
            yield
        finally:
            ended.set()
