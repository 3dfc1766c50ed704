"""A board in its housing, whose temperature follows its load. It is read like a kernel thermal zone."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_RISE = 30.0  # °C for a core that is always busy
_LAG_S = 90.0


class Board:
    def __init__(self, sensor: Path, ambient: float = 25.0) -> None:
        self.sensor = sensor
        self.ambient = ambient
        self.temperature = ambient + 10
        self.step(0.0, 0.0)

    def step(self, busy_cores: float, seconds: float) -> None:
        settles_at = self.ambient + 10 + _RISE * busy_cores
        self.temperature += (settles_at - self.temperature) * (1 - math.exp(-seconds / _LAG_S))
        partial = self.sensor.with_suffix(".partial")
        partial.write_text(f"{round(self.temperature * 1000)}\n", encoding="ascii")
        partial.replace(self.sensor)

    def follow_this_process(self, stop: threading.Event) -> None:
        used = time.process_time()
        while not stop.wait(1.0):
            before, used = used, time.process_time()
            self.step(used - before, 1.0)


@contextmanager
def asleep(sensor: Path) -> Iterator[None]:
    """Make a sensor answer EAGAIN, as the zone of a Jetson's powered-down engine does."""
    sensor.unlink(missing_ok=True)
    os.mkfifo(sensor)
    with sensor.open("r+b", buffering=0):
        yield
    sensor.unlink()
