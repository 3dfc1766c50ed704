"""Rows measured through the `flamewatch` command."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.footage import SECONDS
from benchmarks.speed.rows import Row
from benchmarks.speed.yardstick import Yardstick
from edge.capture.video import read_video
from edge.learn.playback import MOSAIC_FPS
from hw_sim import rtsp
from hw_sim.receiver import Receiver
from hw_sim.site import to_toml
from hw_sim.unit import SimUnit
from hw_sim.wiring import wire

FLAMEWATCH = [Path(sys.executable).with_name("flamewatch")]
SETTLE_S, WATCH_S = 60, 30  # after the head has tested itself


def _summaries(paths, models):
    command = [*FLAMEWATCH, "detect", "--json", "--jobs", "1", "--models", models, *paths]
    lines = map(json.loads, subprocess.check_output(command).splitlines())
    return [line for line in lines if line["type"] == "summary"]


def detect(footage):
    for fire, state in ((False, "no fire"), (True, "clips with fire")):
        clips, summaries = footage.sized(640, 360, fire), []
        yardstick, picture = Yardstick(footage.work / "yardstick.onnx"), next(read_video(clips[0].path)).bgr()
        for fold in {clip.fold for clip in clips}:
            summaries += _summaries([clip.path for clip in clips if clip.fold == fold], footage.models(fold))
            yardstick.sample(picture)
        frames = sum(line["frames"] for line in summaries)
        ms = sum(line["analysis_ms"] * line["frames"] for line in summaries) / frames
        what = f"`detect`, 640×360, {state}: times faster than the yardstick"
        yield Row(what, yardstick.ms / ms, f"{ms:.3f} ms against {yardstick.ms:.2f} ms")
    for name in ("quiet", "busy", "burning"):
        [line] = _summaries([footage.scene(name)], footage.models())
        detail = f"{line['analysis_ms']:.2f} ms against {line['decode_ms']:.2f} ms"
        yield Row(
            f"`detect`, 1080p, {name}: CPU over decoding's", line["analysis_ms"] / line["decode_ms"], detail
        )


def replay(footage, hours=(0.2, 0.5)):
    """One recording, and the same as two."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = _config(folder, {"wide": {"source": "unused"}, "detect": {"models": str(footage.models())}})
        for length, files in ((hours[0], 2), *((each, 1) for each in hours)):
            paths = [folder / f"{length}-{files}-{number}.mp4" for number in range(files)]
            for path in paths:
                loops = ("-stream_loop", f"{round(3600 * length / files / SECONDS) - 1}")
                subprocess.run(
                    ["ffmpeg", "-v", "error", *loops, "-i", footage.scene("720p"), "-c", "copy", path],
                    check=True,
                )
            began = time.monotonic()
            command = [*FLAMEWATCH, "detect", "--config", config, "--report", folder / "replay.html", *paths]
            process, most = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    most = max(most, *(each.memory_info().rss for each in (process, *process.children())))
                time.sleep(0.2)
            assert not process.returncode
            what = f"replay of {length} h of 720p in {files} file{'s' * (files > 1)}: times real time"
            yield Row(what, 3600 * length / (time.monotonic() - began), f"{most / 1e6:.0f} MB at most")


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


def start(footage):
    clip = footage.sized(640, 360, False)[0].path
    yield Row("`flamewatch --help`: seconds", median(_seconds("--help") for _ in range(5)))
    seconds = median(_seconds("detect", "--frames", clip, first_line=True) for _ in range(5))
    yield Row("first verdict of `detect`: seconds", seconds)


def two_cores(footage):
    paths = [clip.path for clip in footage.clips if clip.fold == footage.fold]
    one, two = (_seconds("detect", "--models", footage.models(), *paths, "--jobs", jobs) for jobs in "12")
    yield Row(
        f"`detect`, {len(paths)} files: times faster on two cores",
        one / two,
        f"{two:.1f} s against {one:.1f} s",
    )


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
    (folder / "unit.toml").write_text(to_toml(tables), encoding="utf-8")
    return folder / "unit.toml"


def service(footage):
    """The unit with a zoom camera, head, console and webhook, beside an ffmpeg that only decodes."""
    mediamtx, ffmpeg = shutil.which("mediamtx"), shutil.which("ffmpeg")
    if not (mediamtx and ffmpeg):
        sys.exit("the service rows need mediamtx and ffmpeg on PATH")
    rtsp.FPS = MOSAIC_FPS
    for name in ("quiet", "busy", "burning"):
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
                "detect": {"models": str(footage.models())},
                "ptz": link.settings,
                "notify": [{"kind": "webhook", "url": room.url, "secret": room.secret}],
            }
            unit = stack.enter_context(_running(*FLAMEWATCH, "run", "--config", _config(folder, tables)))
            decoding = ("-threads", "1", "-rtsp_transport", "tcp", "-i", camera.url, "-f", "null", "-")
            decoder = stack.enter_context(_running(ffmpeg, *decoding))
            time.sleep(SETTLE_S)
            unit.cpu_percent(), decoder.cpu_percent()
            time.sleep(WATCH_S)
            ours, theirs, memory = unit.cpu_percent(), decoder.cpu_percent(), unit.memory_info()
            heard = sorted({message.data.get("key", message.type) for message in room.messages})
        detail = (
            f"{ours:.1f}% of a core against {theirs:.1f}%; the room heard {', '.join(heard) or 'nothing'}"
        )
        yield Row(f"`run`, 1080p RTSP, {name}: CPU over ffmpeg's", ours / theirs, detail)
        yield Row(
            "  MB of private memory",
            (memory.rss - memory.shared) / 1e6,
            f"{memory.rss / 1e6:.0f} MB resident",
        )
