"""Finding the zoom picture in the wide one."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from edge.frame import Floats, Frame, Picture, resize
from edge.ptz.geometry import (
    USUAL_ASPECT,
    Array,
    Mapping,
    Pose,
    angles,
    half_width,
    to_fractions,
    to_points,
    turn,
    unit,
)

LEAST_PAIRS = 12
_LEAST_LIKENESS = 0.55
_CLEAR_LEAD = 1.25  # times the likeness of the next best place
_CLEARLY_BETTER = 2.0  # times closer, before a stream is disbelieved about its shape
_STRIP, _OVERLAP = 320, 48  # pixels
_WIDEST_SEARCH = 768  # pixels: enough for a 100x lens, and a bound on memory with any other


@dataclass(frozen=True, slots=True)
class Keypoints:
    places: Array  # fractions of the picture
    descriptors: Floats
    aspect: float

    @classmethod
    def of(cls, frame: Frame, aspect: float, widest: int = 640) -> "Keypoints":
        """The picture is drawn to its true shape first, since SIFT knows a thing turned but not stretched."""
        width = min(frame.width, widest)
        size = (width, round(width / aspect))
        found = sorted(_sift(resize(frame.luma, size)), key=lambda spot: -spot.strength)[: 3 * width]
        pixels = np.array([spot.pixel for spot in found]).reshape(-1, 2)
        return cls((pixels + 0.5) / size, np.array([spot.descriptor for spot in found], np.float32), aspect)


class _Spot(NamedTuple):
    strength: float
    pixel: tuple[float, float]
    descriptor: Floats


def _sift(picture: Picture) -> Iterator[_Spot]:
    """In overlapping strips, because SIFT takes over 200 bytes for each pixel that it is given."""
    sift = cv2.SIFT.create(contrastThreshold=0.015, enable_precise_upscale=True)
    for left in range(0, picture.shape[1], _STRIP):
        start = max(left - _OVERLAP, 0)
        keypoints, descriptors = sift.detectAndCompute(picture[:, start : left + _STRIP + _OVERLAP], None)
        for index, keypoint in enumerate(keypoints):
            x, y = keypoint.pt
            if left <= start + x < left + _STRIP:
                yield _Spot(keypoint.response, (start + x, y), descriptors[index])


class Pairs(NamedTuple):
    """The same things in two pictures, in fractions of each."""

    first: Array
    second: Array


def pair_up(first: Keypoints, second: Keypoints) -> Pairs | None:
    """Works at any roll and over a wide range of scale, but needs a scene with some detail."""
    if min(len(first.places), len(second.places)) < LEAST_PAIRS:
        return None
    nearest = cv2.BFMatcher().knnMatch(second.descriptors, first.descriptors, k=2)
    found = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < 0.75 * b.distance}
    # A spot has one feature for each of its directions, and should count once.
    both = np.unique(np.hstack([first.places[list(found)], second.places[list(found.values())]]), axis=0)
    if len(both) < LEAST_PAIRS:
        return None
    # The tolerance is loose because lenses bend the pictures. A caption burnt into both is outvoted.
    warp, agree = cv2.findHomography(both[:, 2:], to_points(both[:, :2], first.aspect), cv2.RANSAC, 0.012)
    if warp is None or agree.sum() < max(LEAST_PAIRS, len(both) / 4):
        return None
    both = both[agree.ravel() > 0]
    return Pairs(both[:, :2], both[:, 2:])


def likely_aspects(wide: float, zoom: float) -> list[tuple[float, float]]:
    """The given ones first. A stream may squeeze a 16:9 view into other pixels without saying so."""
    return list(dict.fromkeys(itertools.product((wide, USUAL_ASPECT), (zoom, USUAL_ASPECT))))


def recognise(wide: Frame, zoom: Frame, mapping: Mapping) -> tuple[Pose, Mapping] | None:
    """The pose that the zoom picture shows, found without a guess, and the mapping with its true roll.

    If the pictures fit together far better in other likely shapes, the mapping takes those too.
    """
    guesses = likely_aspects(*mapping.aspects(wide.aspect, zoom.aspect))
    tries = (pair_up(Keypoints.of(wide, a, 960), Keypoints.of(zoom, b, 480)) for a, b in guesses)
    if (pairs := next(filter(None, tries), None)) is None:
        return None
    misfits = [_misfit(*_flattened(pairs, mapping, aspects)[:2]) for aspects in guesses]
    aspects = guesses[int(np.argmin([misfits[0] / _CLEARLY_BETTER, *misfits[1:]]))]
    if aspects != guesses[0]:
        mapping = mapping.with_aspects(*aspects)
    in_zoom, in_wide, axes = _flattened(pairs, mapping, aspects)
    warp, _ = cv2.findHomography(in_zoom, in_wide)
    if warp is None:
        return None
    x, y = mapping.zoom_lens.centre
    centre, beside = unit(np.array([[x, y, 1], [x + 0.1, y, 1]]) @ warp.T @ axes)
    right, down, ahead = turn(np.eye(3), *angles(centre)) @ beside
    pose = mapping.towards(centre, mapping.zoom_lens.zoom_for(10 * math.hypot(right, down) / ahead))
    rolled = replace(mapping.zoom_lens, roll=math.degrees(math.atan2(down, right)))
    return pose, replace(mapping, zoom_lens=rolled)


def _flattened(pairs: Pairs, mapping: Mapping, aspects: tuple[float, float]) -> tuple[Array, Array, Array]:
    """The zoom points, the wide ones as a camera that faces them would see them, and that camera's axes."""
    rays = mapping.wide_rays(to_points(pairs.first, aspects[0]))
    axes = turn(np.eye(3), *angles(rays.mean(axis=0)))
    local = rays @ axes.T
    return to_points(pairs.second, aspects[1]), local[:, :2] / local[:, 2:], axes


def _misfit(first: Array, second: Array) -> float:
    """How far two sets of points are from being the same but for place, size and roll: 0 to 1."""
    a, b = ((points - points.mean(axis=0)) @ (1, 1j) for points in (first, second))
    return math.sqrt(max(1 - abs(np.vdot(a, b)) ** 2 / (np.vdot(a, a) * np.vdot(b, b)).real, 0))


def align(
    wide: Frame, zoom: Frame, mapping: Mapping, guess: Pose, reach: float, scales: tuple[float, ...] = (1.0,)
) -> Pose | None:
    """The pose that the zoom picture shows, within `reach` degrees of a guess, at one of `scales` of it.

    It slides the picture over the wide one, so it works where a few dozen wide pixels are all there is.
    """
    half = float(mapping.zoom_lens.half_width(guess.zoom))
    native = half * mapping.lens.focal * wide.width  # the zoom picture's width in wide pixels
    width = int(np.clip(native, 48, 128))
    margin = min(half_width(2 * reach) / half + max(scales), _WIDEST_SEARCH / width) - 1
    wide_aspect, aspect = mapping.aspects(wide.aspect, zoom.aspect)
    columns, rows = (round(width * (side + margin)) for side in (1, 1 / aspect))
    grid = np.stack(
        np.meshgrid(*((np.arange(n) + 0.5 - n / 2) * 2 / width for n in (columns, rows))), axis=-1
    )
    fractions = to_fractions(mapping.wide_points(mapping.zoom_rays(grid, guess)), wide_aspect)
    across = wide.width * min(width / native, 1)
    scene = _redraw(resize(wide.luma, (math.ceil(across), math.ceil(across / wide_aspect))), fractions)

    def place(scale: float) -> tuple[float, float, Array]:
        size = (round(width * scale), round(width * scale / aspect))
        likeness, corner = _best_place(
            cv2.matchTemplate(scene, _detail(resize(zoom.luma, size)), cv2.TM_CCORR_NORMED)
        )
        return likeness, size[0] / width, (corner + np.subtract(size, (columns, rows)) / 2) * 2 / width

    likeness, scale, offset = max(map(place, scales), key=lambda found: found[0])
    if likeness < _LEAST_LIKENESS:
        return None
    centre = mapping.zoom_rays(offset + np.multiply(mapping.zoom_lens.centre, scale), guess)
    return mapping.towards(centre, mapping.zoom_lens.zoom_for(half * scale))


def _redraw(wide: Picture, fractions: Array) -> Floats:
    """The wide picture's detail at the given places, and 0 beyond its edges."""
    x, y = np.moveaxis((fractions * wide.shape[::-1] - 0.5).astype(np.float32), -1, 0)
    redrawn = cv2.remap(wide, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    inside = ((fractions > 0) & (fractions < 1)).all(axis=-1)
    return np.asarray(_detail(np.asarray(redrawn, np.uint8)) * inside + 1e-3, np.float32)


def _detail(picture: Picture) -> Floats:
    """Edges with their contrast evened out, so that neither exposure nor a bright flame decides a match."""
    levels = picture.astype(np.float32)
    edges = cv2.GaussianBlur(levels, (0, 0), 0.7) - cv2.GaussianBlur(levels, (0, 0), 2.5)
    return np.asarray(edges / np.sqrt(cv2.GaussianBlur(edges * edges, (0, 0), 3) + 9), np.float32)


def _best_place(likeness: cv2.typing.MatLike) -> tuple[float, Array]:
    """The peak's height, or 0 if another place is nearly as good, and its position to a part of a pixel."""
    _, best, _, (x, y) = cv2.minMaxLoc(likeness)
    if not (0 < x < likeness.shape[1] - 1 and 0 < y < likeness.shape[0] - 1):
        return 0.0, np.zeros(2)
    before = np.array([likeness[y, x - 1], likeness[y - 1, x]])
    after = np.array([likeness[y, x + 1], likeness[y + 1, x]])
    position = (x, y) + (after - before) / np.maximum(2 * (2 * best - before - after), 1e-6)
    likeness[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5] = 0
    return (best if best > _CLEAR_LEAD * likeness.max() else 0.0), position
