"""A dual-camera unit on its mast: one world, a fixed wide camera, and a 10x camera on a head."""

import functools
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from edge.ptz.calibration_file import Calibration
from edge.ptz.geometry import Mapping
from edge.ptz.settings import MountSettings, PtzSettings
from hw_sim.head import SimHead, magnification
from hw_sim.optics import Projection, attitude
from hw_sim.world import SimCamera, World
from hw_sim.yard import MAST_HEIGHT

_FURTHER_SIZE = (640, 360)


@dataclass(frozen=True, slots=True)
class Installation:
    """How the unit was really built and hung. The defaults are what the nominal geometry assumes."""

    wide_field: float = 90.0
    wide_tilt: float = -15.0
    wide_roll: float = 0.0
    wide_barrel: float = 0.0
    wide_decentre: tuple[float, float] = (0.0, 0.0)
    head_attitude: tuple[float, float, float] = (0.0, 0.0, 0.0)  # bearing, elevation and roll of its base
    gains: tuple[float, float] = (1.0, 1.0)  # degrees turned for each degree asked; negative if reversed
    pan_limits: tuple[float, float] | None = None
    tilt_limits: tuple[float, float] = (-90.0, 30.0)
    backlash: float = 0.05
    zoom_field: float = 60.0  # at 1x
    zoom_power: float = 1.0  # the true magnification is the head's own figure to this power
    zoom_roll: float = 0.0
    zoom_barrel: float = 0.0  # at 1x
    zoom_decentre: tuple[float, float] = (0.0, 0.0)
    video_delay: float = 0.15

    @classmethod
    def random(cls, seed: int) -> "Installation":
        """Any bearing, off level, one in four upside down, and each axis reversed in one of three."""
        between = np.random.default_rng(seed).uniform
        inverted = between() < 0.25
        pan_gain, tilt_gain = (between(0.92, 1.08) * (-1 if between() < 1 / 3 else 1) for _ in range(2))
        endless = between() < 0.5
        return cls(
            wide_field=between(70, 110),
            wide_tilt=between(-30, -8),
            wide_roll=between(-8, 8),
            wide_barrel=between(0, 0.22),
            wide_decentre=(between(-0.02, 0.02), between(-0.02, 0.02)),
            head_attitude=(
                between(-180, 180) if endless else between(-80, 80),
                between(-5, 5),
                between(-10, 10) + 180 * inverted,
            ),
            gains=(math.copysign(1, pan_gain) if endless else pan_gain, tilt_gain),
            pan_limits=None if endless else (-170, 170),
            tilt_limits=(-45, 90) if inverted != (tilt_gain < 0) else (-90, 45),
            backlash=between(0, 0.4),
            zoom_field=between(52, 66),
            zoom_power=between(0.88, 1.08),
            zoom_roll=between(-1.5, 1.5),
            zoom_barrel=between(0, 0.06),
            zoom_decentre=(between(-0.02, 0.02), between(-0.02, 0.02)),
            video_delay=between(0.1, 0.6),
        )


class SimUnit:
    def __init__(
        self,
        seed: int = 0,
        wide_size: tuple[int, int] = (960, 540),
        zoom_size: tuple[int, int] = (640, 360),
        installation: Installation | None = None,
    ) -> None:
        built = self.installation = installation or Installation()
        self.world = World(seed)
        self.head = SimHead(built.pan_limits, built.tilt_limits, built.backlash)
        wide_axes = attitude(0, built.wide_tilt, built.wide_roll)
        wide_view = Projection(wide_axes, built.wide_field, wide_size, built.wide_barrel, built.wide_decentre)

        @functools.lru_cache(maxsize=2)
        def zoom_view(pan: float, tilt: float, travel: float) -> Projection:
            turned = attitude(pan * built.gains[0], tilt * built.gains[1], built.zoom_roll)
            power = magnification(travel) ** built.zoom_power
            field = 2 * math.degrees(math.atan(math.tan(math.radians(built.zoom_field / 2)) / power))
            axes = attitude(*built.head_attitude) @ turned
            return Projection(axes, field, zoom_size, built.zoom_barrel / power**2, built.zoom_decentre)

        self.wide = SimCamera(self.world, lambda t: wide_view)
        self.zoom = SimCamera(
            self.world, lambda t: zoom_view(*(axis.actual(t - built.video_delay) for axis in self.head.axes))
        )

    def another_wide(self, bearing: float) -> SimCamera:
        """A further fixed camera on the mast."""
        built = self.installation
        view = Projection(attitude(bearing, built.wide_tilt, 0), built.wide_field, _FURTHER_SIZE)
        return SimCamera(self.world, lambda t: view)

    @property
    def mount_settings(self) -> dict[str, float]:
        """The [mount] table that its installer would write."""
        built = self.installation
        return {
            "field_of_view": built.wide_field,
            "heading": 0.0,
            "tilt": built.wide_tilt,
            "roll": built.wide_roll,
            "height": MAST_HEIGHT,
        }

    def write_calibration(self, state_dir: Path, bearing: float = 0.0) -> None:
        """Record the nominal geometry as a calibration, which it is for the default installation."""
        if self.installation != Installation():
            raise ValueError("this installation has to be calibrated for real")
        ptz, mount = PtzSettings(port="unused", centre_pan=bearing), MountSettings(**self.mount_settings)
        mapping = Mapping.nominal(ptz, mount, ptz.head_profile())
        Calibration(made=datetime.now(UTC), error=self.installation.backlash / 2, mapping=mapping).save(
            state_dir
        )
