"""The four methods whole, as shipped and as trained."""

import subprocess
import sys

import numpy as np
import pytest

from edge import Box, Detector, FlamewatchError
from edge.choices import Method
from edge.detect import methods
from edge.detect.methods.pictures import MAX_BLOBS, crop, find_blobs
from edge.detect.store import SHIPPED
from edge.fluid_flame import FluidFlame
from edge.frame import Frame
from edge.learn.corpus import read_clips
from edge.learn.footage import analysed_frames
from edge.learn.methods.train import train_methods

METHODS = [Method.FLOW, Method.DYNAMICS, Method.WORDS, Method.CORNERS]
FLAME = Box(0.55, 0.3, 0.8, 0.8)
FIRES = ["ground-fire-night", "house-dusk-wall"]
QUIET = ["bar-warm-light", "yellow-corridor-group", "orange-hoodie-signing-learn"]


@pytest.fixture(scope="module")
def burning():
    flame, frames = FluidFlame(), []
    for t in np.arange(50) / 15:
        picture = np.full((240, 320, 3), (70, 60, 50), np.uint8)
        flame.paint(picture, t, FLAME)
        frames.append(Frame.from_bgr(picture, t))
    return frames


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [(320, 240), (1001, 563)])
def test_alone_it_alarms_on_a_flame_that_burns_from_the_start(method, size, burning):
    detector = Detector(method)
    fires = [
        region for frame in burning for region in detector.process(frame.bgr(size), frame.t) if region.fire
    ]
    assert fires
    assert all(region.box.share_inside(FLAME) > 0.5 for region in fires)


@pytest.mark.parametrize("method", [Method.FLOW, Method.DYNAMICS, Method.WORDS])
def test_a_flame_that_stands_still_is_refused(method, burning):
    frozen = [Frame.from_bgr(burning[-1].bgr(), frame.t) for frame in burning]
    detector = Detector(method)
    assert not any(region.fire for frame in frozen for region in detector.observe(frame))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(16, 16), (17, 4001), (3001, 19)])
def test_any_picture_gives_a_number(method, shape):
    noise = np.random.default_rng(0).integers(0, 256, (3, *shape, 3), np.uint8)
    frames = [Frame.from_bgr(picture, n / 5) for n, picture in enumerate(noise)]
    built = methods.load(method, SHIPPED)
    assert all(0 <= proposal.score <= 1 for frame in frames for proposal in built.find(frame))


def test_loading_one_method_imports_neither_the_others_nor_training():
    script = (
        "import sys; from edge.detect import methods, store; methods.load('flow', store.SHIPPED);"
        "print([m for m in ('sklearn', 'onnxruntime', 'edge.detect.methods.words') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_crop_shows_its_box():
    picture = np.zeros((100, 200, 3), np.uint8)
    picture[20:60, 100:140] = (30, 120, 220)
    square = crop(Frame.from_bgr(picture, 0), Box(0.5, 0.2, 0.7, 0.6), 8)
    assert np.abs(square.astype(int) - (30, 120, 220)).max() <= 2


def test_only_the_largest_blobs_are_judged():
    mask = np.zeros((40, 320), np.uint8)
    for n in range(10):
        mask[10 : 14 + n, 30 * n : 30 * n + 5] = 1
    assert [blob.mask.sum() for blob in find_blobs(mask)] == [5 * (13 - n) for n in range(MAX_BLOBS)]


def train(clips, folder):
    train_methods(clips, folder, [None], folder / "work")


def test_training_on_a_few_clips_learns_them(corpus, tmp_path):
    clips = {clip.name: clip for clip in read_clips(corpus)}
    fires, quiet = [clips[name] for name in FIRES], [clips[name] for name in QUIET]
    train(fires + quiet, tmp_path)

    def best_scores(method, clip):
        finder = methods.load(method, tmp_path)
        return [max((s.score for s in finder.find(frame)), default=0) for frame in analysed_frames(clip, 2)]

    for method in (Method.FLOW, Method.DYNAMICS, Method.WORDS):
        flame, other = (
            np.median([s for clip in group for s in best_scores(method, clip)]) for group in (fires, quiet)
        )
        assert flame > other, method


def test_training_without_a_fire_says_so(corpus, tmp_path):
    quiet = [clip for clip in read_clips(corpus) if clip.name in QUIET]
    with pytest.raises(FlamewatchError, match="no flame"):
        train(quiet, tmp_path)
