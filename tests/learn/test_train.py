"""`flamewatch train` as a user runs it, on a handful of short clips."""

import subprocess
import sys

import numpy as np
import pytest

from edge import Detector
from edge.capture.video import read_video
from edge.choices import Backbone, Method
from edge.detect.changes import describe_changes
from edge.detect.networks import APPEARANCE_FILE, MOTION_FILE, Network
from edge.learn.examples import Examples

FIRE = ("barn-engine", "house-dusk-wall", "toy-car", "model-airfield-onboard")
QUIET = ("city-road-1", "road-crowd-1", "night-headlights-1", "tunnel-crash-1")


def train(*arguments):
    command = [sys.executable, "-m", "edge", "train", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def folders(corpus, root, fire=FIRE):
    for kind, names in (("fire", fire), ("quiet", QUIET)):
        (root / kind).mkdir()
        for name in names:
            (root / kind / f"{name}.mp4").symlink_to(corpus / "clips" / f"{name}.mp4")
    return "--fire", root / "fire", "--quiet", root / "quiet", "--out", root / "models"


def test_models_from_a_users_own_folders_find_another_fire(corpus, tmp_path):
    done = train(*folders(corpus, tmp_path))
    assert done.returncode == 0, done.stderr
    assert all(path.is_file() for path in (tmp_path / "models").iterdir())
    detectors = {method: Detector(method, models=tmp_path / "models") for method in Method}
    frames = read_video(corpus / "clips" / "house-dusk-gable.mp4")
    assert any(region.fire for frame in frames for region in detectors[Method.FUSED].observe(frame))


def test_too_few_clips_are_refused(corpus, tmp_path):
    done = train(*folders(corpus, tmp_path, FIRE[:2]))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "at least 4 clips with fire" in done.stderr


def test_earlier_models_are_not_overwritten(corpus, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "forest.npz").write_text("mine")
    assert "already holds" in train(*folders(corpus, tmp_path)).stderr
    assert (tmp_path / "models" / "forest.npz").read_text() == "mine"


@pytest.mark.parametrize("name", [MOTION_FILE, APPEARANCE_FILE])
def test_a_network_learns_and_runs_without_torch(name, tmp_path):
    pytest.importorskip("timm", reason="needs the train extra")
    from edge.learn.networks.fit import fit_network

    # "Flame" is restless and orange; the rest is steady and blue.
    random, flame = np.random.default_rng(0), np.arange(64) % 2 == 0
    if name == MOTION_FILE:
        pictures = random.integers(40, 200, (64, 8, 10, 10), np.uint8).repeat(6, 2).repeat(6, 3)
        pictures[~flame] = pictures[~flame, :1]
        views = [describe_changes(tube) for tube in pictures[:, :, 6:54, 6:54]]
    else:
        pictures = random.integers(0, 90, (64, 10, 10, 3), np.uint8).repeat(8, 1).repeat(8, 2)
        pictures += np.where(flame[:, None, None, None], (160, 60, 0), (0, 30, 120)).astype(np.uint8)
        views = pictures[:, 8:72, 8:72].transpose(0, 3, 1, 2)
    fit_network(Examples(pictures, flame, np.full(64, 1 / 64)), tmp_path / name, Backbone.MOBILENET, 0.02)
    scores = np.array([Network(tmp_path / name)(view) for view in views[:16]])
    assert scores[flame[:16]].min() > scores[~flame[:16]].max()
