"""The wide and zoom cameras together, on simulated time.

python benchmarks/zoom_verification.py CORPUS MODELS [FOLD...]

Real flames and lamps, 0.3% as wide as a 1080p picture, are put in the simulated yard by day and by night.
Then each suspect on the real quiet clips is enlarged and watched as the zoom camera would watch it. MODELS
holds the cross-fitted models, so that each meets a detector that never saw its scene.
"""

import itertools
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edge import Box, Detector, Region
from edge.frame import Floats, Frame, resize
from edge.incident import Incidents
from edge.learn.composite import Cutout, cut_flame
from edge.learn.corpus import FOLDS, Clip, model_folder, read_clips
from edge.learn.footage import analysed_frames
from edge.learn.labels import FlameLabeller
from edge.learn.playback import forward_and_back
from edge.learn.work import spread
from edge.model.event_type import EventType
from edge.ptz.controller import Activity, PtzController
from edge.ptz.geometry import FILL
from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from hw_sim.bench import Bench
from hw_sim.props import Prop
from hw_sim.unit import SimUnit

WIDTH = 0.003
LAMPS = 24
SECONDS = 20.0
RATE = 15
NIGHT_LIGHT, NIGHT_GAIN = 0.3, 2.5  # on the yard, and on what shines in it
LONGEST_LOOK, ZOOM_SIZE = 10.0, (640, 360)
FLAME_MARGIN, LAMP_MARGIN = 1.3, 2.0  # a cutout's width over that of the thing itself


class Cut:
    """A cutout as something to put in the world."""

    def __init__(self, cutout: Cutout, gain: float) -> None:
        self._cutout, self._gain = cutout, gain
        self.aspect = cutout.pictures.shape[2] / cutout.pictures.shape[1]

    def layer(self, t: float, size: tuple[int, int]) -> Floats:
        gains = np.array([self._gain] * 3 + [1 / 255], np.float32)
        return np.minimum(resize(self._cutout.at(t), size) * gains, 255)


class NightDetector(Detector):
    def observe(self, frame: Frame) -> list[Region]:
        return super().observe(frame.grey())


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


def trial(cutout: Cutout, margin: float, seed: int, night: bool, models: Path, state_dir: Path) -> str:
    unit, random = SimUnit(seed % 2, (1920, 1080), (1280, 720)), np.random.default_rng(seed)
    unit.world.daylight = NIGHT_LIGHT if night else 1.0
    make_detector = partial(NightDetector if night else Detector, models=models)
    prop = Prop(
        Cut(cutout, NIGHT_GAIN if night else 1),
        random.uniform(-35, 35),
        random.uniform(-30, -8),
        1.0,
        start=1.0,
    )
    unit.world.add(replace(prop, width=WIDTH * margin / unit.wide.box_of(prop).width))
    unit.write_calibration(state_dir)
    bench, incidents, detector = Bench(unit, state_dir), Incidents(), make_detector()
    bench.rig.load_calibration()
    looks: list[ZoomResult] = []
    controller = PtzController(bench.rig, make_detector, looks.append, lambda *_: None)
    check, watched, alarmed, looked = bench.rig.while_waiting, 0, False, False

    def watch() -> None:
        """The wide camera goes on while the head works."""
        nonlocal watched, alarmed, looked
        looked |= controller.activity is Activity.SUSPECT
        while (t := watched / RATE) <= bench.clock.t:
            notices = incidents.observe(detector.observe(Frame.from_bgr(unit.wide.render(t), t)), t)
            alarmed |= any(notice.type is EventType.ALARM for notice in notices)
            controller.targets = [
                Target(each.id, each.region.box, False) for each in incidents.suspects.open.values()
            ]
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


def enlarged(frames: Iterator[Frame], box: Box) -> Iterator[Frame]:
    """Softer than a real zoom picture, since it has only the clip's own pixels."""
    for frame in frames:
        scale = FILL * min(np.divide(ZOOM_SIZE, (box.width * frame.width, box.height * frame.height)))
        shift = np.divide(ZOOM_SIZE, 2) - scale * np.multiply(box.centre, (frame.width, frame.height))
        matrix = np.column_stack([scale * np.eye(2), shift])
        yield Frame.from_bgr(
            cv2.warpAffine(frame.bgr(), matrix, ZOOM_SIZE, borderMode=cv2.BORDER_REPLICATE), frame.t
        )


def quiet(clip: Clip, models: Path) -> list[bool]:
    """For each suspect on the clip, whether the enlarged picture raised an alarm."""

    def played(start: float, end: float) -> Iterator[Frame]:
        return (frame for frame, _ in forward_and_back(analysed_frames(clip), end) if frame.t >= start)

    detector, incidents, suspects = Detector(models=models), Incidents(), {}
    for frame in played(0, SECONDS):
        incidents.observe(detector.observe(frame), frame.t)
        suspects = {
            each.id: (frame.t, each.region.box) for each in incidents.suspects.open.values()
        } | suspects
    alarms = []
    for t, box in suspects.values():
        detector.reset()
        frames = enlarged(
            itertools.takewhile(lambda f, t=t: f.t < t + LONGEST_LOOK, played(t, t + LONGEST_LOOK)), box
        )
        alarms.append(any(region.fire for frame in frames for region in detector.observe(frame)))
    return alarms


def in_the_yard(cutout: Cutout, margin: float, seed: int, night: bool, models: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        return trial(cutout, margin, seed, night, model_folder(models, cutout.fold), Path(folder))


def main(corpus: Path, models: Path, folds: list[int]) -> None:
    fixed = [clip for clip in read_clips(corpus) if clip.fixed and clip.fold in folds]
    scenes, labeller = {clip.scene: clip for clip in fixed}.values(), FlameLabeller()
    flames = [cutout for clip in scenes if (cutout := cut_flame(clip, labeller))]
    lamps = list(
        itertools.islice((lamp for clip in scenes if not clip.fire for lamp in cut_lamps(clip)), LAMPS)
    )
    runs = (
        ("flames by day", flames, [False]),
        ("flames by night", flames, [True]),
        ("lamps", lamps, [False, True]),
    )
    for kind, cutouts, nights in runs:
        margin = LAMP_MARGIN if cutouts is lamps else FLAME_MARGIN
        calls = [
            partial(in_the_yard, cutout, margin, seed, nights[seed // 2 % len(nights)], models)
            for seed, cutout in enumerate(cutouts)
        ]
        tally: Counter[str] = Counter()
        for cutout, result in zip(cutouts, spread(calls, kind), strict=True):
            print(f"{cutout.name:36} fold {cutout.fold}  {result}", flush=True)
            tally[result.split(":")[0]] += 1
        print(f"{tally.total()} {kind}: {dict(tally)}\n", flush=True)
    calls = [partial(quiet, clip, model_folder(models, clip.fold)) for clip in fixed if not clip.fire]
    alarms = [alarm for clip in spread(calls, "quiet clips") for alarm in clip]
    print(f"{len(calls)} quiet clips: {len(alarms)} suspects, of which {sum(alarms)} alarmed when enlarged")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [int(fold) for fold in sys.argv[3:]] or list(FOLDS))
