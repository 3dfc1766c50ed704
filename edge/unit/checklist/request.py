"""The checklist for the command line: by the running unit if there is one, or else directly."""

from datetime import datetime
from pathlib import Path
from typing import Any

from edge.config import Config
from edge.settings_file import read_tables
from edge.unit.api import Api
from edge.unit.checklist.findings import Finding, Grade
from edge.unit.checklist.record import acceptance_record
from edge.unit.checklist.run import Checked, check_beside, check_running, check_stopped
from edge.unit.control_socket import NotRunning, ask

_PATIENCE_S = 480.0  # longer than all of its own waits together


def request_checklist(
    path: Path, config: Config, tester: str | None, record: bool
) -> tuple[list[Finding], str]:
    """The findings and, if asked for, the acceptance record."""
    asked = {"action": "checklist", "by": tester, "record": record, "tables": read_tables(path)}
    try:
        answer = ask(config.unit.state_dir, asked, _PATIENCE_S)
    except NotRunning:
        answer = _as_answer(check_stopped(config, tester, final=record), record)
    if "troubles" in answer:
        answer = _as_answer(check_beside(config, tester, answer["troubles"], final=record), record)
    return [Finding(name, Grade(grade), text) for name, grade, text in answer["findings"]], answer["record"]


def answer_checklist(unit: Api, tester: str | None, record: bool, tables: object) -> dict[str, Any]:
    """The running unit's side. It can try only the settings that it runs on."""
    if tables != unit.parts.tables:
        return {"troubles": unit.state.troubles}
    return _as_answer(check_running(unit, tester), record)


def _as_answer(checked: Checked, record: bool) -> dict[str, Any]:
    page = acceptance_record(checked, datetime.now().astimezone()) if record else ""
    return {"findings": checked.findings, "record": page}
