"""What the board says of itself. What it does not say is None."""

from pathlib import Path
from typing import NamedTuple

import psutil

PLAUSIBLE_C = (-60.0, 150.0)
_CPU_NAMES = ("cpu", "soc", "core", "k10temp", "x86_pkg", "zenpower")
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
    frequency = psutil.cpu_freq()
    megahertz = frequency.current if frequency and frequency.current else None
    return Reading(read_temperature(sensor), psutil.cpu_percent(), megahertz, read_throttled())


def read_temperature(sensor: Path | None = None) -> float | None:
    if sensor:
        millidegrees = _number(sensor)
        values = [] if millidegrees is None else [millidegrees / 1000]
    else:
        chips = psutil.sensors_temperatures() if hasattr(psutil, "sensors_temperatures") else {}
        cpus = [chip for name, chip in chips.items() if any(part in name.lower() for part in _CPU_NAMES)]
        values = [entry.current for chip in cpus for entry in chip]
    return max((value for value in values if PLAUSIBLE_C[0] < value < PLAUSIBLE_C[1]), default=None)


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
    try:
        return path.read_text(encoding="ascii", errors="replace")
    except OSError:
        return ""


def _number(path: Path, base: int = 10) -> int | None:
    try:
        return int(_text(path), base)
    except ValueError:
        return None
