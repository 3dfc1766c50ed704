"""The board's lines in the checklist."""

import os
import shutil
import tempfile
from datetime import UTC, datetime

import psutil

from edge.config import Config
from edge.store.evidence import is_cramped
from edge.thermal.sensors import read_temperature
from edge.unit.checklist.findings import Finding, failed, noted, passed
from edge.unit.wall_clock import EARLIEST_YEAR, synchronised

MAX_CORE_SHARE = 0.7  # of one core: the rest is for a fire, which costs more than a quiet scene
BUSY_PERCENT = 90


def headroom(share: float, load: float, cameras: int) -> Finding:
    name, text = (
        "CPU headroom",
        f"watching takes {share:.0%} of one core, and the whole board is {load:.0f}% busy",
    )
    if share > MAX_CORE_SHARE * min(cameras, psutil.cpu_count() or 1):
        return failed("analysis.overload", name, text)
    return noted("analysis.behind", name, text) if load > BUSY_PERCENT else passed(name, text)


def disk(config: Config) -> Finding:
    folder = config.unit.state_dir
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as probe:
            os.write(probe.fileno(), bytes(4096))
            os.fsync(probe.fileno())
    except OSError as error:
        return failed("store.database", "disk", f"{folder}: {error.strerror}")
    free = shutil.disk_usage(folder).free // 10**6
    text = f"{free:,} MB free in {folder}"
    if is_cramped(folder, 0):
        return failed("store.evidence", "disk", f"only {text}")
    if free < config.evidence.quota_mb:
        return noted("check.quota", "disk", f"{text}, less than evidence may take")
    return passed("disk", text)


def clock() -> Finding:
    now = datetime.now(UTC)
    text = f"{now:%Y-%m-%d %H:%M} UTC"
    if now.year < EARLIEST_YEAR:
        return failed("clock", "clock", f"{text} is wrong, so receivers will refuse alarms")
    answer = synchronised()
    if answer is None:
        return noted(
            "clock", "clock", f"{text}; cannot tell if it is synchronised, so compare it with a watch"
        )
    if not answer:
        return failed("clock", "clock", f"{text}, not synchronised, so it will drift")
    return passed("clock", f"{text}, synchronised")


def temperature(config: Config) -> Finding:
    celsius = read_temperature(config.thermal.sensor)
    if celsius is None:
        grade = failed if config.thermal.sensor else noted
        return grade("thermal.sensor", "temperature", "no sensor, so heat goes unnoticed")
    if celsius >= config.thermal.hot:
        return failed("thermal.hot", "temperature", f"{celsius:.0f} °C is hot")
    return passed("temperature", f"{celsius:.0f} °C")
