"""The mapping that best explains points seen in two pictures at once."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from edge.ptz.geometry import Array, Lens, Mapping, Pose, ZoomLens, to_fractions, to_points
from edge.ptz.matching import Pairs

_SENSES = ((1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0))
_GOOD_FIT = 0.1  # degrees
_NOISE, _ZOOM_NOISE = 0.002, 0.003  # half widths: the error of a good pair, in each picture
_MOST_PAIRS = 40  # from one view


@dataclass(frozen=True, slots=True)
class Overlap:
    """Points of the wide picture, and the same in a zoom picture taken at `pose`."""

    pairs: Pairs
    pose: Pose
    approach: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True, slots=True)
class ZoomStep:
    """Points of two zoom pictures taken in one direction."""

    pairs: Pairs
    zooms: tuple[float, float]


class Fit(NamedTuple):
    mapping: Mapping
    errors: Array  # degrees, for each pair of the overlaps

    @property
    def error(self) -> float:
        """What four pairs in five stay under; the rest may be mismatches, or things that moved."""
        return float(np.quantile(self.errors, 0.8))


def first_fit(nominal: Mapping, overlaps: Sequence[Overlap]) -> Fit:
    """Fit with no idea of which way the head faces, is hung or turns, from a guess at both aspects."""
    wide, zoom, poses, _ = _stacked(overlaps)
    wide, zoom = map(to_points, (wide, zoom), nominal.aspects())
    fits = []
    for tilt_origin, gains in itertools.product((0.0, -45.0, 45.0), _SENSES):
        guess = replace(nominal, pan_origin=overlaps[0].pose.pan, tilt_origin=tilt_origin, gains=gains)
        rotation, _ = Rotation.align_vectors(guess.zoom_rays(zoom, poses), guess.lens.rays(wide))
        pan, tilt, roll = rotation.as_euler("YXZ", degrees=True)
        fits.append(refine(replace(guess, attitude=(pan, tilt, roll)), overlaps, (), rounds=8))
        if fits[-1].error < _GOOD_FIT:
            break
    return refine(min(fits, key=lambda fit: fit.error).mapping, overlaps)


def refine(
    start: Mapping, overlaps: Sequence[Overlap], steps: Sequence[ZoomStep] = (), rounds: int = 60
) -> Fit:
    """Whatever the pairs leave open stays near its value in `start`."""
    start = _with_zooms(start, [zoom for step in steps for zoom in step.zooms])
    wide, zoom, poses, approaches = _stacked(overlaps)
    zoomed = [(_thinned(step.pairs), step.zooms) for step in steps]
    initial, leeway = _numbers(start, zoomed=bool(steps))
    wide_shape, zoom_shape = start.aspects()

    def zoom_rays(mapping: Mapping) -> Array:
        behind_slack = poses - np.pad(approaches * mapping.backlash / 2, ((0, 0), (0, 1)))
        return mapping.zoom_rays(to_points(zoom, mapping.aspects()[1]), behind_slack)

    def residuals(changes: Array) -> Array:
        """Measured in the pictures. In degrees, shrinking every lens and gear to nothing would fit best."""
        mapping = _mapping(start, initial + changes * leeway)
        lens, (wide_aspect, zoom_aspect) = mapping.zoom_lens, mapping.aspects()
        miss = to_fractions(mapping.wide_points(zoom_rays(mapping)), wide_aspect) - wide
        parts = [(miss * (2, 2 / wide_shape)).ravel() / _NOISE, changes]
        for pairs, (before, after) in zoomed:
            first, second = (to_points(places, zoom_aspect) for places in pairs)
            gap = (lens.rays(first, before) - lens.rays(second, after))[:, :2] / lens.half_width(after)
            parts.append((gap * (1, zoom_aspect / zoom_shape)).ravel() / _ZOOM_NOISE)
        return np.concatenate(parts)

    # Counted in leeways from the start, so that the first step is of a plausible size too.
    best = least_squares(residuals, np.zeros(len(initial)), loss="soft_l1", ftol=1e-5, max_nfev=rounds)
    mapping = _mapping(start, initial + best.x * leeway)
    gaps = mapping.wide_rays(to_points(wide, mapping.aspects()[0])) - zoom_rays(mapping)
    # A geometry that no camera has explains nothing, however small its angles.
    errors = np.degrees(np.linalg.norm(gaps, axis=1)) if mapping.plausible else np.full(len(gaps), 180.0)
    return Fit(replace(mapping, backlash=(max(mapping.backlash[0], 0), max(mapping.backlash[1], 0))), errors)


def _thinned(pairs: Pairs) -> Pairs:
    every = math.ceil(len(pairs.first) / _MOST_PAIRS)
    return Pairs(pairs.first[::every], pairs.second[::every])


def _stacked(overlaps: Sequence[Overlap]) -> tuple[Array, Array, Array, Array]:
    """For each pair: its place in the wide picture and in the zoom one, the pose and the approach."""
    rows = np.array(
        [
            (*a, *b, *view.pose, *view.approach)
            for view in overlaps
            for a, b in zip(*_thinned(view.pairs), strict=True)
        ]
    )
    return rows[:, 0:2], rows[:, 2:4], rows[:, 4:7], rows[:, 7:9]


def _with_zooms(mapping: Mapping, measured: list[float]) -> Mapping:
    """The same zoom curve, with a knot at each zoom that was measured."""
    lens = mapping.zoom_lens
    ends = lens.zooms[0], lens.zooms[-1]
    zooms = (ends[0], *sorted({z for z in measured if 1.03 * ends[0] < z < ends[1] / 1.03}), ends[1])
    return replace(mapping, zoom_lens=replace(lens, zooms=zooms, half_widths=tuple(lens.half_width(zooms))))


def _numbers(mapping: Mapping, zoomed: bool) -> tuple[Array, Array]:
    """What is fitted, and by how much each number may plausibly differ from its starting value."""
    lens, zoom = mapping.lens, mapping.zoom_lens
    groups = [
        ([math.log(lens.focal)], 0.5),
        (lens.bend, 0.1),
        (lens.centre, 0.02),
        (mapping.attitude, 30.0),
        ([mapping.tilt_origin], 20.0),
        (mapping.gains, 0.2),
        (mapping.backlash, 0.3),
        ([zoom.barrel], 0.1),
        (zoom.centre, 0.02 if zoomed else 1e-4),  # only zooming shows it
        ([zoom.roll], 2.0),
        (np.log(mapping.aspects()), 0.2),
        (np.log(zoom.half_widths[:1]), 0.4),
        (np.diff(np.log(zoom.half_widths)), 0.4 if zoomed else 1e-4),  # or a zoom read as 1.01 decides them
    ]
    pairs = np.array([(value, leeway) for values, leeway in groups for value in values])
    return pairs[:, 0], pairs[:, 1]


def _mapping(start: Mapping, numbers: Array) -> Mapping:
    n: list[float] = numbers.tolist()
    half_widths = tuple(np.exp(np.cumsum(n[19:])).tolist())
    return Mapping(
        Lens(math.exp(n[0]), (n[1], n[2]), (n[3], n[4]), math.exp(n[17])),
        ZoomLens(start.zoom_lens.zooms, half_widths, n[13], (n[14], n[15]), n[16], math.exp(n[18])),
        (n[5], n[6], n[7]),
        start.pan_origin,
        tilt_origin=n[8],
        gains=(n[9], n[10]),
        backlash=(n[11], n[12]),
    )
