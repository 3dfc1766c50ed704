"""`flamewatch train` as a user runs it, on a handful of short clips."""

import subprocess
import sys

import numpy as np
import pytest

from edge import Detector
from edge.capture.video import read_video
from edge.choices import Method
from edge.detect.backbone import DESCRIPTION
from edge.detect.changes import FRAMES, SHAPE, describe
from edge.detect.colour import Cast
from edge.detect.crops import Tube
from edge.detect.evidence import TrackEvidence, TrackFeatures
from edge.detect.network import Network, probability
from edge.detect.store import save_arrays
from edge.learn.examples import ExampleKind
from edge.learn.fit_decision import fit_decision
from edge.learn.work import Kept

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


def test_the_verifier_learns_and_runs_without_torch(tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    from edge.learn.networks.fit import fit_verifier

    # "Flame" is restless; the rest is steady.
    random, flame = np.random.default_rng(0), np.arange(64) % 2 == 0
    luma = random.integers(40, 200, (64, FRAMES, 8, 8), np.uint8).repeat(6, 2).repeat(6, 3)
    luma[~flame] = luma[~flame, :1]
    red, kinds = np.full((64, FRAMES, 24, 24), 128, np.uint8), np.where(flame, ExampleKind.FLAME, 0)
    save_arrays(
        tmp_path / "tubes.npz", kinds=kinds, luma=luma, red=red, blue=red[:, 0], settings=np.zeros((64, 3))
    )
    model, weights = tmp_path / "verifier.onnx", tmp_path / "weights.npz"
    for start in (None, weights):
        fit_verifier([Kept("yard", 0, tmp_path / "tubes.npz")], model, 0.004, weights, start)
    batch, neutral = np.empty((16, *SHAPE), np.float32), red[0, :, 4:, 4:].copy()
    for tube, planes in zip(luma, batch, strict=False):
        describe(Tube(tube[:, 4:-4, 4:-4].copy(), neutral, neutral[0], Cast(), 0), planes)
    scores = Network(model)(batch)[:, 0]
    assert scores[flame[:16]].min() > scores[~flame[:16]].max()


def test_the_decision_learns_what_tells_fire_and_is_calibrated():
    """Beacons fool this verifier as often as flames convince it, and only their beat gives them away."""
    random, times = np.random.default_rng(0), np.arange(0.2, 5, 0.2)

    def looks(fire, beat):
        level = random.normal(3 if fire or beat else 0.5, 1)
        return [TrackFeatures(level, 0, 0.7, 0, 1, beat, 0, 0, 0) for _ in times]

    def sample(fire, beat):
        table = np.column_stack([times, np.ones(len(times)), np.full(len(times), fire), looks(fire, beat)])
        described = np.append(3, random.normal(size=DESCRIPTION))[None]
        return {"looks": table, "described": described, "lit": np.array(0.0), "quiet": np.array(not fire)}

    kinds = [(True, 0), (True, 0), (False, 0), (False, 1)] * 25
    weights = fit_decision({fold: [sample(*kind) for kind in kinds] for fold in (0, 1)})["weights"]

    def confidence(fire, beat):
        evidence = TrackEvidence()
        for t, features in zip(times, looks(fire, beat), strict=True):
            evidence.add(t, features)
        return probability(evidence.log_odds(weights))

    said = np.array([confidence(*kind) for kind in kinds * 3])
    fire, beat = np.array(kinds * 3).T
    assert said[beat == 1].max() < 0.5 < np.median(said[fire == 1])
    for chosen in (said > 0.7, said < 0.3):
        assert fire[chosen].mean() == pytest.approx(said[chosen].mean(), abs=0.1)
