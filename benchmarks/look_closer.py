"""Real flames and real lamps, 0.3% as wide as a 1080p picture, in the simulated yard on simulated time.

python benchmarks/look_closer.py CORPUS MODELS [FOLD...]

MODELS holds the cross-fitted models, so that each flame and lamp meets a detector that never saw its scene.
"""

import itertools
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from edge import Detector
from edge.frame import Floats, Frame, resize
from edge.incident import Incidents
from edge.learn.composite import Cutout, cut_flame
from edge.learn.corpus import FOLDS, Clip, model_folder, read_clips
from edge.learn.footage import analysed_frames
from edge.learn.labels import FlameLabeller
from edge.model.event_type import EventType
from edge.ptz.controller import Activity, PtzController
from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from hw_sim.bench import Bench
from hw_sim.props import Prop
from hw_sim.unit import SimUnit

WIDTH = 0.003
SECONDS = 20.0
RATE = 15
FLAME_MARGIN, LAMP_MARGIN = 1.3, 2.0  # a cutout's width over that of the thing itself


class Cut:
    """A cutout as something to put in the world."""

    def __init__(self, cutout: Cutout) -> None:
        self._cutout = cutout
        self.aspect = cutout.pictures.shape[2] / cutout.pictures.shape[1]

    def layer(self, t: float, size: tuple[int, int]) -> Floats:
        return resize(self._cutout.at(t), size) / np.array([1, 1, 1, 255], np.float32)


def cut_lamps(clip: Clip) -> Iterator[Cutout]:
    """The two largest round, warm lights that stay lit and in place, each with its glow."""
    frames = list(analysed_frames(clip, 3.0))
    pictures = np.stack([frame.bgr() for frame in frames])
    blue, _, red = cv2.split(pictures.min(axis=0))
    _, _, stats, _ = cv2.connectedComponentsWithStats((red > 215).astype(np.uint8))
    found = []
    for x, y, width, height, area in sorted(stats[1:].tolist(), key=lambda row: -row[4]):
        around = np.s_[y - height // 2 : y + height + height // 2, x - width // 2 : x + width + width // 2]
        round_enough = 6 <= width <= 50 and 0.6 < height / width < 1.6 and area > 0.55 * width * height
        if round_enough and x >= width and y >= height and red[around].mean() > blue[around].mean() + 25:
            found.append(pictures[:, *around])
    for number, part in enumerate(found[:2]):
        x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in part.shape[2:0:-1]))
        alpha = np.clip(2.2 * (1 - np.hypot(x, y)), 0, 1)[..., None]
        bgra = np.concatenate([part, np.full_like(part[..., :1], 255)], axis=-1) * alpha
        yield Cutout(
            f"{clip.name} {number + 1}", clip.fold, tuple(f.t for f in frames), bgra.astype(np.uint8)
        )


def trial(cutout: Cutout, margin: float, seed: int, models: Path, state_dir: Path) -> str:
    unit, random = SimUnit(seed % 2, (1920, 1080), (1280, 720)), np.random.default_rng(seed)
    unit.world.daylight = (1.0, 0.3)[seed // 2 % 2]
    prop = Prop(Cut(cutout), random.uniform(-35, 35), random.uniform(-30, -8), 1.0, start=1.0)
    unit.world.add(replace(prop, width=WIDTH * margin / unit.wide.box_of(prop).width))
    unit.write_calibration(state_dir)
    bench, incidents, detector = Bench(unit, state_dir), Incidents(), Detector(models=models)
    bench.rig.load_calibration()
    looks: list[ZoomResult] = []
    controller = PtzController(bench.rig, lambda: Detector(models=models), looks.append, lambda *_: None)
    check, watched, alarmed, looked = bench.rig.while_waiting, 0, False, False

    def watch() -> None:
        """The wide camera goes on while the head works."""
        nonlocal watched, alarmed, looked
        looked |= controller.activity is Activity.SUSPECT
        while (t := watched / RATE) <= bench.clock.t:
            notices = incidents.observe(detector.observe(Frame.from_bgr(unit.wide.render(t), t)), t)
            alarmed |= any(notice.type is EventType.ALARM for notice in notices)
            controller.targets = [Target(each.id, each.region.box, False) for each in incidents.suspects()]
            watched += 1

    bench.rig.while_waiting = lambda: (watch(), check())[1]
    while (
        bench.clock.t < SECONDS
        and not alarmed
        and not any(look.outcome is ZoomOutcome.PROMOTED for look in looks)
    ):
        watch()
        controller.step()
        bench.clock.sleep(0.05)
    if any(look.outcome is ZoomOutcome.PROMOTED for look in looks):
        return f"alarm through the zoom: after {bench.clock.t - prop.start:.1f} s"
    if alarmed:
        return f"alarm from the wide picture: after {bench.clock.t - prop.start:.1f} s"
    return "looked at, no alarm" if looked else "never looked at"


def main(corpus: Path, models: Path, folds: list[int]) -> None:
    clips = list(
        {clip.scene: clip for clip in read_clips(corpus) if clip.fixed and clip.fold in folds}.values()
    )
    labeller = FlameLabeller()
    flames = filter(None, (cut_flame(clip, labeller) for clip in clips))
    lamps = itertools.chain.from_iterable(cut_lamps(clip) for clip in clips if not clip.fire)
    for kind, cutouts, margin in (("flames", flames, FLAME_MARGIN), ("lamps", lamps, LAMP_MARGIN)):
        tally: Counter[str] = Counter()
        for seed, cutout in enumerate(cutouts):
            with tempfile.TemporaryDirectory() as folder:
                result = trial(cutout, margin, seed, model_folder(models, cutout.fold), Path(folder))
            print(f"{cutout.name:36} fold {cutout.fold}  {result}", flush=True)
            tally[result.split(":")[0]] += 1
        print(f"{tally.total()} {kind}: {dict(tally)}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [int(fold) for fold in sys.argv[3:]] or list(FOLDS))
