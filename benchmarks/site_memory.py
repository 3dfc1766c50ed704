"""Site memory, on scenes that the models never saw.

    flamewatch evaluate CORPUS --models MODELS --cross-fit --stress all --json > FOUND.json
    python -m benchmarks.site_memory CORPUS MODELS FOUND.json

It takes the quiet clips that came close to an alarm, or raised a suspect, from the evaluation.
"""

import argparse
import json
import math
import tempfile
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np

from edge import Detector
from edge.capture.video import read_video
from edge.incident import Incidents
from edge.learn.camera.actors import StagedFlame
from edge.learn.composite import MARGINS
from edge.learn.corpus import model_folder, read_clips, read_overlays
from edge.learn.distortions import compressed
from edge.learn.evaluation.props import PastedFlame
from edge.learn.evaluation.renditions import RENDITIONS, SECONDS, filmed_at_night
from edge.learn.footage import analysed_frames
from edge.learn.labels import FlameLabeller
from edge.learn.playback import fitted, forward_and_back
from edge.learn.stock import Stock
from edge.learn.work import spread
from edge.model.trouble import refuse
from edge.ptz.scheduler import Scheduler
from edge.ptz.settings import PtzSettings
from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from edge.unit.site_memory import MemoryBook

CLOSE = 0.55  # `high` alarms at 0.7
PLAY_S, LIT_S, FLAMES = 20.0, 3.0, 3
LOOK_S = 7.0  # that the zoom camera takes to dismiss a suspect
HOUR_S = 3600


class Scene:
    """One quiet clip, plain or rendered, in two halves."""

    def __init__(self, clip, trial, stock, models):
        self.name, self.fold, self.stock = f"{clip.name}, {trial}", clip.fold, stock
        self._clip, self._rendition = clip, RENDITIONS.get(trial)
        self._models = model_folder(models, clip.fold)

    def half(self, second, flame=None):
        frames = list(
            analysed_frames(self._clip, SECONDS) if self._rendition else read_video(self._clip.path)
        )
        frames = frames[len(frames) // 2 :] if second else frames[: len(frames) // 2]
        frames = [replace(frame, t=frame.t - frames[0].t) for frame in frames]
        played = (frame for frame, _ in forward_and_back(frames, PLAY_S))
        if not self._rendition:
            return map(flame.onto, played) if flame else played
        night, finish = self._rendition
        frames, flames = [fitted(frame, 640 * 360) for frame in played], []
        if flame:
            x, y, width = np.multiply(
                (flame.x, flame.y, MARGINS * flame.width),
                (frames[0].width, frames[0].height, frames[0].width),
            )
            flames = [StagedFlame(flame.cutout, x, y, width, night.camera.flame_gain, 1, lit=flame.lit)]
        filmed = compressed(filmed_at_night(night, self.stock, self._clip, frames, flames), {"crf": "27"})
        return finish(filmed) if finish else filmed

    def book(self):
        return MemoryBook(Path(tempfile.mkdtemp()), Detector(models=self._models).verifier, refuse)

    def regions(self, frames, book, sensitivity="high"):
        detector = Detector(sensitivity=sensitivity, models=self._models)
        detector.memory = book.memory
        return ((frame.t, detector.observe(frame)) for frame in frames)

    def first_fire(self, frames, book, place=None):
        """On a pasted flame's `place`, a nuisance that is already taken for fire counts as that flame."""
        for t, regions in self.regions(frames, book):
            if any(
                each.fire and (not place or (t >= LIT_S and each.box.shared_area(place))) for each in regions
            ):
                return t
        return math.inf


def taught(scene):
    """Every alarm is marked false. Without one, so is the likeliest suspect, as if the zoom had alarmed."""
    book, history = scene.book(), list(scene.regions(scene.half(False), scene.book()))
    seen = [region for _, regions in history for region in regions]
    alarming = {region.id for region in seen if region.fire} or {
        region.id for region in sorted(seen, key=lambda region: region.confidence)[-1:]
    }
    begun = set()
    for t, regions in history:
        book.sift(regions, t)
        for region in regions:
            if region.id in alarming - begun:
                begun.add(region.id)
                book.alarmed(f"{region.id}", "", region.box)
    for id in begun:
        lesson = book.ended(f"{id}")
        book.teach(lesson.model_copy(update={"by": "someone", "taught": datetime.now(UTC)}), None)
    return book


def teach_and_paste(scene):
    book, second = taught(scene), list(scene.half(True))
    alarms = [scene.first_fire(second, each) < math.inf for each in (scene.book(), book)]
    delays, cutouts = [], list({each.name: each for each in scene.stock.flames(scene.fold)}.values())
    random = np.random.default_rng(len(scene.name))
    for nuisance in book.memory.nuisances[:1]:
        place = max(nuisance.sightings, key=lambda each: each.confidence).box
        for index in random.permutation(len(cutouts))[:FLAMES]:
            flame = PastedFlame(cutouts[index], *place.centre, min(place.width, 0.25), LIT_S)
            frames = list(scene.half(True, flame))
            area = flame.area(frames[0])
            delays.append([scene.first_fire(frames, each, area) - LIT_S for each in (scene.book(), book)])
    return scene.name, alarms, delays


def looped(history, start, seconds):
    """The same regions again and again, each time as new ones."""
    length = history[-1][0] + 0.1
    for lap in range(math.ceil(seconds / length)):
        for t, regions in history[::3]:
            yield (
                start + lap * length + t,
                [replace(each, id=each.id + 10_000 * (lap + round(start))) for each in regions],
            )


def looks(stream):
    """How often the zoom camera is sent to a suspect, if it dismisses each."""
    incidents, scheduler = Incidents(), Scheduler(PtzSettings.model_fields["dismiss_for"].default)
    count, free = 0, 0.0
    for t, regions in stream:
        incidents.observe([each for each in regions if not each.fire], t)
        scheduler.update(
            [Target(id, each.region.box, False) for id, each in incidents.suspects.open.items()], t
        )
        if t >= free and (target := scheduler.choose(t)):
            count, free = count + 1, t + LOOK_S
            scheduler.record(target, ZoomResult(target.key, target.box, ZoomOutcome.DISMISSED), t)
    return count


def head_moves(scene):
    """In an hour of the second half: knowing nothing, and after ten minutes of the first."""
    book, second = scene.book(), list(scene.half(True))
    for t, regions in looped(list(scene.regions(scene.half(False), book, "normal")), 0, 600):
        book.sift(regions, t)
    fresh, known = (list(scene.regions(second, each, "normal")) for each in (scene.book(), book))
    return (
        scene.name,
        looks(looped(fresh, 0, HOUR_S)),
        looks((t, book.sift(regions, t)) for t, regions in looped(known, 700, HOUR_S)),
    )


def day_of_fire(scene, widths):
    """Each width for its share of 24 hours. Gives those at which it alarms, with the memory and without."""
    book, cutout, stage_s = scene.book(), scene.stock.flames(scene.fold)[0], 24 * HOUR_S / len(widths)
    alarms = Counter()
    for stage, width in enumerate(widths):
        flame = PastedFlame(cutout, 0.5, 0.6, width)
        frames = list(takewhile(lambda frame: frame.t < 10, scene.half(False, flame)))
        for name, each in (("with", book), ("without", scene.book())):
            alarms[name] += any(
                region.fire for _, regions in scene.regions(frames, each) for region in regions
            )
        for t, regions in looped(list(scene.regions(frames, book))[::5], stage * stage_s, stage_s):
            book.sift(regions, t)
    stages = f"{alarms['with']} of {len(widths)} stages, and {alarms['without']} without the memory"
    return f"alarms in {stages}; learnt: {book.describe()}"


def main():
    parser = argparse.ArgumentParser()
    for name in ("corpus", "models", "found"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    clips = read_clips(options.corpus)
    steady = [clip for clip in clips if clip.fixed and clip.real_time and not clip.cuts]
    stock = Stock(steady, read_overlays(options.corpus), FlameLabeller(), Path("benchmark-work", "stock"))
    named = {clip.name: clip for clip in clips}
    quiet = [
        (Scene(named[each["name"]], row["trial"], stock, options.models), each)
        for row in json.loads(options.found.read_text("utf-8"))["rows"]
        if row["cameras"] == "fixed" and row["trial"] in ("plain", *RENDITIONS)
        for each in row["clips"]
        if not each["fire"]
    ]
    Detector().warm_up()
    results = list(
        spread(
            [partial(teach_and_paste, scene) for scene, each in quiet if each["peak"] >= CLOSE], "teaching"
        )
    )
    for name, alarms, delays in results:
        print(name, alarms, np.round(delays, 1).tolist())
    before, after = np.sum([alarms for _, alarms, _ in results], 0)
    print(f"Of {len(results)} second halves, {before} alarm untaught and {after} taught.")
    usual, doubted = np.array([pair for *_, delays in results for pair in delays]).T
    found = np.isfinite(usual)
    later = doubted[found] - usual[found]
    print(
        f"Of {len(usual)} flames, {found.sum()} alarm untaught and {np.isfinite(doubted).sum()} taught: "
        f"later by a median of {np.median(later):.1f} s, and {(later > 5).sum()} by over 5 s."
    )
    busy = [
        scene
        for scene, each in quiet
        if each["false_suspects"] and scene.name.endswith(("plain", "infrared", "headlights"))
    ]
    moves = list(spread([partial(head_moves, scene) for scene in busy], "learning"))
    print([each for each in moves if each[2] > 6])
    fresh, known = np.array([each[1:] for each in moves]).T
    print(f"Looks an hour on {len(moves)} scenes: {fresh.mean():.1f}, and {known.mean():.1f} after learning.")
    days = {"standing": [0.06] * 4, "growing": np.geomspace(0.008, 0.1, 12).tolist()}
    for name, told in zip(
        days, spread([partial(day_of_fire, quiet[0][0], each) for each in days.values()], "days"), strict=True
    ):
        print(f"A {name} fire: {told}")


if __name__ == "__main__":
    main()
