"""The head's lines in the installer's checklist."""

from typing import NamedTuple

from edge.config import Config
from edge.errors import FlamewatchError
from edge.model.trouble import DEFAULT_CAMERA
from edge.ptz.calibration_file import FILE_NAME, load_calibration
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
    made, faults = [], []
    for camera, folder in camera_folders(config).items():
        name = "calibration" if camera == DEFAULT_CAMERA else f"calibration {camera!r}"
        try:
            calibration = load_calibration(folder)
            made.append(
                HeadFinding(name, True, f"made on {calibration.made:%Y-%m-%d}, {calibration.error:.2f}° off")
            )
        except FlamewatchError as error:
            faults.append((HeadFinding(name, False, str(error)), (folder / FILE_NAME).exists()))
    # A head need not serve every camera, but it must serve one.
    return [head, *made, *([fault for fault, damaged in faults if damaged] if made else [faults[0][0]])]
