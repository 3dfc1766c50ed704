"""`flamewatch memory`: list, teach and undo what a camera has learnt of its site."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from edge.cli.options import DEFAULT_CONFIG, CameraOption, ConfigOption, login_name
from edge.cli.records import By, Json
from edge.errors import FlamewatchError

_PATIENCE_S = 15


def register(app: typer.Typer) -> None:
    app.command()(memory)


def memory(
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="A report from `flamewatch detect --config`.")
    ] = None,
    false: Annotated[
        list[int] | None, typer.Option("--false", metavar="N", help="Its alarm N was false. May be repeated.")
    ] = None,
    forget: Annotated[str | None, typer.Option(metavar="ID", help="Undo this item.")] = None,
    camera: CameraOption = None,
    by: By = None,
    as_json: Json = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Teach a camera the false alarms of a replay, or undo an item. Alone, it lists what has been learnt."""
    from edge.model.wording import one_line
    from edge.scan.lessons import read_lessons
    from edge.unit.control_socket import NotRunning, ask
    from edge.unit.last_good import settings_to_start
    from edge.unit.memory_request import MemoryRequest, answer_alone

    if bool(report) != bool(false):
        raise FlamewatchError("--report and --false go together")
    settings, by = settings_to_start(config).config, by or login_name()
    requests = []
    if report and false:
        replayed = read_lessons(report)
        if camera not in (None, replayed.camera):
            raise FlamewatchError(f"{report} is of the camera {replayed.camera!r}")
        camera, lessons = replayed.camera, replayed.called_false(false, by, datetime.now(UTC))
        requests = [MemoryRequest(camera=camera, by=by, teach=lesson, view=view) for lesson, view in lessons]
    if forget or not requests:
        requests.append(MemoryRequest(camera=camera, by=by, forget=forget))
    for request in requests:
        try:
            asked = {"action": "memory", "request": request.model_dump(mode="json")}
            items = ask(settings.unit.state_dir, asked, _PATIENCE_S)
        except NotRunning:
            items = answer_alone(settings, request)
    for item in items:
        print(json.dumps(item) if as_json else one_line(_in_words(item)))
    if not (items or as_json):
        print("Nothing has been learnt.")


def _in_words(item: dict[str, Any]) -> str:
    x0, y0, x1, y1 = item["box"]
    where = f"{(x0 + x1) / 2:.0%} from the left and {(y0 + y1) / 2:.0%} from the top"
    what = f"marked false by {item['by']}" if "by" in item else f"{item['suspects']} recent suspects"
    aside = f". Set aside: {item['set_aside']}" if item["set_aside"] else ""
    return f"{item['id']}  {item['name']}, {where}: {what}{aside}"
