"""Calibrating by moving the head over the wide picture and matching what the two cameras see."""

import functools
import itertools
import math
import statistics
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.ptz.calibration.fit import Overlap, ZoomStep, first_fit, refine
from edge.ptz.calibration_file import Calibration
from edge.ptz.errors import StoppedShort
from edge.ptz.geometry import USUAL_ASPECT, Array, Mapping, Pose, to_points, wrap
from edge.ptz.matching import Keypoints, Pairs, likely_aspects, pair_up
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
        self._aspects = USUAL_ASPECT, USUAL_ASPECT
        wide = wide_picture(rig)
        self._wide_keypoints = functools.cache(lambda aspect: Keypoints.of(wide, aspect, 960))

    def run(self) -> Calibration:
        """Raises FlamewatchError rather than return a calibration that did not prove itself."""
        before, self._aimer.mapping = self._aimer.mapping, self._rig.nominal
        try:
            if len(self._wide_keypoints(self._aimer.aspects[0]).places) < _LEAST_FEATURES:
                raise FlamewatchError(
                    f"the wide picture has too little detail to match: light the scene, or {_BY_HAND}"
                )
            self._aimer.mapping = self._learn()
            misses = self._trial()
        finally:
            mapping, self._aimer.mapping = self._aimer.mapping, before
        error = statistics.median(misses)
        if error > WORST_ERROR:
            raise FlamewatchError(
                f"refused: trial aims were {error:.2f}° off. Is the head loose, or the scene very near?"
            )
        self._say(f"Trial aims were {error:.2f}° off, and {max(misses):.2f}° at worst.")
        return Calibration(made=datetime.now(UTC), error=error, mapping=mapping)

    def _learn(self) -> Mapping:
        self._say("Looking for the wide camera's view.")
        base = self._search()
        self._say("Learning which way the head turns.")
        overlaps = [base]
        for pan, tilt in ((_PROBE, 0), (0, _PROBE)):
            overlaps += self._probe(
                max(overlaps, key=lambda overlap: len(overlap.pairs.first)).pose, pan, tilt
            )
        nominal, probes = self._rig.nominal.with_aspects(*self._aspects), len(overlaps)
        mapping = _plausible(first_fit(nominal, overlaps).mapping)
        for number, place in enumerate(PLACES, 1):
            self._say(f"Matching view {number} of {len(PLACES)}.")
            if overlap := self._overlap(_towards(mapping, place, 1.0)):
                overlaps.append(overlap)
            if number in (3, 6):  # first afresh, since a few views close together fit many geometries
                fit = first_fit(nominal, overlaps) if number == 3 else refine(mapping, overlaps)
                mapping = _plausible(fit.mapping)
        if (matched := len(overlaps) - probes) < len(PLACES) / 2:
            raise FlamewatchError(f"refused: only {matched} of {len(PLACES)} views matched: {_BY_HAND}")
        self._say("Measuring the zoom.")
        steps = self._zoom_in(_towards(mapping, self._busiest((0.5, 0.5), 0.5), 1.0))
        fit = refine(mapping, overlaps, steps)
        if any(np.diff(_plausible(fit.mapping).zoom_lens.half_widths) >= 0) or fit.error > WORST_ERROR:
            raise FlamewatchError(
                f"refused: no geometry fits the pictures (error {fit.error:.2f}°). Is the head loose?"
            )
        return fit.mapping

    def _search(self) -> Overlap:
        """Also chooses the aspects to match by."""
        guesses = likely_aspects(*self._aimer.aspects)
        home, step = self._rig.nominal.home, 0.85 * self._rig.profile.field_of_view
        turns = [sense * n * step for n in range(math.ceil(180 / step) + 1) for sense in (1, -1)][1:-1]
        tilts = (home.tilt, home.tilt + 35, home.tilt - 35)
        poses = (Pose(wrap(home.pan + turn), tilt, 1.0) for tilt, turn in itertools.product(tilts, turns))
        for pose in dict.fromkeys(map(self._rig.mover.reachable, poses)):
            frame, reached = zoom_picture(self._rig, pose)
            found = {guess: pairs for guess in guesses if (pairs := self._pair(frame, guess))}
            if found:
                self._aspects = max(found, key=lambda guess: len(found[guess].first))
                return Overlap(found[self._aspects], reached, self._rig.mover.approach)
        raise FlamewatchError(
            f"the zoom picture matches the wide one in no direction: check both pictures, or {_BY_HAND}"
        )

    def _probe(self, start: Pose, pan: float, tilt: float) -> list[Overlap]:
        """A step each way, since the first overlap may be a mere corner of the wide picture."""
        steps = (Pose(wrap(start.pan + sense * pan), start.tilt + sense * tilt, 1.0) for sense in (1, -1))
        found = [
            overlap
            for overlap in map(self._overlap, steps)
            if overlap and math.hypot(*overlap.pose.minus(start)[:2]) > _PROBE / 2
        ]
        if not found:
            raise FlamewatchError(f"the pictures match in one direction only: {_BY_HAND}")
        return found

    def _overlap(self, pose: Pose) -> Overlap | None:
        frame, pose = zoom_picture(self._rig, pose)
        pairs = self._pair(frame, self._aspects)
        return pairs and Overlap(pairs, pose, self._rig.mover.approach)

    def _pair(self, zoom: Frame, aspects: tuple[float, float]) -> Pairs | None:
        return pair_up(self._wide_keypoints(aspects[0]), Keypoints.of(zoom, aspects[1]))

    def _busiest(self, around: ArrayLike, radius: float) -> Array:
        """The place within `radius` half widths of another that has the most detail close by."""
        wide = self._wide_keypoints(self._aspects[0])
        points = to_points(wide.places, wide.aspect)
        near = np.linalg.norm(points - to_points(around, wide.aspect), axis=1) < radius
        if not near.any():
            return np.asarray(around)
        neighbours = KDTree(points[near]).query_ball_point(points[near], 0.06, return_length=True)
        return np.asarray(wide.places[near][neighbours.argmax()])

    def _zoom_in(self, pose: Pose) -> list[ZoomStep]:
        widest, longest = self._rig.head.reach.zoom
        count = min(math.ceil(math.log(longest / widest, _ZOOM_RATIO)), 9)
        steps: list[ZoomStep] = []
        last: tuple[Keypoints, float] | None = None
        for zoom in np.geomspace(widest, longest, count + 1).tolist():
            frame, reached = zoom_picture(self._rig, pose._replace(zoom=zoom))
            features = Keypoints.of(frame, self._aspects[1])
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

    def _trial(self) -> list[float]:
        """Aim at places that were not used to learn, and measure each miss in the pictures."""
        self._say("Trying it out.")
        mapping, misses = self._aimer.mapping, []
        for place in _TRIAL_PLACES:
            want = _towards(mapping, self._busiest(place, 0.12), mapping.zoom_lens.zoom_for(0.1))
            frame, reached = zoom_picture(self._rig, want)
            if reached.angle_to(want) < 1 and (
                seen := self._aimer.confirm(frame, want._replace(zoom=reached.zoom))
            ):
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


def _towards(mapping: Mapping, place: ArrayLike, zoom: float) -> Pose:
    return mapping.towards(mapping.wide_rays(to_points(place, mapping.aspects()[0])), zoom)


def _plausible(mapping: Mapping) -> Mapping:
    """The head is never sent anywhere by a geometry that no camera has."""
    if not mapping.plausible:
        raise FlamewatchError(
            f"refused: the pictures fit no real camera (a wide lens of {mapping.lens.field:.1f}°). "
            "Check that the zoom stream is this head's, and the profile's angles"
        )
    return mapping
