"""What a wide camera leaves unwatched: under its masks, or for want of pixels."""

import math
from dataclasses import replace

from edge.incident.areas import Area, share_covered
from edge.incident.settings import masked_share
from edge.model.advice import advised
from edge.unit.camera_view import CameraView
from edge.unit.checklist.findings import Finding, Grade, failed, named, noted, passed
from edge.unit.coverage import ALONE_SHARE, LEAST_PIXELS, ZOOM_SHARE, Coverage

FAILING_MASKS = 0.5  # of the picture, or of a zone
NOTED_MASKS = 0.2
_NOTICEABLE = 0.05  # of the ground in the picture


def masks(view: CameraView) -> Finding:
    name = named("masks", view.name)
    if view.areas_fault:
        return failed("areas.file", name, view.areas_fault)
    share = masked_share(view.masks)
    text = f"they cover {share:.0%} of the picture" if view.masks else "none"
    if share >= FAILING_MASKS:
        return failed("check.masks", name, text)
    holes = tuple(mask.area() for mask in view.masks)
    if hidden := [repr(zone.name) for zone in view.zones if _mostly_under(holes, zone.area())]:
        return noted("check.masks", name, f"{text}, and most of {', '.join(hidden)}")
    return noted("check.masks", name, text) if share >= NOTED_MASKS else passed(name, text)


def _mostly_under(masks: tuple[Area, ...], zone: Area) -> bool:
    whole, watched = (share_covered(zone.bounds, [each]) for each in (zone, replace(zone, holes=masks)))
    return watched < (1 - FAILING_MASKS) * whole


def coverage(camera: str, found: Coverage) -> Finding:
    name, text = named("coverage", camera), found.summary()
    if unknown := found.covered(False) is None:
        text = advised("check.mount", text)
    for zoom, share, grade in ((False, ALONE_SHARE, failed), (True, ZOOM_SHARE, noted)):
        needed = math.ceil(LEAST_PIXELS / share)
        if found.width >= needed or (zoom and not found.zoom):
            continue
        now, possible = found.covered(zoom), replace(found, width=needed).covered(zoom)
        # A near scene loses nothing by a small stream.
        if not (now and possible) or possible - now >= _NOTICEABLE:
            why = f"The stream is {found.width} pixels wide, and {needed} would reach further"
            return grade("check.size", name, f"{text}. {why}")
    return Finding(name, Grade.NOTE if unknown else Grade.OK, text)
