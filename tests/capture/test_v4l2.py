import json
import shutil
import subprocess
import sys

import pytest

from hw_sim.v4l2 import DEVICE, UsbCamera
from tests.footage.media import ORANGE, card

WATCH = f"""
import json, sys, time
from edge.capture import live
from edge.capture.settings import CameraSettings
from tests.service.waiting import until
live.TIMEOUT_S, frames, faults = float(sys.argv[1]), [], set()
with live.Camera(CameraSettings(source="{DEVICE}", format=sys.argv[2] or None), frames.append) as camera:
    began, spent = time.monotonic(), time.process_time()
    until(lambda: faults.add(camera.fault) or len(frames) >= 12 or camera.connections > 2)
    busy = (time.process_time() - spent) / (time.monotonic() - began)
colours = [frame.bgr()[8, 8].tolist() for frame in frames]  # they outlive the device's memory
seen = dict(colours=colours, connections=camera.connections, faults=list(faults - {{None}}), busy=busy)
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def usb(tmp_path_factory):
    shutil.which("gcc") or pytest.skip("needs gcc")
    return UsbCamera(tmp_path_factory.mktemp("usb"), card())


def watch(usb, timeout=5.0, format=""):
    command = [sys.executable, "-c", WATCH, str(timeout), format]
    return json.loads(subprocess.check_output(command, env=usb.environment, timeout=60))


@pytest.mark.parametrize("format", ["MJPG", "YUYV"])
def test_bad_buffers_are_passed_over_even_at_the_start_and_the_format_stays(usb, format):
    usb.set(format, "eftggeggfggtg")
    seen = watch(usb)
    assert (seen["connections"], seen["faults"], usb.format) == (1, [], format)
    assert all(colour == pytest.approx(ORANGE, abs=6) for colour in seen["colours"])


def test_a_format_that_is_asked_for_is_set(usb):
    usb.set("YUYV", "g")
    assert len(watch(usb, format="mjpeg")["colours"]) >= 12
    assert usb.format == "MJPG"


@pytest.mark.parametrize("script", ["s", "gggs"])
def test_a_stalled_device_times_out_and_is_opened_again_without_spinning(usb, script):
    usb.set("MJPG", script)
    seen = watch(usb, timeout=0.2)
    assert (seen["connections"], seen["faults"]) == (3, [f"{DEVICE}: timed out waiting for video"])
    assert seen["busy"] < 0.25
