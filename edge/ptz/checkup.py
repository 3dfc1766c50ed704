"""The head's lines in the installer's checklist."""

from typing import NamedTuple

from edge.config import Config
from edge.errors import FlamewatchError
from edge.ptz.access import request
from edge.ptz.calibration.store import load_calibration


class Finding(NamedTuple):
    name: str
    ok: bool
    text: str


def check_head(config: Config) -> list[Finding]:
    """It moves the head, through the running unit if there is one."""
    if config.ptz is None:
        return []
    try:
        head = Finding("head", True, request(config, "exercise", {}, lambda line: None))
    except FlamewatchError as error:
        head = Finding("head", False, str(error))
    if not config.ptz.head_profile().absolute_moves:
        return [head, Finding("calibration", True, "none is needed: the head is steered by pictures")]
    try:
        calibration = load_calibration(config.unit.state_dir)
    except FlamewatchError as error:
        return [head, Finding("calibration", False, str(error))]
    return [
        head,
        Finding("calibration", True, f"made on {calibration.made:%Y-%m-%d}, {calibration.error:.2f}° off"),
    ]
