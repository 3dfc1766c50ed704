"""`flamewatch run` against the simulated site, in real time: the zoom picture's delay, and a broken head.

python -m benchmarks.zoom_latency [PROTOCOL...] 2>unit.log
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from hw_sim.receiver import Message
from hw_sim.site import Site
from hw_sim.unit import SimUnit
from hw_sim.wiring import PROTOCOLS
from tests.service.waiting import until

FAULTS = ("none", "unplugged", "silent", "garbage", "jammed")
BEARINGS = (-32, 16, -16, 32, 24)
PATIENCE = 90


@contextlib.contextmanager
def running(protocol: str) -> Iterator[Site]:
    unit = SimUnit(wide_size=(640, 360), zoom_size=(480, 270))
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder), protocol, unit) as site:
        command = [sys.executable, "-m", "edge", "run", "--config", str(site.config)]
        with subprocess.Popen(command) as service:
            try:
                until(
                    lambda: 0 < unit.head.rests_at < time.monotonic() - 3, PATIENCE
                )  # its test move is over
                yield site
            finally:
                service.terminate()


def first(site: Site, since: float, kind: str, wanted: Callable[[Message], bool]) -> Message:
    def found() -> list[Message]:
        return [m for m in site.room.messages if m.arrived > since and m.type == kind and wanted(m)]

    return until(found, PATIENCE)[0]


def about_head(message: Message) -> bool:
    return str(message.data["key"]).startswith("ptz.")


def measure(site: Site, number: int, fault: str) -> str:
    """Light one fire with the head broken in one way, then mend it."""
    head = site.unit.head
    broken = head if fault == "jammed" else site.link.faults
    if fault != "none":
        setattr(broken, fault, True)
    fire = site.ignite(BEARINGS[number], width=5)
    alarm = first(site, fire.start, "fire.alarm", lambda m: True)
    line = f"{fault:10} alarm after {alarm.arrived - fire.start:.2f} s"
    if fault != "none":
        raised = first(site, fire.start, "trouble.raised", about_head)
        line += f", trouble after {raised.arrived - fire.start:.1f} s"
        setattr(broken, fault, False)
    mended = time.monotonic()
    picture = first(
        site,
        fire.start,
        "fire.update",
        lambda m: m.data["incident"] == alarm.data["incident"] and m.data["zoom_verified"],
    )
    line += f", picture {picture.arrived - head.rests_at:.2f} s after the head settled"
    site.unit.world.remove(fire)
    if fault != "none":
        cleared = first(site, mended, "trouble.cleared", about_head)
        line += f" and {picture.arrived - mended:.1f} s after the repair"
        line += f", cleared after {cleared.arrived - mended:.0f} s"
    return line


def main(protocols: list[str]) -> None:
    for protocol in protocols or PROTOCOLS:
        for number, fault in enumerate(FAULTS):
            with running(protocol) as site:
                print(
                    f"{protocol:9}{measure(site, number, fault)} (load {os.getloadavg()[0]:.1f})", flush=True
                )


if __name__ == "__main__":
    main(sys.argv[1:])
