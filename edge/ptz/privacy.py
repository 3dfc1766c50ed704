"""Which parts of a zoom picture show a privacy area of a wide one."""

from collections.abc import Iterable

import cv2
import numpy as np

from edge.pictures import EVERYTHING, Hidden
from edge.ptz.aiming import Aimer
from edge.ptz.geometry import Pose, to_fractions, to_points

_GRID = (96, 54)
_MARGIN = np.ones((5, 5), np.uint8)  # cells, in each picture, for the error of a matched aim


def hidden_in_zoom(views: Iterable[tuple[Aimer, Hidden]], pose: Pose | None) -> Hidden:
    """Give each wide camera's areas, and the pose if the picture itself has confirmed it."""
    if pose is None:
        return EVERYTHING
    hidden = np.zeros(_GRID[0] * _GRID[1], np.uint8)
    cells = np.stack(np.meshgrid(*((np.arange(count) + 0.5) / count for count in _GRID)), -1).reshape(-1, 2)
    for aimer, areas in views:
        mapping, (wide_aspect, zoom_aspect) = aimer.mapping, aimer.aspects
        rays = mapping.zoom_rays(to_points(cells, zoom_aspect), pose)
        places = to_fractions(mapping.wide_points(rays), wide_aspect)
        inside = np.all((places >= 0) & (places < 1), axis=1) & (rays @ mapping.wide_rays(np.zeros(2)) > 0)
        columns, rows = (places[inside] * areas.shape[::-1]).astype(int).T
        hidden[inside] |= cv2.dilate(areas, _MARGIN)[rows, columns]
    return np.asarray(cv2.dilate(hidden.reshape(_GRID[::-1]), _MARGIN), np.uint8)
