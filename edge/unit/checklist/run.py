"""The checklist: each part tried for real. A running unit does it itself, so that its troubles count."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from edge.config import Config
from edge.errors import FlamewatchError
from edge.files import lock_folder
from edge.model.wording import place
from edge.settings_file import read_tables
from edge.unit.api import Api
from edge.unit.camera_view import CameraView, camera_view
from edge.unit.checklist import board
from edge.unit.checklist.cameras import check_wide, check_zoom
from edge.unit.checklist.channels import check_channels
from edge.unit.checklist.findings import Finding, Grade, against, failed, lines_of, named, noted, passed
from edge.unit.checklist.head import check_head
from edge.unit.drill_results import DrillResult, read_drills

SETTLE_S = 12.0  # for the trouble of a fault that has just been mended to clear


class Checked(NamedTuple):
    config: Config
    findings: list[Finding]
    views: list[CameraView]
    drills: Sequence[DrillResult] = ()  # the latest of each camera


def check_stopped(config: Config, tester: str | None, final: bool) -> Checked:
    """With a `tester`, a test alarm goes out in that name. A `final` check is for the handover."""
    in_use, fact = False, "not running, so nothing is being watched"
    try:
        lock_folder(config.unit.state_dir, "unit").close()
    except FlamewatchError:
        in_use, fact = True, "it runs but does not answer, so its troubles are unknown"
    service = (failed if final or in_use else noted)("check.service", "service", fact)
    checked = _check(config, None, tester, in_use)
    return checked._replace(findings=[_understood(config), service, *checked.findings])


def check_beside(config: Config, tester: str | None, troubles: Mapping[str, str], final: bool) -> Checked:
    """Settings that the running unit has yet to read. They may cure its troubles, unless `final`."""
    checked = _check(config, None, tester, in_use=True)
    fact = "these were tried, but the running unit has others, and sends any test alarm by those"
    findings = [(failed if final else noted)("check.settings", "settings", fact), *checked.findings]
    reported = {key: f"The running unit reports: {message}" for key, message in troubles.items()}
    return checked._replace(findings=against(findings, reported, Grade.FAIL if final else Grade.NOTE))


def check_running(unit: Api, tester: str | None = None) -> Checked:
    checked = _check(unit.parts.config, unit, tester)
    findings = [_up_to_date(unit), *checked.findings, *_pauses(unit)]
    sound = {each.name for each in findings if each.grade is not Grade.FAIL}
    deadline = time.monotonic() + SETTLE_S
    while any(lines_of(key)[0] in sound for key in unit.state.troubles) and time.monotonic() < deadline:
        time.sleep(0.25)
    return checked._replace(findings=against(findings, unit.state.troubles))


def _check(config: Config, unit: Api | None, tester: str | None, in_use: bool = False) -> Checked:
    views = [camera_view(config, name, unit) for name in config.cameras]
    findings = [
        *check_wide(config, views, unit),
        *check_head(config, views, unit),
        *check_zoom(config, unit),  # now at home, where there is something to see
        *check_channels(config, unit, tester, in_use),
        board.disk(config),
        board.clock(),
        board.temperature(config),
    ]
    try:
        latest = {each.camera: each for each in read_drills(config.unit.state_dir)}
    except FlamewatchError as error:
        return Checked(config, [*findings, noted("check.drill", "drill", str(error))], views)
    drills = [latest[name] for name in config.cameras if name in latest]
    return Checked(config, [*findings, *map(_drill, drills)], views, drills)


def _drill(drill: DrillResult) -> Finding:
    name, text = named("drill", drill.camera), f"the latest, on {drill.time.astimezone():%Y-%m-%d},"
    if missed := [step.name for step in drill.steps if not step.ok]:
        return failed("check.drill", name, f"{text} failed at {', '.join(missed)}")
    return passed(name, f"{text} passed")


def _understood(config: Config) -> Finding:
    return passed("settings", f"for the unit {config.unit.name!r}")


def _up_to_date(unit: Api) -> Finding:
    try:
        if read_tables(unit.parts.path) != unit.parts.tables:
            return failed("check.settings", "settings", "the file has changed since the unit read it")
    except FlamewatchError as error:
        return failed("config", "settings", str(error))
    return _understood(unit.parts.config)


def _pauses(unit: Api) -> Iterator[Finding]:
    if paused := [place("", each.camera, each.zone) for each in unit.state.paused]:
        yield noted("check.pause", "pauses", f"alarms are held back at {'; '.join(paused)}")
