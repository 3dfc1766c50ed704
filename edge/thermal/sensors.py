"""What the board says of itself. What it does not say is None."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

PLAUSIBLE_C = (-60.0, 150.0)
_CPU_NAMES = ("cpu", "soc", "core", "k10temp", "x86_pkg", "zenpower")
_SENSORS = {  # the files that name a device, and its readings beside them
    "class/hwmon/hwmon*/name": "temp*_input",
    "class/thermal/thermal_zone*/type": "temp",
}
_CPU_COOLERS = ("cpufreq", "thermal-cpufreq", "Processor", "intel_powerclamp")
_PI_THROTTLED_NOW = 0b1110  # frequency capped, throttled, soft temperature limit


class Reading(NamedTuple):
    temperature: float | None = None  # °C
    load: float | None = None  # per cent of all cores, since the last reading on this thread
    frequency: float | None = None  # MHz
    throttled: bool | None = None

    def __str__(self) -> str:
        parts = [
            "no temperature sensor" if self.temperature is None else f"{self.temperature:.1f} °C",
            self.load is not None and f"load {self.load:.0f}%",
            self.frequency and f"{self.frequency:.0f} MHz",
            self.throttled and "throttled",
        ]
        return "CPU: " + ", ".join(part for part in parts if isinstance(part, str))


def read_board(sensor: Path | None = None) -> Reading:
    return Reading(read_temperature(sensor), psutil.cpu_percent(), _megahertz(), read_throttled())


def _megahertz() -> float | None:
    try:
        frequency = psutil.cpu_freq()
    except (
        OSError,
        TypeError,
        ValueError,
        NotImplementedError,
    ):  # psutil's names for a file without an answer
        return None
    return frequency.current if frequency and frequency.current else None


def read_temperature(sensor: Path | None = None, sys: Path = Path("/sys")) -> float | None:
    readings = map(_number, [sensor] if sensor else _cpu_sensors(sys))
    values = [millidegrees / 1000 for millidegrees in readings if millidegrees is not None]
    return max((value for value in values if PLAUSIBLE_C[0] < value < PLAUSIBLE_C[1]), default=None)


def _cpu_sensors(sys: Path) -> Iterator[Path]:
    """Not through psutil, which fails on all if one is asleep, and ignores zones if there is any hwmon."""
    for names, pattern in _SENSORS.items():
        for name in sys.glob(names):
            if any(part in _text(name).lower() for part in _CPU_NAMES):
                yield from name.parent.glob(pattern)


def read_throttled(sys: Path = Path("/sys")) -> bool | None:
    flags = _number(sys / "devices/platform/soc/soc:firmware/get_throttled", base=16)
    if flags is not None:
        return bool(flags & _PI_THROTTLED_NOW)
    states = [
        _number(device / "cur_state")
        for device in sys.glob("class/thermal/cooling_device*")
        if _text(device / "type").startswith(_CPU_COOLERS)
    ]
    return any(state is not None and state > 0 for state in states) if states else None


def _text(path: Path) -> str:
    """A Jetson's powered-down zone answers EAGAIN, which Python's file objects turn into a TypeError."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.read(descriptor, 4096).decode("ascii", "replace")
        finally:
            os.close(descriptor)
    except OSError:
        return ""


def _number(path: Path, base: int = 10) -> int | None:
    try:
        return int(_text(path), base)
    except ValueError:
        return None
