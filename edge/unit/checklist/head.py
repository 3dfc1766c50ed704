"""The head's lines in the checklist."""

from collections.abc import Iterator, Sequence

from edge.config import Config
from edge.errors import FlamewatchError
from edge.ptz.errors import LinkError, NoAnswer
from edge.unit.api import Api
from edge.unit.camera_view import CameraView
from edge.unit.checklist.findings import Finding, failed, named, noted, passed
from edge.unit.head_access import UNIT_PATIENCE, request


def check_head(config: Config, views: Sequence[CameraView], unit: Api | None) -> Iterator[Finding]:
    """It moves the head, and leaves it at home."""
    if bool(config.zoom) != bool(config.ptz):
        missing = "[ptz]" if config.zoom else "[zoom]"
        yield noted("check.zoom", "zoom", f"without {missing}, alarms carry no zoom picture")
    if config.ptz is None:
        return
    yield _exercise(config, unit)
    if not config.ptz.head_profile().absolute_moves:
        yield passed("calibration", "none is needed: the head is steered by pictures")
        return
    # A head need not serve every camera, but it must serve one.
    needed = None if any(view.calibration for view in views) else views[0]
    for view in views:
        name = named("calibration", view.name)
        if made := view.calibration:
            yield passed(name, f"made on {made.made:%Y-%m-%d}, {made.error:.2f}° off")
        elif view is needed or view.calibration_damaged:
            yield failed("ptz.calibration", name, str(view.calibration_fault))


def _exercise(config: Config, unit: Api | None) -> Finding:
    try:
        if unit:
            return passed("head", unit.head.request("exercise", {}).result(UNIT_PATIENCE))
        return passed("head", request(config, "exercise", {}, lambda line: None))
    except TimeoutError:
        return failed("ptz.link", "head", f"it was not free in {UNIT_PATIENCE:g} s")
    except FlamewatchError as error:
        return failed(
            "ptz.link" if isinstance(error, LinkError | NoAnswer) else "ptz.move", "head", str(error)
        )
