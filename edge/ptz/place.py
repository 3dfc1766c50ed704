"""Where a fire is, in terms that a person can walk to."""

import math

from edge.ptz.geometry import Lens, angles, to_points, turn
from edge.ptz.settings import MountSettings
from edge.region import Box

_METRES_A_DEGREE = 111_195.0  # on a sphere of the Earth's mean radius
LEAST_DIP = 1.0  # degrees; nearer the horizon a small error of tilt puts the fire anywhere


def locate(box: Box, aspect: float, mount: MountSettings, lens: Lens | None = None) -> dict[str, float | str]:
    """The direction of the flame's foot and, as far as the mount is known, its place on level ground."""
    lens = lens or Lens.nominal(mount)
    ray = lens.rays(to_points((box.centre[0], box.y1), lens.aspect or aspect))
    bearing, elevation = angles(turn(ray, mount.heading or 0.0, mount.tilt or 0.0, mount.roll))
    place: dict[str, float | str] = {
        "bearing": round(bearing % 360, 1) % 360,
        "bearing_from": "camera" if mount.heading is None else "north",
        "elevation": round(elevation, 1),
    }
    if mount.height is None or elevation > -LEAST_DIP:
        return place
    distance = mount.height / math.tan(math.radians(-elevation))
    place["distance"] = round(distance, 1)
    if mount.latitude is not None and mount.longitude is not None:
        north, east = (
            distance * part(math.radians(bearing)) / _METRES_A_DEGREE for part in (math.cos, math.sin)
        )
        longitude = mount.longitude + east / math.cos(math.radians(mount.latitude))
        place["latitude"] = round(mount.latitude + north, 6)
        place["longitude"] = round((longitude + 180) % 360 - 180, 6)
    return place
