"""One wide camera as it is installed: its picture, areas, calibration and coverage."""

import os
from dataclasses import dataclass
from pathlib import Path

from edge.config import Config
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.incident.settings import AreaSettings
from edge.pictures import Hidden
from edge.ptz.calibration_file import FILE_NAME, Calibration, load_calibration
from edge.unit.api import Api
from edge.unit.areas import AreaBook, AreaKind
from edge.unit.camera_folders import find_folders
from edge.unit.coverage import Coverage
from edge.unit.privacy import hidden_in


@dataclass
class CameraView:
    name: str
    config: Config
    folder: Path
    zones: tuple[AreaSettings, ...] = ()
    masks: tuple[AreaSettings, ...] = ()  # whatever their hours
    areas_fault: str | None = None
    calibration: Calibration | None = None
    calibration_fault: str | None = None
    served: bool = False  # by a head that can be relied on to aim
    frame: Frame | None = None

    @property
    def hidden(self) -> Hidden | None:
        return hidden_in(self.config, self.name)

    @property
    def calibration_damaged(self) -> bool:
        return self.calibration_fault is not None and os.path.lexists(self.folder / FILE_NAME)

    def coverage(self, frame: Frame) -> Coverage:
        config = self.config
        return Coverage(
            frame.width,
            frame.aspect,
            config.mount_of(self.name),
            self.calibration.mapping.lens if self.calibration else None,
            bool(self.served and config.zoom and config.ptz and config.ptz.look_closer),
            [mask.area() for mask in self.masks],
        )


def camera_view(config: Config, name: str, unit: Api | None) -> CameraView:
    """Without a picture yet. A running unit's areas are those that it holds."""
    view = CameraView(name, config, unit.pipeline(name).folder if unit else find_folders(config)[0][name])
    if unit:
        book = unit.pipeline(name).areas
    else:
        faults: dict[str, str | None] = {}
        book = AreaBook(name, view.folder, lambda _: None, lambda: None, faults.__setitem__)
        book.configure(config)
        view.areas_fault = faults.get("areas.file")
    view.zones, view.masks = book.all(AreaKind.ZONE), book.all(AreaKind.MASK)
    if config.ptz and config.ptz.head_profile().absolute_moves:
        try:
            view.calibration, view.served = load_calibration(view.folder), True
        except FlamewatchError as error:
            view.calibration_fault = str(error)
    elif config.ptz:  # steered by pictures, for the first camera only
        view.served = name == next(iter(config.cameras))
    return view
