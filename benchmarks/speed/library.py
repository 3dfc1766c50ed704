"""Rows measured through `edge.Detector`, in CPU time, with each frame fresh from the decoder."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from benchmarks.speed.baseline import Baseline, as_scikit_learn
from benchmarks.speed.footage import FIRE_TILE
from benchmarks.speed.rows import Row
from benchmarks.speed.yardstick import Yardstick
from edge import Detector
from edge.capture.video import read_video
from edge.detect.chain import Chain
from edge.detect.clock import AnalysisClock
from edge.detect.features import PatchFeatures
from edge.detect.folder import CHAIN_FILE, FOREST_FILE
from edge.detect.forest import Forest
from edge.detect.proposer import BALANCED
from edge.detect.store import load_arrays
from edge.learn.distortions import to_av
from edge.learn.footage import analysed_frames
from edge.scan.scanner import Stopwatch


class Cost(NamedTuple):
    decode_ms: float
    analysis_ms: float
    found: bool


def cost_of(footage, name):
    detector, decoding, analysis = Detector(models=footage.models()), Stopwatch(), Stopwatch()
    detector.warm_up()
    frames, found = 0, False
    for frame in decoding.timing(read_video(footage.scene(name))):
        with analysis:
            regions = detector.observe(frame)
        frames += 1
        found |= any(region.fire and region.box.share_inside(FIRE_TILE) >= 0.5 for region in regions)
    return Cost(1000 * decoding.seconds / frames, 1000 * analysis.seconds / frames, found)


def forest(footage):
    """Features, forest and chain against the baseline, on quiet and burning scenes of each size."""
    trees = Forest.load(footage.models() / FOREST_FILE)
    model, memory = as_scikit_learn(trees), load_arrays(footage.models() / CHAIN_FILE)["memory"]
    scenes = {
        f"{width}×{height}": [
            clip.path
            for fire in (False, True)
            for clip in [each for each in footage.sized(width, height, fire) if each.fold == footage.fold][:4]
        ]
        for width, height in ((320, 240), (640, 360))
    }
    scenes["1920×1080"] = [footage.scene(name) for name in ("quiet", "busy", "burning")]
    for size, paths in scenes.items():
        ours, plain, gated = Stopwatch(), Stopwatch(), Stopwatch()
        count = both = either = 0
        for path in paths:
            frames = list(islice(filter(AnalysisClock().admits, read_video(path)), 30))
            count += len(frames)
            packed = [(to_av(frame).to_ndarray(), frame.luma) for frame in frames]
            features = PatchFeatures(frames[0].width, frames[0].height)
            chain = Chain(memory, features.levels[0].sums[0].size)
            Detector("forest").warm_up()
            with ours:
                for frame in frames:
                    features.update(frame)
                    our_scores = chain.update(trees.score(features), 1)
            for watch, baseline in (
                (plain, Baseline(model, memory)),
                (gated, Baseline(model, memory, trees.gate)),
            ):
                with watch:
                    for planes in packed:
                        scores = baseline.update(*planes)
            both += np.sum((scores >= BALANCED) & (our_scores >= BALANCED))
            either += np.sum((scores >= BALANCED) | (our_scores >= BALANCED))
        ms, plain_ms, gated_ms = (1000 * watch.seconds / count for watch in (ours, plain, gated))
        detail = f"{ms:.3f} ms against {plain_ms:.1f} ms"
        yield Row(
            f"features, forest and chain, {size}: times faster than the baseline", plain_ms / ms, detail
        )
        detail = f"{gated_ms:.1f} ms; the two agree on {both / either:.0%} of burning patches"
        yield Row("  the same, with our gate in the baseline too", gated_ms / ms, detail)


def against_yardstick(footage):
    for fire, state in ((False, "no fire"), (True, "burning")):
        yardstick = Yardstick(footage.work / "yardstick.onnx")
        observed, processed, count = Stopwatch(), Stopwatch(), 0
        clips = footage.sized(640, 360, fire)
        for clip in clips:
            for watch in (observed, processed):
                detector = Detector(models=footage.models(clip.fold))
                detector.warm_up()
                for frame in read_video(clip.path):
                    counts = clip.burning(frame.t) == fire
                    picture = frame.bgr() if watch is processed else None
                    count += counts and watch is observed
                    with watch if counts else Stopwatch():
                        detector.observe(frame) if picture is None else detector.process(picture, frame.t)
            yardstick.sample(picture)
        for watch, call in ((observed, "observe"), (processed, "process")):
            ms = 1000 * watch.seconds / count
            detail = f"{ms:.3f} ms against {yardstick.ms:.2f} ms; {len(clips)} clips"
            what = f"`Detector.{call}`, 640×360, {state}: times faster than the yardstick"
            yield Row(what, yardstick.ms / ms, detail)


def against_decoding(footage):
    costs = {name: cost_of(footage, name) for name in ("quiet", "busy", "burning", "quiet-4k")}
    for name in ("quiet", "busy", "burning"):
        decode_ms, ms, found = costs[name]
        detail = f"{ms:.2f} ms against {decode_ms:.2f} ms{'; fire found' * found}"
        yield Row(f"`Detector.observe`, 1080p, {name}: CPU over decoding's", ms / decode_ms, detail)
    large, small = costs["quiet-4k"].analysis_ms, costs["quiet"].analysis_ms
    yield Row("`Detector.observe`, 4K over 1080p", large / small, f"{large:.2f} ms against {small:.2f} ms")


def worst_case(footage):
    for name in ("flickering", "50-lamps"):
        decode_ms, ms, found = cost_of(footage, name)
        detail = f"{decode_ms:.1f} + {ms:.1f} ms; the fire is {'found' if found else 'NOT FOUND'}"
        yield Row(f"1080p, 25 fps, {name}: share of a core, with decoding", (decode_ms + ms) / 40, detail)


def methods(footage):
    clips = [clip for fire in (False, True) for clip in footage.sized(320, 240, fire)[::4]]
    for method in ("dynamics", "flow", "words", "corners"):
        detector, watch, count = Detector(method), Stopwatch(), 0
        detector.warm_up()
        for clip in clips:
            detector.reset()
            for frame in analysed_frames(clip, until=8):
                count += 1
                with watch:
                    detector.observe(frame)
        what = f"`{method}` alone, 320×240: analysed frames a second"
        yield Row(what, count / watch.seconds, f"{len(clips)} clips")
