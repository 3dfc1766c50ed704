"""How soon the service sees after a restart or an outage, and whether faults slow an alarm.

python -m benchmarks.service_timing      (needs mediamtx)
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import psutil

from edge.capture.live import Camera
from edge.capture.settings import CameraSettings
from edge.model.commands import IncidentCommand
from edge.unit.service import Service
from hw_sim.rtsp import FPS, RtspCamera, encode
from hw_sim.site import Site, to_toml
from hw_sim.unit import SimUnit
from tests.service.waiting import until

TRIES = 5
ALARMS = 20


def show(name, seconds):
    print(f"{name}: median {median(seconds):.3f} s, worst {max(seconds):.3f} s", flush=True)


@contextlib.contextmanager
def watching(folder):
    """`flamewatch run`, from its first verdict on."""
    command = [sys.executable, "-m", "edge", "run"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as unit:
        next(line for line in unit.stderr if "Analysing pictures" in line)
        yield psutil.Process(unit.pid)
        unit.terminate()
        unit.communicate()


def restarts(rtsp, folder):
    (folder / "unit.toml").write_text(to_toml({"wide": {"source": rtsp.url}}))
    with watching(folder) as unit:
        print(
            f"watching 1080p: {unit.cpu_percent(20):.1f}% of one core, {unit.memory_info().rss / 1e6:.0f} MB"
        )
    from_launch, from_connection, cpu = [], [], []
    for _ in range(TRIES):
        launched = time.monotonic()
        with watching(folder) as unit:
            from_launch.append(time.monotonic() - launched)
            from_connection.append(time.monotonic() - rtsp.attempts[-1])
            cpu.append(sum(unit.cpu_times()[:4]))  # with its child
    show("launch to first verdict", from_launch)
    show("  of which CPU time", cpu)
    show("connection to first verdict, with up to 1 s of waiting for a key frame", from_connection)


def outages(rtsp):
    delays = []
    with Camera(CameraSettings(source=rtsp.url)) as camera:
        for attempt in range(TRIES):
            until(lambda: camera.wait(time.monotonic(), 1))
            rtsp.unplug()
            time.sleep(3 + attempt / 7)
            rtsp.attempts.clear()
            rtsp.plug_in()
            back = time.monotonic()
            delays.append(until(lambda: rtsp.attempts)[0] - back)
    show("camera back to first attempt", delays)


def alarms(folder, fault):
    """Flame that is still there after a reset alarms on the next frame, which is up to 67 ms away."""
    with Site(folder, unit=SimUnit(wide_size=(640, 360), zoom_size=(320, 180))) as site:
        if fault == "unusable disk":
            shutil.rmtree(site.state_dir)
            site.state_dir.touch()
        elif fault:
            setattr(site.link.faults, fault.split()[0], True)
        site.ignite(10)
        service, stop, delays = Service(site.config), threading.Event(), []
        thread = threading.Thread(target=service.run, args=(stop,))
        thread.start()
        try:
            alarm = site.room.wait_for("fire.alarm", 60)
            for count in range(2, ALARMS + 2):
                time.sleep(0.3 + count % 7 / 105)
                began = time.monotonic()
                service.api.command(IncidentCommand(action="reset", incident=alarm.data["incident"]))
                alarm = site.room.wait_for("fire.alarm", 30, count)
                delays.append(alarm.arrived - began)
        finally:
            stop.set()
            thread.join()
    show(f"reset to next alarm, {fault or 'healthy'}", delays)
    return median(delays)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, camera = Path(name), SimUnit(wide_size=(1920, 1080)).wide
        clip = encode(folder / "clip.mp4", (camera.render(index / FPS) for index in range(FPS)))
        with RtspCamera("mediamtx", clip) as rtsp:
            restarts(rtsp, folder)
            outages(rtsp)
        healthy = alarms(folder / "healthy", None)
        for fault in ("unplugged head", "silent head", "garbage from the head", "unusable disk"):
            print(f"  {alarms(folder / fault.split()[0], fault) / healthy:.2f}× healthy")
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
