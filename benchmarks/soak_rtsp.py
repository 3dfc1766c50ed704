"""`flamewatch run` for 30 real minutes on RTSP, with a head and a zoom camera, a fault and a fire every 2.5.

python -m benchmarks.soak_rtsp [MINUTES]      (needs mediamtx)
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from hw_sim.props import Flame, Prop
from hw_sim.rtsp import FPS, RtspCamera, encode, free_port
from hw_sim.site import Site
from hw_sim.stream import SPOILERS
from hw_sim.unit import SimUnit
from tests.service.soak import usage

ROUND_S = 150
FAULT_S = 32
QUOTA_MB = 3  # small enough to be reached
FLAMEWATCH = [sys.executable, "-m", "edge"]


def film(site, name, seconds, spoil=lambda picture: picture):
    pictures = (spoil(site.unit.wide.render(index / FPS)) for index in range(seconds * FPS))
    return encode(site.folder / f"{name}.mp4", pictures)


@contextlib.contextmanager
def changed(thing, name, value):
    before = getattr(thing, name)
    setattr(thing, name, value)
    yield
    setattr(thing, name, before)


@contextlib.contextmanager
def between(begin, end):
    begin()
    yield
    end()


def main(minutes):
    simulated = SimUnit(wide_size=(480, 270), zoom_size=(320, 180))
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder), unit=simulated) as site:
        quiet, covered = film(site, "quiet", 7), film(site, "covered", 3, SPOILERS["covered"])
        site.unit.world.add(flame := Prop(Flame(), -20, -14, 8))
        burning = film(site, "burning", 7)
        site.unit.world.remove(flame)
        with RtspCamera("mediamtx", quiet, ("admin", "p@ss#%")) as rtsp:
            faults = [
                lambda: between(rtsp.unplug, rtsp.plug_in),
                lambda: changed(rtsp, "stalled", True),
                lambda: changed(rtsp, "clip", covered),
                lambda: between(site.room.stop, site.room.start),
                lambda: changed(site.link.faults, "unplugged", True),
                lambda: between(site.zoom.stop, site.zoom.start),
            ]
            wide = {"source": rtsp.url, "username": "admin", "password": "p@ss#%"}
            site.write_config(wide=wide, web={"port": free_port()}, evidence={"quota_mb": QUOTA_MB})
            with subprocess.Popen([*FLAMEWATCH, "run", "--config", site.config]) as unit:
                try:
                    site.room.wait_for("heartbeat", 300)
                    rounds = round(minutes * 60 / ROUND_S)
                    for number in range(1, rounds + 1):
                        play_round(site, rtsp, faults[(number - 1) % len(faults)], burning, number)
                        process = psutil.Process(unit.pid)
                        used = usage(process, site.state_dir) | {"cpu_s": round(sum(process.cpu_times()[:2]))}
                        print(f"minute {number * ROUND_S / 60:4}", used, flush=True)
                finally:
                    unit.terminate()
        heard = Counter(f"{each.type} {each.data.get('key', '')}".strip() for each in site.room.messages)
        pictured = {each.data["incident"] for each in site.room.messages if "zoom" in each.pictures}
        print(f"{rounds} fires, {len(pictured)} with a zoom picture; exit {unit.returncode}; {dict(heard)}")


def play_round(site, rtsp, fault, burning, number):
    end = time.monotonic() + ROUND_S
    time.sleep(15)
    with fault():
        time.sleep(FAULT_S)
    time.sleep(15)
    with changed(rtsp, "clip", burning):
        fire = site.ignite(-20, width=8)  # for the zoom camera, which is rendered live
        incident = site.room.wait_for("fire.alarm", 40, count=number).data["incident"]
        time.sleep(15)
        site.unit.world.remove(fire)
    site.room.wait_for("fire.gone", 60, count=number)
    reset = [*FLAMEWATCH, "incidents", "reset", str(incident), "--config", site.config]
    subprocess.run(reset, check=True, stdout=subprocess.DEVNULL)
    time.sleep(max(end - time.monotonic(), 0))


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 30)
