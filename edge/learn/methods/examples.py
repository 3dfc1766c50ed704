"""Labelled features of each method's candidates in a clip."""

from collections import defaultdict, deque
from typing import Any, NamedTuple

import numpy as np

from edge.detect.methods import dynamics, flow, words
from edge.detect.methods.pictures import Blob, find_blobs, working_picture
from edge.frame import Frame, Picture, resize
from edge.learn.corpus import Clip
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, FlameLabeller
from edge.learn.methods.colours import FlameColours
from edge.learn.work import Arrays

BLOB_SHARE = 0.25  # the least part of a blob that must be flame


class _Labels(NamedTuple):
    """What is known of one frame."""

    clip: Clip
    burning: bool
    flame: Picture  # 1 on flame, at the working size

    def of(self, blob: Blob) -> bool | None:
        """Beside a fire, what is not plainly flame may be its glow or a missed tongue, and gets no label."""
        if self.flame[blob.window][blob.mask > 0].mean() >= BLOB_SHARE:
            return True
        apart = self.clip.fire_box is not None and not blob.box.shared_area(self.clip.fire_box)
        return False if apart or not self.burning else None


def clip_examples(labeller: FlameLabeller, colours: FlameColours, clip: Clip) -> Arrays:
    """Columns named by kind, as in "flow_features" and "flow_flame"."""
    density, thresholds = colours
    flows, flickers, shapes = flow.FlowScene(), dynamics.DynamicsScene(density), words.WordsScene(thresholds)
    recent: deque[Frame] = deque(maxlen=HALF_SECOND)
    columns: defaultdict[str, list[Any]] = defaultdict(list)

    def add(flame: bool | None, **kinds: object) -> None:
        if flame is not None:
            for kind, features in kinds.items():
                columns[f"{kind}_features"].append(features)
                columns[f"{kind}_flame"].append(flame)

    for count, frame in enumerate(analysed_frames(clip), 1):
        recent.append(frame)
        picture = working_picture(frame)
        masks = [scene.see(frame, picture) for scene in (flows, flickers, shapes)]
        if count % HALF_SECOND or clip.unsure(frame.t):
            continue
        labels = _Labels(clip, clip.burning(frame.t), np.zeros_like(masks[0]))
        if labels.burning:
            flame = labeller.mask(recent, clip.fire_box).view(np.uint8)
            labels.flame[:] = resize(flame, (picture.shape[1], picture.shape[0]))

        moving, coloured, bright = map(find_blobs, masks)
        for blob in moving:
            add(labels.of(blob), flow=flows.features(blob))
        for blob in coloured:
            add(labels.of(blob), dynamics=flickers.features(blob))
        for blob in bright:
            crop, shape = words.appearance(frame, blob.box), shapes.instability(blob)
            add(labels.of(blob), words=crop, shape=shape)
    return {name: np.array(values) for name, values in columns.items()}
