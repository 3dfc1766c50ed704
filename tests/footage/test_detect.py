import json
import os
import pty
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import cv2
import pytest

from edge import Box, FlamewatchError
from edge.capture.video import read_video
from edge.scan.annotate import annotation_paths
from edge.scan.reports import Failure, Summary
from edge.scan.scanner import Job
from edge.scan.workers import scan_all
from tests.footage.media import FLAME_BOX, cards, write_video


def lines(output, kind, source=None):
    parsed = map(json.loads, output.splitlines())
    return [line for line in parsed if line["type"] == kind and source in (None, line["source"])]


def test_json_has_one_alarm_for_each_fire_and_a_line_for_each_frame(flamewatch):
    done = flamewatch("detect", "--json", "--frames", "./fire/one.mp4", "fire/two.mp4", "quiet/yard.mp4")
    assert (done.returncode, done.stderr) == (0, "")
    summaries = {line["source"]: line for line in lines(done.stdout, "summary")}
    counts = {source: line["alarms"] for source, line in summaries.items()}
    assert counts == {"./fire/one.mp4": 1, "fire/two.mp4": 2, "quiet/yard.mp4": 0}
    one = summaries["./fire/one.mp4"]
    assert (one["frames"], one["seconds"]) == (150, 6.0)
    assert one["decode_ms"] > 0 and one["analysis_ms"] > 0

    [alarm] = lines(done.stdout, "alarm", "./fire/one.mp4")
    assert Box(*alarm["box"]).share_inside(FLAME_BOX) > 0.25
    assert 0.5 <= alarm["confidence"] <= 1 and alarm["reasons"]
    assert len({line["incident"] for line in lines(done.stdout, "alarm", "fire/two.mp4")}) == 2
    frames = lines(done.stdout, "frame", "./fire/one.mp4")
    assert [line["t"] for line in frames] == [index / 25 for index in range(150)]
    assert next(line["t"] for line in frames if line["fire"]) == alarm["t"]
    assert all(line["fire"] == bool(line["boxes"]) for line in frames)


def test_bad_sources_get_a_line_each_and_the_rest_are_still_read(flamewatch, clips, tmp_path):
    cut = write_video(tmp_path / "cut.mkv", cards(150))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    tiny = write_video(tmp_path / "tiny.mp4", cards(5, (8, 8)))
    slow = write_video(tmp_path / "slow.mkv", cards(5), times=[0, 5, 10, 15, 20])
    done = flamewatch("detect", "missing.mp4", cut, tiny, slow, "fire/one.mp4", "quiet/yard.mp4", "--jobs", 1)
    assert done.returncode == 1
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == [
        "missing.mp4",
        *map(str, (cut, tiny, slow)),
    ]
    assert "FIRE, incident" in done.stdout and "fire/one.mp4: 1 alarm in 6.0 s" in done.stdout
    assert "quiet/yard.mp4: no fire in 2.0 s" in done.stdout
    assert "cut.mkv" not in done.stdout


def test_a_still_gets_one_frame_line_and_can_be_annotated(flamewatch, clips, tmp_path):
    for name in ("fire/one", "quiet/yard"):
        cv2.imwrite(tmp_path / f"{Path(name).name}.jpg", next(read_video(clips / f"{name}.mp4")).bgr())
    stills = [str(tmp_path / name) for name in ("one.jpg", "yard.jpg")]
    done = flamewatch("detect", "--json", *stills, "--annotate", tmp_path / "out")
    assert [[line["fire"] for line in lines(done.stdout, "frame", still)] for still in stills] == [
        [True],
        [False],
    ]
    assert cv2.imread(tmp_path / "out/one.jpg").shape == (180, 320, 3)


@pytest.mark.parametrize("name", ["boxes.mp4", "boxes.avi"])
def test_annotation_keeps_every_frame_and_draws_the_fire(flamewatch, tmp_path, name):
    assert flamewatch("detect", "fire/one.mp4", "--annotate", tmp_path / name).returncode == 0
    frames = list(read_video(tmp_path / name))
    assert (len(frames), frames[-1].t) == (150, pytest.approx(5.96))
    magenta = [(frame.chroma[0] > 150).sum() for frame in frames]
    assert magenta[0] == 0 and magenta[-1] > 20


def test_annotations_never_overwrite_a_source_or_each_other(tmp_path):
    source = str(tmp_path / "a.mp4")
    assert (
        len(set(annotation_paths([source, "other/a.mp4", "rtsp://x/1", "rtsp://x/2"], tmp_path / "out"))) == 4
    )
    for sources, out in [
        ([source], source),
        ([source], tmp_path),
        ([source], "a.jpg"),
        (["a.ts", "b.ts"], "c.mp4"),
    ]:
        with pytest.raises(FlamewatchError, match="--annotate"):
            annotation_paths(sources, Path(out))


def test_missing_models_are_one_line(flamewatch, tmp_path):
    done = flamewatch("detect", "quiet/yard.mp4", "--models", tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


def test_an_endless_stream_alarms_as_it_goes_holds_up_no_file_and_stops_with_a_summary(clips, tmp_path):
    data = write_video(
        tmp_path / "a.ts", (frame.bgr() for frame in read_video(clips / "fire/one.mp4"))
    ).read_bytes()

    def repeat(server):
        with suppress(OSError), server.accept()[0] as connection:
            for _ in range(600):  # a minute, so that a failing test ends
                connection.sendall(data)
                time.sleep(0.1)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=repeat, args=(server,), daemon=True).start()
        url = f"tcp://admin:hunter2@127.0.0.1:{server.getsockname()[1]}"
        command = [
            sys.executable,
            "-m",
            "edge",
            "detect",
            "--json",
            "--jobs",
            "1",
            url,
            clips / "quiet/yard.mp4",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            output = ""
            while not (lines(output, "alarm") and lines(output, "summary")):
                output += process.stdout.readline() or pytest.fail("it ended early")
            process.send_signal(signal.SIGINT)
            output += process.stdout.read()
    assert process.returncode == 130
    assert [line["complete"] for line in lines(output, "summary")] == [True, False]
    assert "hunter2" not in output


def test_a_terminal_shows_progress_while_a_pipe_gets_clean_json(clips):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "edge", "detect", "--json", "quiet/yard.mp4"]
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(
        command, cwd=clips, env=environment, stdout=subprocess.PIPE, stderr=terminal, check=True
    )
    os.close(terminal)
    with os.fdopen(screen, "rb") as shown:
        assert b"0%" in shown.read1()
    assert len(lines(done.stdout, "summary")) == 1


class Crashing:
    stopping = False

    def scan(self, job):
        if job.source == "poison":
            os.kill(os.getpid(), signal.SIGKILL)
        yield Summary(1, 0, 0, 0, 0, 0)


def test_a_crash_costs_only_its_own_source():
    reports = scan_all(Crashing(), [Job("a"), Job("poison"), Job("b")], 1)
    assert [(index, type(report)) for index, report in reports] == [(0, Summary), (1, Failure), (2, Summary)]
