"""The narrowest flame that a wide camera can find at each place. docs/site.md has the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Frame, Picture
from edge.incident.areas import Area
from edge.pictures import Hidden, blank
from edge.ptz.geometry import Array, Lens, to_points, turn
from edge.ptz.place import LEAST_DIP
from edge.ptz.settings import MountSettings

# The measured limits, as shares of the picture's width.
ALONE_SHARE = 0.01
ZOOM_SHARE = 0.003
LEAST_PIXELS = ZOOM_SHARE * 1920  # nothing narrower was ever measured

USUAL_FLAME_M = 0.5  # what reach is quoted for
UNIT_RANGE_M = 10.0  # stands for every distance where the height is not known
_COLUMNS = 192
_PICTURE_WIDTH = 960
_TINT = 0.5


class Band(NamedTuple):
    up_to: float | None  # metres
    colour: str  # darker with each band, so that it prints in grey
    label: str


BANDS = (
    Band(0.1, "#ffffb2", "0.1 m"),
    Band(0.25, "#b8e356", "0.25 m"),
    Band(0.5, "#35b779", "0.5 m"),
    Band(1.0, "#21918c", "1 m"),
    Band(2.0, "#31688e", "2 m"),
    Band(5.0, "#443983", "5 m"),
    Band(None, "#440154", "over 5 m"),
)


def inside(areas: Sequence[Area], size: tuple[int, int]) -> NDArray[np.bool_]:
    """Which pixels of a picture lie in any of the areas."""
    filled = np.zeros(size[::-1], np.uint8)
    for area in areas:  # one by one, since overlaps would cancel
        cv2.fillPoly(filled, [np.rint(np.array(area.points) * size - 0.5).astype(np.int32)], 1)
    return filled > 0


@dataclass(frozen=True)
class Coverage:
    width: int  # of the stream, in pixels
    aspect: float
    mount: MountSettings
    calibrated: Lens | None = None
    zoom: bool = False  # whether the head looks closer for this camera
    masks: Sequence[Area] = ()

    @property
    def unit(self) -> str:
        return "m" if self.mount.height else f"m per {UNIT_RANGE_M:g} m"

    @property
    def lens(self) -> Lens:
        return self.calibrated or Lens.nominal(self.mount)

    def share(self, zoom: bool) -> float:
        return max(ZOOM_SHARE if zoom and self.zoom else ALONE_SHARE, LEAST_PIXELS / self.width)

    def flames_at(self, fractions: Array, zoom: bool) -> Array:
        """In `unit`, for a flame whose foot is there. NaN where the camera sees no ground."""
        lens, mount, half = self.lens, self.mount, self.share(zoom)  # the picture is two units wide
        points = to_points(fractions, lens.aspect or self.aspect)
        # A lens stretches a flame more one way than the other, and the lesser way must be enough.
        steps = np.array([(half, 0), (0, half)])
        spans = [
            np.linalg.norm(lens.rays(points + step) - lens.rays(points - step), axis=-1) for step in steps
        ]
        angle = np.maximum(*spans)
        if mount.height is None:
            return np.asarray(angle * UNIT_RANGE_M)
        down = turn(lens.rays(points), 0.0, mount.tilt or 0.0, mount.roll)[..., 1]
        return np.asarray(
            angle * mount.height / np.where(down > math.sin(math.radians(LEAST_DIP)), down, np.nan)
        )

    def flames(self, zoom: bool, size: tuple[int, int] | None = None) -> Array:
        """Over the whole picture, with NaN under masks too."""
        grid = (_COLUMNS, max(round(_COLUMNS / self.aspect), 1))
        across, down = ((np.arange(side) + 0.5) / side for side in grid)
        flames = self.flames_at(np.stack(np.meshgrid(across, down), axis=-1), zoom)
        return np.where(inside(self.masks, size or grid), np.nan, cv2.resize(flames, size or grid))

    def covered(self, zoom: bool) -> float | None:
        """The share of the unmasked ground in the picture where the usual flame is found, if known."""
        flames = self.flames(zoom)
        ground = np.count_nonzero(np.isfinite(flames))
        return np.count_nonzero(flames <= USUAL_FLAME_M) / ground if ground and self.mount.height else None

    def summary(self) -> str:
        def both(say: dict[bool, str]) -> str:
            return f"{say[False]} alone" + (f" and {say[True]} with the zoom" if self.zoom else "")

        metres_a_metre = {zoom: self._middle_angle(zoom) for zoom in (False, True)}
        reach = both({zoom: f"{USUAL_FLAME_M / each:.0f} m" for zoom, each in metres_a_metre.items()})
        lens = f"{self.lens.field:.0f}° lens, {'calibrated' if self.calibrated else 'as set'}"
        text = f"straight ahead, a {USUAL_FLAME_M:g} m flame is found up to {reach} ({lens})"
        if self.mount.height is None:
            return f"{text}. Without the camera's height, sizes are for every {UNIT_RANGE_M:g} m of distance"
        if self.covered(False) is None:
            return f"{text}. By its tilt, the camera sees no unmasked ground"
        shares = both({zoom: f"{self.covered(zoom):.0%}" for zoom in (False, True)})
        return f"{text}. Of the unmasked ground in the picture, that covers {shares}"

    def _middle_angle(self, zoom: bool) -> float:
        left, right = self.lens.rays(np.array([(-1, 0), (1, 0)]) * self.share(zoom) + self.lens.centre)
        return float(np.linalg.norm(right - left))

    def drawn_over(self, frame: Frame, hidden: Hidden | None, zoom: bool) -> bytes:
        """A JPEG, with each band tinted and labelled, and masks hatched."""
        longest = _PICTURE_WIDTH / max(frame.aspect, 1)
        size = (round(longest * frame.aspect), round(longest))
        picture = frame.bgr(size)
        if hidden is not None:
            blank(picture, hidden)
        flames = self.flames(zoom, size)
        bands = np.where(
            np.isnan(flames), -1, np.searchsorted([band.up_to or math.inf for band in BANDS], flames)
        )
        diagonals = np.add.outer(np.arange(size[1]), np.arange(size[0]))
        masked = inside(self.masks, size)
        picture[masked] = np.where(diagonals[masked, None] % 14 < 3, 255, picture[masked] // 4)
        for index in np.unique(bands[bands >= 0]):
            band = BANDS[index]
            _paint(picture, bands == index, band._replace(label=band.label + self.unit.removeprefix("m")))
        return cv2.imencode(".jpg", picture)[1].tobytes()


def _paint(picture: Picture, where: NDArray[np.bool_], band: Band) -> None:
    tint = np.column_stack(
        [np.eye(3) * (1 - _TINT), np.array([*bytes.fromhex(band.colour[1:])][::-1]) * _TINT]
    )
    cv2.copyTo(cv2.transform(picture, tint), where.view(np.uint8), picture)
    depth = cv2.distanceTransform(np.pad(where, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    picture[where & (depth < 1.2)] = 255
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), _ = cv2.getTextSize(band.label, font, 0.8, 2)
    room = depth[:, width // 2 + 4 : -width // 2 - 4]
    if room.size and room.max() > height / 2:
        y, x = divmod(int(room.argmax()), room.shape[1])
        cv2.rectangle(picture, (x, y - height // 2 - 2), (x + width + 8, y + height // 2 + 3), (0, 0, 0), -1)
        cv2.putText(picture, band.label, (x + 4, y + height // 2), font, 0.8, (255, 255, 255), 2, cv2.LINE_AA)
