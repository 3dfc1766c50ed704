"""Rows measured through the `flamewatch` command."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.rows import Row
from benchmarks.speed.yardstick import Yardstick
from edge.capture.video import read_video
from edge.learn.playback import MOSAIC_FPS
from hw_sim import rtsp
from hw_sim.receiver import Receiver
from hw_sim.unit import SimUnit
from hw_sim.wiring import wire

FLAMEWATCH = [Path(sys.executable).with_name("flamewatch")]
SETTLE_S, WATCH_S = 25, 20


def _summaries(paths):
    command = [*FLAMEWATCH, "detect", "--json", "--jobs", "1", *paths]
    lines = map(json.loads, subprocess.check_output(command).splitlines())
    return [line for line in lines if line["type"] == "summary"]


def detect(footage):
    for fire, state, target in ((False, "no fire", 5), (True, "clips with fire", 2.5)):
        paths = [clip.path for clip in footage.sized(640, 360, fire)]
        yardstick, picture = Yardstick(footage.work / "yardstick.onnx"), next(read_video(paths[0])).bgr()
        yardstick.sample(picture)
        summaries = _summaries(paths)
        yardstick.sample(picture)
        ms = sum(line["analysis_ms"] * line["frames"] for line in summaries) / sum(
            line["frames"] for line in summaries
        )
        what = f"`detect`, 640×360, {state}: times faster than the yardstick"
        yield Row.at_least(what, yardstick.ms / ms, target, f"{ms:.3f} ms against {yardstick.ms:.2f} ms")
    for name in ("quiet", "busy"):
        [line] = _summaries([footage.scene(name)])
        detail = f"{line['analysis_ms']:.2f} ms against {line['decode_ms']:.2f} ms"
        yield Row.at_most(
            f"`detect`, 1080p, {name}: CPU over decoding's",
            line["analysis_ms"] / line["decode_ms"],
            1,
            detail,
        )


def _seconds(*arguments, first_line=False):
    began = time.monotonic()
    with subprocess.Popen(
        [*FLAMEWATCH, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        process.stdout.readline()
        first = time.monotonic()
        process.stdout.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return (first if first_line else time.monotonic()) - began


def _load():
    return f"load {os.getloadavg()[0]:.1f}"


def start(footage):
    clip = footage.sized(640, 360, False)[0].path
    yield Row.at_most(
        "`flamewatch --help`: seconds", median(_seconds("--help") for _ in range(5)), 0.3, _load()
    )
    seconds = median(_seconds("detect", "--frames", clip, first_line=True) for _ in range(5))
    yield Row.at_most("first verdict of `detect`: seconds", seconds, 1.5, _load())


def two_cores(footage):
    clips = [clip for clip in footage.clips if clip.fold == 0]
    commands = {
        "detect": ["detect", *(clip.path for clip in clips)],
        "evaluate": [
            *("evaluate", footage.corpus, "--method", "fused", "--no-ablate", "--fold", "0"),
            *("--report", footage.work / "evaluation.html"),
        ],
    }
    for name, command in commands.items():
        one, two = (_seconds(*command, "--jobs", jobs) for jobs in "12")
        detail = f"{two:.1f} s against {one:.1f} s; {_load()}"
        yield Row.at_least(f"`{name}`, {len(clips)} files: times faster on two cores", one / two, 1.7, detail)


@contextmanager
def _running(*command):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield psutil.Process(process.pid)
            if process.poll() is not None:
                raise subprocess.CalledProcessError(process.returncode, command)
        finally:
            process.terminate()


def _config(folder, tables):
    lines = []
    for head, keys in tables.items():
        lines += [f"[{head}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    (folder / "unit.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder / "unit.toml"


def service(footage):
    """The unit with a zoom camera, head, console and webhook, beside an ffmpeg that only decodes."""
    mediamtx, ffmpeg = shutil.which("mediamtx"), shutil.which("ffmpeg")
    if not (mediamtx and ffmpeg):
        sys.exit("the service rows need mediamtx and ffmpeg on PATH")
    rtsp.FPS = MOSAIC_FPS
    # The mosaics raise suspects, which this zoom camera can never settle. Only without looks is it idle.
    for name, idle in (("quiet", True), ("busy", True), ("quiet", False), ("burning", False)):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            camera = stack.enter_context(rtsp.RtspCamera(mediamtx, footage.scene(name).resolve()))
            zoom = stack.enter_context(rtsp.RtspCamera(mediamtx, footage.scene("roving").resolve()))
            link = stack.enter_context(wire(SimUnit().head, "pelco-d", folder))
            room = stack.enter_context(Receiver())
            tables = {
                "unit": {"state_dir": "state"},
                "wide": {"source": camera.url},
                "zoom": {"source": zoom.url},
                "web": {"port": rtsp.free_port()},
                "ptz": {**link.settings, "look_closer": not idle},
                "[notify]": {"kind": "webhook", "url": room.url, "secret": room.secret},
            }
            unit = stack.enter_context(_running(*FLAMEWATCH, "run", "--config", _config(folder, tables)))
            decoding = ("-threads", "1", "-rtsp_transport", "tcp", "-i", camera.url, "-f", "null", "-")
            decoder = stack.enter_context(_running(ffmpeg, *decoding))
            time.sleep(SETTLE_S)
            unit.cpu_percent(), decoder.cpu_percent()
            time.sleep(WATCH_S)
            ours, theirs, resident = unit.cpu_percent(), decoder.cpu_percent(), unit.memory_info().rss / 1e6
            heard = sorted({message.data.get("key", message.type) for message in room.messages})
        detail = (
            f"{ours:.1f}% of a core against {theirs:.1f}%; the room heard {', '.join(heard) or 'nothing'}"
        )
        what = f"`run`, 1080p RTSP, {name}, zoom {'idle' if idle else 'at work'}"
        yield Row.at_most(f"{what}: CPU over ffmpeg's", ours / theirs, 2.5 if idle else None, detail)
        yield Row.at_most("  MB resident", resident, 300 if idle else None, "")
