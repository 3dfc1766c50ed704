"""What commands on the board ask of the running unit, through its control socket."""

import json
import queue
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from edge.errors import FlamewatchError
from edge.model.commands import parse_command
from edge.model.event_type import EventType
from edge.model.trouble import ReportTrouble
from edge.ptz.errors import Interrupted
from edge.ptz.operations import Say
from edge.unit.api import Api
from edge.unit.control_socket import ControlSocket
from edge.unit.drill import DrillRequest, run_drill
from edge.unit.memory_request import MemoryRequest


def server(api: Api, report: ReportTrouble) -> ControlSocket:
    def on_problem(why: str | None) -> None:
        report("store.control", why and f"Commands on the board cannot reach the unit: {why}")

    return ControlSocket(api.parts.config.unit.state_dir, partial(_answer, api), on_problem)


def _answer(api: Api, request: Any, say: Say) -> object:
    match request:
        case {"action": "test", "by": str(by)}:
            return [asdict(outcome) for outcome in api.test_alarm(by)]
        case {"action": "checklist", "by": str() | None as by, "record": bool(record), "tables": tables}:
            from edge.unit.checklist.request import answer_checklist  # seldom needed, and slow to import

            return answer_checklist(api, by, record, tables)
        case {"action": "pauses", "camera": str() | None as camera}:
            name = camera and api.pipeline(camera).name
            return [each.to_json() for each in api.state.paused if name in (None, each.camera)]
        case {"action": "drill", "by": str(by), "drill": dict(wish)}:
            return run_drill(api, DrillRequest.model_validate(wish), by, lambda step: say(str(step))).passed
        case {"action": "head", "name": str(name), "arguments": dict(arguments), "trace": bool(trace)}:
            camera = request.get("camera") and api.pipeline(request["camera"]).name
            return _borrow_head(partial(api.head.request, name, arguments, camera=camera), say, trace)
        case {
            "action": "media",
            "how": "keep" | "release" | "delete" as how,
            "incident_id": str(id),
            "by": str(by),
        }:
            api.act_on_media(id, how, by)
        case {"action": "memory", "request": dict(fields)}:
            asked = MemoryRequest.model_validate(fields)
            if asked.teach:
                api.teach(asked.camera, asked.teach, asked.view)
            if asked.forget:
                api.forget(asked.camera, asked.forget, asked.by)
            return api.pipeline(asked.camera).site.describe()
        case {"action": "restart", "now": bool(now)}:
            api.restart(now)
        case {"action": "backed up", "by": str(by)}:
            api.parts.store.audit(EventType.BACKED_UP, "Backup made", by)
        case _:
            api.command_and_store(parse_command(json.dumps(request).encode(), default_by="command line"))
    return None


def _borrow_head(submit: Callable[[Say, Say | None], Any], pass_on: Say, trace: bool) -> object:
    # The head's thread only fills a queue, so a stalled client cannot hold it up.
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    gone = False

    def say(line: str) -> None:
        if gone:
            raise Interrupted("the command was cancelled")
        lines.put(line)

    try:
        done = submit(say, lines.put if trace else None)
    except KeyError:
        raise FlamewatchError("the running unit does not understand the request") from None
    done.add_done_callback(lambda _: lines.put(None))
    try:
        while (line := lines.get()) is not None:
            pass_on(line)
    finally:
        gone = True
    if error := done.exception():
        raise FlamewatchError(str(error))
    return done.result()
