"""Zoom verification: the detector judges a suspect in the zoom picture, and must be able to see to say no."""

from typing import NamedTuple, Protocol

import cv2
import numpy as np

from edge.frame import Frame, resize
from edge.ptz.aiming import AimedFrame, Aimer
from edge.ptz.clock import Clock
from edge.ptz.targets import ZoomOutcome
from edge.region import Box, Region

_QUIET_FOR = 5.0  # seconds without a sign of flame that dismiss a suspect
_LONGEST_LOOK = 10.0
_LEAST_RATE = 4.0  # different frames a second
_LEAST_GAIN = 2.5  # times larger than in the wide picture, or the look adds nothing to what is known
_LEAST_SHARPNESS = 1.8


class RegionFinder(Protocol):
    """What is needed of edge.Detector."""

    def observe(self, frame: Frame) -> list[Region]: ...

    def reset(self) -> None: ...


class Judgement(NamedTuple):
    outcome: ZoomOutcome
    note: str
    frame: Frame | None = None
    confidence: float = 0.0


def verify_by_zoom(box: Box, aimer: Aimer, detector: RegionFinder, clock: Clock) -> Judgement:
    want = aimer.framing(box)
    *_, shot = aimer.shots(want)
    if aimer.zoom is None or shot.frame is None:
        return Judgement(ZoomOutcome.UNRESOLVED, "the zoom camera gives no picture")
    # A flame elsewhere in the zoom picture is another target, or lies under a mask.
    around = box.padded(max(box.width / 2, 0.004), max(box.height / 2, 0.004))
    detector.reset()
    began = last_sign = clock.now()
    frame, arrived, changes = shot.frame, began, 0
    while arrived < min(last_sign + _QUIET_FOR, began + _LONGEST_LOOK):
        arrival = aimer.zoom.after(arrived)
        if arrival is None:
            return Judgement(ZoomOutcome.UNRESOLVED, "the zoom picture was lost")
        changes += not np.array_equal(arrival.frame.luma, frame.luma)
        frame, arrived = arrival
        for region in detector.observe(frame):
            corners = aimer.mapping.footprint(region.box, shot.seen or want, *aimer.aspects)
            if Box(*corners.min(axis=0), *corners.max(axis=0)).shared_area(around):
                if region.fire:
                    return Judgement(
                        ZoomOutcome.PROMOTED, "flame in the zoom picture", frame, region.confidence
                    )
                last_sign = arrived
    if arrived < last_sign + _QUIET_FOR:
        doubt: str | None = "it is doubtful in the zoom picture too"
    elif changes < _LEAST_RATE * (arrived - began):
        doubt = "the zoom picture is frozen or too slow"
    else:
        doubt = _doubt_about_view(aimer, shot, frame)
    return Judgement(
        ZoomOutcome.UNRESOLVED if doubt else ZoomOutcome.DISMISSED,
        doubt or "no flame in the zoom picture",
        frame,
    )


def _doubt_about_view(aimer: Aimer, first: AimedFrame, last: Frame) -> str | None:
    if first.seen is None:
        return "the zoom picture could not be matched to the wide one"
    field = aimer.mapping.zoom_lens.field(first.seen.zoom)
    seen = aimer.confirm(last, first.seen)
    if seen is None or seen.angle_to(first.seen) > 0.1 * field:
        return "the zoom picture did not stay on the suspect"
    if aimer.mapping.lens.field / field < _LEAST_GAIN:
        return "the zoom picture shows it no larger"
    if sharpness(last) < _LEAST_SHARPNESS:
        return "the zoom picture is out of focus"
    return None


def sharpness(frame: Frame) -> float:
    """How much steeper the crisper edges are than after a blur: about 3 in focus, and 1 far out of it.

    Edges are judged tile by tile, since a lamp's soft glow may be the steepest thing in a sharp picture. The
    top and bottom are left out, since a caption is sharp in any picture.
    """
    levels = resize(frame.luma, (640, 360))[60:300].astype(np.float32)
    fine, coarse = (np.hypot(*np.gradient(cv2.GaussianBlur(levels, (0, 0), sigma))) for sigma in (1, 4))
    noise = 2 * np.median(fine)
    fine, coarse = (slopes.reshape(6, 40, 16, 40).max(axis=(1, 3)) for slopes in (fine, coarse))
    edges = coarse > max(0.6, noise / 4)
    return float(np.quantile((fine[edges] - noise) / coarse[edges], 0.75)) if edges.any() else 0.0
