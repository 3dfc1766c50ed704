"""Calibrating by moving the head over the wide picture and matching what the two cameras see."""

import itertools
import math
import statistics
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.ptz.calibration.fit import Overlap, ZoomStep, first_fit, refine
from edge.ptz.calibration.store import Calibration
from edge.ptz.errors import StoppedShort
from edge.ptz.geometry import Array, Mapping, Pose, to_points, wrap
from edge.ptz.matching import Keypoints, pair_up
from edge.ptz.rig import PtzRig

# Fractions of the wide picture, in an order that has each axis turn both ways, to show its backlash.
PLACES = (
    (0.35, 0.25), (0.14, 0.8), (0.3, 0.5), (0.12, 0.3), (0.4, 0.82), (0.65, 0.25),
    (0.87, 0.8), (0.7, 0.52), (0.88, 0.3), (0.6, 0.8),
)  # fmt: skip
WORST_ERROR = 0.5  # degrees
_TRIAL_PLACES = ((0.75, 0.7), (0.9, 0.45), (0.55, 0.35), (0.3, 0.85), (0.1, 0.55))
_PROBE = 12.0  # degrees
_ZOOM_RATIO = 1.4
_LEAST_FEATURES = 80
_BY_HAND = "use `flamewatch calibrate --by-hand`"


class Survey:
    def __init__(self, rig: PtzRig, say: Callable[[str], None]) -> None:
        self._rig, self._aimer, self._say = rig, rig.aimer, say

    def run(self) -> Calibration:
        """Raises FlamewatchError rather than return a calibration that did not prove itself."""
        wide = Keypoints.of(wide_picture(self._rig), 960)
        if len(wide.points) < _LEAST_FEATURES:
            raise FlamewatchError(
                f"the wide picture has too little detail to match: light the scene, or {_BY_HAND}"
            )
        before, self._aimer.mapping = self._aimer.mapping, self._rig.nominal
        try:
            self._aimer.mapping = self._learn(wide)
            misses = self._trial(wide.points)
        finally:
            mapping, self._aimer.mapping = self._aimer.mapping, before
        error = statistics.median(misses)
        if error > WORST_ERROR:
            raise FlamewatchError(
                f"refused: trial aims were {error:.2f}° off. Is the head loose, or the scene very near?"
            )
        self._say(f"Trial aims were {error:.2f}° off, and {max(misses):.2f}° at worst.")
        return Calibration(made=datetime.now(UTC), error=error, mapping=mapping)

    def _learn(self, wide: Keypoints) -> Mapping:
        self._say("Looking for the wide camera's view.")
        base = self._search(wide)
        self._say("Learning which way the head turns.")
        overlaps = [base, self._probe(wide, base.pose, _PROBE, 0), self._probe(wide, base.pose, 0, _PROBE)]
        mapping = first_fit(self._rig.nominal, overlaps).mapping
        for number, place in enumerate(PLACES, 1):
            self._say(f"Matching view {number} of {len(PLACES)}.")
            ray = mapping.wide_rays(to_points(place, self._aimer.wide.aspect))
            if overlap := self._overlap(wide, mapping.towards(ray, 1.0)):
                overlaps.append(overlap)
            if number in (3, 6):
                mapping = refine(mapping, overlaps).mapping
        if len(overlaps) < 3 + len(PLACES) / 2:
            raise FlamewatchError(
                f"refused: only {len(overlaps) - 3} of {len(PLACES)} views matched: {_BY_HAND}"
            )
        self._say("Measuring the zoom.")
        steps = self._zoom_in(
            mapping.towards(mapping.wide_rays(_busiest(wide.points, np.zeros(2), 0.5)), 1.0)
        )
        fit = refine(mapping, overlaps, steps)
        if fit.error > WORST_ERROR or any(np.diff(fit.mapping.zoom_lens.half_widths) >= 0):
            raise FlamewatchError(
                f"refused: no geometry fits the pictures (error {fit.error:.2f}°). Is the head loose?"
            )
        return fit.mapping

    def _search(self, wide: Keypoints) -> Overlap:
        home, step = self._rig.nominal.home, 0.85 * self._rig.profile.field_of_view
        turns = [sense * n * step for n in range(math.ceil(180 / step) + 1) for sense in (1, -1)][1:-1]
        tilts = (home.tilt, home.tilt + 35, home.tilt - 35)
        poses = (Pose(wrap(home.pan + turn), tilt, 1.0) for tilt, turn in itertools.product(tilts, turns))
        for pose in dict.fromkeys(map(self._rig.mover.reachable, poses)):
            if overlap := self._overlap(wide, pose):
                return overlap
        raise FlamewatchError(
            f"the zoom picture matches the wide one in no direction: check both pictures, or {_BY_HAND}"
        )

    def _probe(self, wide: Keypoints, base: Pose, pan: float, tilt: float) -> Overlap:
        for sense in (1, -1):
            overlap = self._overlap(wide, Pose(wrap(base.pan + sense * pan), base.tilt + sense * tilt, 1.0))
            if overlap and math.hypot(*overlap.pose.minus(base)[:2]) > _PROBE / 2:
                return overlap
        raise FlamewatchError(f"the pictures match in one direction only: {_BY_HAND}")

    def _overlap(self, wide: Keypoints, pose: Pose) -> Overlap | None:
        frame, pose = zoom_picture(self._rig, pose)
        pairs = pair_up(wide, Keypoints.of(frame))
        return pairs and Overlap(pairs, pose, self._rig.mover.approach)

    def _zoom_in(self, pose: Pose) -> list[ZoomStep]:
        longest = self._rig.profile.longest_zoom
        count = min(math.ceil(math.log(longest, _ZOOM_RATIO)), 9)
        steps: list[ZoomStep] = []
        last: tuple[Keypoints, float] | None = None
        for zoom in np.geomspace(1, longest, count + 1).tolist():
            frame, reached = zoom_picture(self._rig, pose._replace(zoom=zoom))
            features = Keypoints.of(frame)
            if last:
                pairs = pair_up(last[0], features)
                if pairs is None:
                    self._say(f"Too little detail at {zoom:.1f}×: the profile's zoom curve fills the gap.")
                    continue
                if pairs.second.std(axis=0).sum() < 1.01 * pairs.first.std(axis=0).sum():
                    raise FlamewatchError(
                        f"the picture does not grow at {zoom:.1f}×: check the profile's zoom_table"
                    )
                steps.append(ZoomStep(pairs, (last[1], reached.zoom)))
            last = features, reached.zoom
        return steps

    def _trial(self, detail: Array) -> list[float]:
        """Aim at places that were not used to learn, and measure each miss in the pictures."""
        self._say("Trying it out.")
        mapping, misses = self._aimer.mapping, []
        for place in _TRIAL_PLACES:
            point = _busiest(detail, to_points(place, self._aimer.wide.aspect), 0.12)
            want = mapping.towards(mapping.wide_rays(point), mapping.zoom_lens.zoom_for(0.1))
            frame, reached = zoom_picture(self._rig, want)
            if reached.angle_to(want) < 1 and (seen := self._aimer.confirm(frame, want)):
                misses.append(seen.angle_to(want))
        if len(misses) < 3:
            raise FlamewatchError(f"refused: only {len(misses)} trial aims found their place: {_BY_HAND}")
        return misses


def wide_picture(rig: PtzRig) -> Frame:
    if not rig.profile.absolute_moves:
        raise FlamewatchError("this head is steered by pictures, and needs no calibration")
    if rig.aimer.zoom is None:
        raise FlamewatchError("calibration needs the zoom camera: add a [zoom] table")
    arrival = rig.aimer.wide.after(rig.clock.now())
    if arrival is None:
        raise FlamewatchError("the wide camera gives no picture")
    return arrival.frame


def zoom_picture(rig: PtzRig, pose: Pose) -> tuple[Frame, Pose]:
    """The picture from as near a pose as the head's limits let it get, and where that is."""
    try:
        frame = rig.aimer.go(pose)
    except StoppedShort:
        frame = rig.aimer.go(rig.mover.pose or pose)
    if frame is None:
        raise FlamewatchError("the zoom camera gives no picture")
    return frame, rig.mover.pose or pose


def _busiest(points: Array, around: Array, radius: float) -> Array:
    """The point near `around` with the most others close by."""
    near = points[np.linalg.norm(points - around, axis=1) < radius]
    if not len(near):
        return around
    return np.asarray(near[(np.linalg.norm(near[:, None] - near, axis=2) < 0.06).sum(axis=1).argmax()])
