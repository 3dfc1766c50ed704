"""The calibration file in the unit's state directory."""

from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError, model_validator

from edge.errors import FlamewatchError
from edge.files import write_whole
from edge.ptz.geometry import Mapping
from edge.section import Section

FILE_NAME = "calibration.json"


class Calibration(Section):
    version: Literal[1, 2] = 2  # version 1 has no aspects
    made: datetime
    error: float  # degrees
    mapping: Mapping

    @model_validator(mode="after")
    def _usable(self) -> Self:
        lens = self.mapping.zoom_lens
        sizes = (self.mapping.lens.focal, *map(abs, self.mapping.gains), *lens.zooms, *lens.half_widths)
        if min(sizes) <= 0 or not 2 <= len(lens.zooms) == len(lens.half_widths) or not self.mapping.plausible:
            raise ValueError("no camera has this geometry")
        return self

    def save(self, state_dir: Path) -> None:
        write_whole(state_dir / FILE_NAME, self.model_dump_json(indent=2).encode(), private=False)


def load_calibration(state_dir: Path) -> Calibration:
    path = state_dir / FILE_NAME
    try:
        return Calibration.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        why = "the zoom camera is not calibrated, and aims by nominal geometry"
    except OSError as error:
        why = f"{path} cannot be read ({error.strerror})"
    except ValidationError:
        why = f"{path} is damaged, or from another version"
    raise FlamewatchError(why)
