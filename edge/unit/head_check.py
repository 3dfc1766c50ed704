"""The head's lines in the installer's checklist."""

from typing import NamedTuple

from edge.config import Config
from edge.errors import FlamewatchError
from edge.ptz.calibration_file import load_calibration
from edge.unit.camera_folders import camera_folders
from edge.unit.head_access import request


class HeadFinding(NamedTuple):
    name: str
    ok: bool
    text: str


def check_head(config: Config) -> list[HeadFinding]:
    """It moves the head, through the running unit if there is one."""
    if config.ptz is None:
        return []
    try:
        head = HeadFinding("head", True, request(config, "exercise", {}, lambda line: None))
    except FlamewatchError as error:
        head = HeadFinding("head", False, str(error))
    if not config.ptz.head_profile().absolute_moves:
        return [head, HeadFinding("calibration", True, "none is needed: the head is steered by pictures")]
    try:
        calibration = load_calibration(next(iter(camera_folders(config).values())))
    except FlamewatchError as error:
        return [head, HeadFinding("calibration", False, str(error))]
    return [
        head,
        HeadFinding(
            "calibration", True, f"made on {calibration.made:%Y-%m-%d}, {calibration.error:.2f}° off"
        ),
    ]
