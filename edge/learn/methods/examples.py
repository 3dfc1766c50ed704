"""Labelled features of a clip: of each method's own candidates, and of the forest's tracked regions."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from edge.detect.methods import dynamics, flow, words
from edge.detect.methods.pictures import Blob, find_blobs, working_picture
from edge.frame import Frame, Picture
from edge.learn.corpus import Clip
from edge.learn.footage import analysed_frames
from edge.learn.labels import HALF_SECOND, FlameLabeller
from edge.learn.methods.colours import FlameColours
from edge.learn.regions import Proposal
from edge.learn.work import Arrays

FLAME_SHARE = 0.25  # of a blob's pixels
REGIONS_A_CLIP = 60


class _Table:
    """Columns named by method, as in "flow_features". Each method's rows are its own."""

    def __init__(self) -> None:
        self._columns: defaultdict[str, list[Any]] = defaultdict(list)

    def add(self, method: str, **row: object) -> None:
        for name, value in row.items():
            self._columns[f"{method}_{name}"].append(value)

    def arrays(self) -> Arrays:
        return {name: np.array(values) for name, values in self._columns.items()}


def own_examples(clip: Clip, colours: FlameColours, labeller: FlameLabeller) -> Arrays:
    flows, flickers, shapes = flow.Scene(), dynamics.Scene(colours.density), words.Scene(colours.thresholds)
    recent: deque[Frame] = deque(maxlen=HALF_SECOND)
    table = _Table()
    for count, frame in enumerate(analysed_frames(clip), 1):
        recent.append(frame)
        picture = working_picture(frame)
        masks = [scene.see(frame, picture) for scene in (flows, flickers, shapes)]
        if count % HALF_SECOND or clip.unsure(frame.t):
            continue
        flame = None
        if clip.burning(frame.t):
            full_size = labeller.mask(list(recent), clip.fire_box).view(np.uint8)
            flame = np.asarray(cv2.resize(full_size, (picture.shape[1], picture.shape[0])), np.uint8)
        moving, coloured, bright = (_labelled(mask, flame, clip) for mask in masks)
        for blob, label in moving:
            table.add("flow", flame=label, features=flows.features(blob))
        for blob, label in coloured:
            table.add("dynamics", flame=label, features=flickers.features(blob))
        for blob, label in bright:
            table.add("words", flame=label, features=words.appearance(frame, blob.box))
            table.add("shape", flame=label, features=shapes.instability(blob))
    return table.arrays()


def _labelled(mask: Picture, flame: Picture | None, clip: Clip) -> list[tuple[Blob, bool]]:
    """Beside a fire, a blob that is not plainly flame may be its glow or a missed tongue, and is left out."""
    labelled = []
    for blob in find_blobs(mask):
        if flame is not None and flame[blob.window][blob.mask > 0].mean() >= FLAME_SHARE:
            labelled.append((blob, True))
        elif flame is None or (clip.fire_box and not blob.box.shared_area(clip.fire_box)):
            labelled.append((blob, False))
    return labelled


def region_examples(clip: Clip, colours: FlameColours, proposals: Sequence[Proposal]) -> Arrays:
    chosen = np.random.default_rng(0).permutation(len(proposals))[:REGIONS_A_CLIP]
    waiting = deque(sorted((proposals[index] for index in chosen), key=lambda proposal: proposal.t))
    recent: deque[Frame] = deque(maxlen=dynamics.HISTORY)
    table = _Table()
    for frame in analysed_frames(clip):
        if not waiting:
            break
        recent.append(frame)
        while waiting and waiting[0].t <= frame.t + 1e-3:
            proposal, past = waiting.popleft(), list(recent)
            box, flame = proposal.box, proposal.flame
            table.add("flow", flame=flame, features=flow.region_features(past, box))
            table.add("dynamics", flame=flame, features=dynamics.region_features(past, box, colours.density))
            table.add("words", flame=flame, features=words.appearance(frame, box))
            table.add("shape", flame=flame, features=words.region_instability(past, box, colours.thresholds))
    return table.arrays()
