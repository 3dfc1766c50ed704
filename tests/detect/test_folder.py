"""A models folder as release 60f1ef7 wrote it."""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest

from edge import Detector
from edge.capture.video import read_video
from edge.choices import Method
from edge.detect.folder import ModelFiles
from edge.learn.camera.signal import CASTS, tinted
from edge.learn.distortions import monochrome


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    command = ["git", "archive", "60f1ef7:edge/detect/models"]
    with tarfile.open(
        fileobj=io.BytesIO(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    ) as tar:
        tar.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(
    "shown", [iter, monochrome, lambda frames: tinted(monochrome(frames), CASTS["pink"])]
)
def test_it_finds_fire_with_its_own_forests_and_is_left_as_it_was(released, corpus, shown):
    before = {path: path.stat().st_mtime_ns for path in released.iterdir()}
    detector, frames = Detector(models=released), shown(read_video(corpus / "clips" / "house-dusk-wall.mp4"))
    assert any(region.fire for frame in frames for region in detector.observe(frame))
    assert [path.parent for path in ModelFiles.of(released).forests] == [released] * 2
    assert before == {path: path.stat().st_mtime_ns for path in released.iterdir()}


@pytest.mark.parametrize("method", [method for method in Method if method is not Method.FUSED])
def test_its_other_methods_find_fire(released, corpus, method):
    detector, frames = Detector(method, models=released), read_video(corpus / "clips" / "barn-engine.mp4")
    assert any(region.fire for frame in frames for region in detector.observe(frame))


def test_it_judges_stills(released, corpus):
    assert Detector(models=released).judge_still(next(read_video(corpus / "clips" / "barn-engine.mp4")))
