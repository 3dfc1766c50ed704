"""Labelled features of a clip: of each method's own candidates, and of the forest's tracked regions."""

from collections import defaultdict, deque
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edge.choices import Method
from edge.detect.detector import Detector
from edge.detect.methods import dynamics, flow, words
from edge.detect.methods.pictures import find_blobs, window_of, working_picture
from edge.frame import Frame, Picture, resize
from edge.learn.corpus import Clip
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, FlameLabeller
from edge.learn.methods.colours import FlameColours
from edge.learn.work import Arrays
from edge.region import Box

BLOB_SHARE, BOX_SHARE = 0.25, 0.08  # the least part of a blob, or of a region's box, that must be flame
REGIONS_A_LOOK = 3


class Job(NamedTuple):
    clip: Clip
    colours: FlameColours
    forest: Path  # a models folder


class _Look(NamedTuple):
    """What is known of one frame."""

    clip: Clip
    burning: bool
    flame: Picture  # 1 on flame, at the working size

    def label(self, box: Box, mask: Picture | None = None) -> bool | None:
        """Beside a fire, what is not plainly flame may be its glow or a missed tongue, and gets no label."""
        inside = self.flame[window_of(box, self.flame.shape)]
        if inside.mean() >= BOX_SHARE if mask is None else inside[mask > 0].mean() >= BLOB_SHARE:
            return True
        apart = self.clip.fire_box is not None and not box.shared_area(self.clip.fire_box)
        return False if apart or not self.burning else None


def clip_examples(labeller: FlameLabeller, job: Job) -> Arrays:
    """Columns named by role and kind, as in "alone_flow_features" and "alone_flow_flame"."""
    clip, (density, thresholds), models = job
    flows, flickers, shapes = flow.Scene(), dynamics.Scene(density), words.Scene(thresholds)
    forest = Detector(Method.FOREST, models=models, loose=True)
    random = np.random.default_rng(0)
    recent: deque[Frame] = deque(maxlen=dynamics.HISTORY)
    columns: defaultdict[str, list[Any]] = defaultdict(list)

    def add(role: str, flame: bool | None, **kinds: object) -> None:
        if flame is not None:
            for kind, features in kinds.items():
                columns[f"{role}_{kind}_features"].append(features)
                columns[f"{role}_{kind}_flame"].append(flame)

    for count, frame in enumerate(analysed_frames(clip), 1):
        recent.append(frame)
        picture, regions = working_picture(frame), forest.observe(frame)
        masks = [scene.see(frame, picture) for scene in (flows, flickers, shapes)]
        if count % HALF_SECOND or clip.unsure(frame.t):
            continue
        past, look = list(recent), _Look(clip, clip.burning(frame.t), np.zeros_like(masks[0]))
        if look.burning:
            flame = labeller.mask(past[-HALF_SECOND:], clip.fire_box).view(np.uint8)
            look.flame[:] = resize(flame, (picture.shape[1], picture.shape[0]))

        moving, coloured, bright = map(find_blobs, masks)
        for blob in moving:
            add("alone", look.label(blob.box, blob.mask), flow=flows.features(blob))
        for blob in coloured:
            add("alone", look.label(blob.box, blob.mask), dynamics=flickers.features(blob))
        for blob in bright:
            crop, shape = words.appearance(frame, blob.box), shapes.instability(blob)
            add("alone", look.label(blob.box, blob.mask), words=crop, shape=shape)
        labelled = [
            (region.box, label) for region in regions if (label := look.label(region.box)) is not None
        ]
        for index in random.permutation(len(labelled))[:REGIONS_A_LOOK]:
            box, label = labelled[index]
            add(
                "verifier",
                label,
                flow=flow.region_features(past, box),
                dynamics=dynamics.region_features(past, box, density),
                words=words.appearance(frame, box),
                shape=words.region_instability(past, box, thresholds),
            )
    return {name: np.array(values) for name, values in columns.items()}
