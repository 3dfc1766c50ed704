"""Where each standing condition was signalled, since its camera may be gone or renumbered before it ends."""

import threading
from collections.abc import Callable, Mapping


class SignalledZones:
    """Zone numbers, by a key for the receiver and the condition. Any thread may call it."""

    def __init__(self, save: Callable[[Mapping[str, list[int]]], None] = lambda zones: None) -> None:
        """`save` must not block."""
        self._save = save
        self._lock = threading.Lock()
        self._zones: dict[str, list[int]] = {}

    def of(self, key: str) -> set[int]:
        return set(self._zones.get(key, ()))

    def note(self, key: str, zones: set[int]) -> None:
        with self._lock:
            self._replace({each: kept for each, kept in (self._zones | {key: sorted(zones)}).items() if kept})

    def resume(self, stored: Mapping[str, list[int]]) -> None:
        with self._lock:
            self._replace({**stored, **self._zones})

    def _replace(self, zones: dict[str, list[int]]) -> None:
        if zones != self._zones:
            self._zones = zones
            self._save(zones)
