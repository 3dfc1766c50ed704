"""Many RTSP cameras in one `flamewatch run`: CPU beside ffmpeg, memory, dropped frames, and fires at once.

    python -m benchmarks.cameras CORPUS [--minutes 10] [--models HELD_OUT_3]

Each camera loops a fixed-camera clip of fold 3, at 1280×720 and 15 fps. Give models that never met that fold.
Needs mediamtx and ffmpeg on PATH, and an idle machine.
"""

import argparse
import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
import httpx
import psutil

from edge.capture.video import read_video
from hw_sim.receiver import Receiver
from hw_sim.rtsp import FPS, RtspCamera, free_port
from hw_sim.site import to_toml
from tests.service.waiting import until

CAMERAS, FIRES = 16, 3
SIZE, BIT_RATE, CLIP_S = (1280, 720), 2_000_000, 4
SETTLE_S, WATCH_S = 12, 15
TOKEN = "a-token-of-some-length"


def footage(corpus, work, label, count):
    """The first of fold 3 that last long enough, and for fire that burn from their start."""
    rows = map(json.loads, (corpus / "clips.jsonl").read_text(encoding="utf-8").splitlines())
    chosen = {
        row["scene"]: row
        for row in rows
        if (row["fold"], row["camera"], row["label"]) == (3, "fixed", label)
        and row["seconds"] >= CLIP_S
        and not (row.get("cuts") or row.get("playback") or row.get("onset_s"))
    }
    return [as_a_camera(corpus / row["file"], work) for row in list(chosen.values())[:count]]


def as_a_camera(clip, work):
    """Forward and back, so that the loop has no cut."""
    path = work / clip.name
    if not path.exists():
        frames = list(itertools.takewhile(lambda frame: frame.t < CLIP_S, read_video(clip)))
        shown = [min(frames, key=lambda frame: abs(frame.t - n / FPS)) for n in range(CLIP_S * FPS)]
        with av.open(draft := work / "draft.mp4", "w") as file:
            options = {"preset": "veryfast", "bf": "0", "g": str(2 * FPS), "x264-params": "repeat-headers=1"}
            stream = file.add_stream("libx264", FPS, options)
            context = stream.codec_context
            (context.width, context.height), context.bit_rate = SIZE, BIT_RATE
            for frame in shown + shown[::-1]:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(frame.bgr(SIZE), format="bgr24")))
            file.mux(stream.encode())
        draft.rename(path)
    return path


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def cores(processes, seconds):
    def used():
        return sum(sum(each.cpu_times()[:2]) for each in processes)

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def decoding(cameras):
    with ExitStack() as stack:
        command = ["ffmpeg", "-threads", "1", "-rtsp_transport", "tcp", "-i"]
        processes = [stack.enter_context(running(*command, each.url, "-f", "null", "-")) for each in cameras]
        time.sleep(SETTLE_S / 2)
        return cores(processes, WATCH_S)


@contextmanager
def unit(cameras, room, models):
    """Gives the process, and a function that reads one of its metrics."""
    with tempfile.TemporaryDirectory() as folder:
        port, path = free_port(), Path(folder, "unit.toml")
        tables = {
            "wide": [{"name": f"{n}", "source": each.url} for n, each in enumerate(cameras)],
            "detect": {"models": str(models.resolve())} if models else None,
            "notify": [{"kind": "webhook", "url": room.url, "secret": room.secret}],
            "web": {"port": port, "metrics_token": TOKEN},
        }
        path.write_text(to_toml(tables), encoding="utf-8")
        web = httpx.Client(
            headers={"authorization": f"Bearer {TOKEN}"}, transport=httpx.HTTPTransport(retries=9)
        )

        def metric(name):
            text = web.get(f"http://127.0.0.1:{port}/metrics").text
            return float(re.search(rf"^flamewatch_{name} (\S+)", text, re.MULTILINE)[1])

        with running(sys.executable, "-m", "edge", "run", "--config", path) as process:
            until(lambda: metric("seeing"), 300)
            time.sleep(SETTLE_S)
            yield process, metric


def fires_at_once(cameras, fires, room):
    cameras[FIRES].stalled = True
    time.sleep(2)
    room.messages.clear()
    began = time.monotonic()
    for camera, clip in zip(cameras, fires, strict=False):
        camera.clip = clip
    time.sleep(10)
    for number, clip in enumerate(fires):
        alarms = [
            m.arrived for m in room.messages if m.type == "fire.alarm" and m.data["camera"] == f"{number}"
        ]
        print(f"{clip.stem}: " + (f"alarm after {alarms[0] - began:.1f} s" if alarms else "NO ALARM in 10 s"))
    print("troubles:", [each.data["key"] for each in room.messages if each.type == "trouble.raised"])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--counts", type=int, nargs="*", default=[1, 4, CAMERAS])
    options, work = parser.parse_args(), Path("benchmark-work", "cameras").resolve()
    work.mkdir(parents=True, exist_ok=True)
    quiet, fires = (
        footage(options.corpus, work, "none", CAMERAS),
        footage(options.corpus, work, "fire", FIRES),
    )
    with ExitStack() as stack:
        room = stack.enter_context(Receiver())
        clips = itertools.islice(itertools.cycle(quiet), max(options.counts, default=0))
        cameras = [stack.enter_context(RtspCamera(shutil.which("mediamtx"), clip)) for clip in clips]
        print(f"{len(quiet)} scenes")
        for count in sorted(options.counts):  # the last leaves cameras burning and hung
            floor = decoding(cameras[:count])
            with unit(cameras[:count], room, options.models) as (process, metric):
                before = [metric(f"frames{kind}_total") for kind in ("", "_dropped")]
                used = cores([process], 60 * options.minutes if count == CAMERAS else WATCH_S)
                frames, dropped = (
                    metric(f"frames{kind}_total") - was
                    for kind, was in zip(("", "_dropped"), before, strict=True)
                )
                print(
                    f"{count:2} cameras: {used:.3f} of a core, {used / floor:.2f}× ffmpeg's {floor:.3f}; "
                    f"{process.memory_info().rss / 1e6:.0f} MB; {dropped:.0f} of {frames:.0f} frames dropped",
                    flush=True,
                )
                if count == CAMERAS:
                    print(
                        "meanwhile:",
                        sorted({each.data.get("key") or each.data["summary"] for each in room.messages}),
                    )
                    fires_at_once(cameras, fires, room)


if __name__ == "__main__":
    main()
