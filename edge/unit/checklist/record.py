"""The acceptance record: the checklist and what it saw, as a page to print and sign."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from edge.capture.settings import CameraSettings
from edge.capture.source import redact
from edge.config import Config
from edge.notify.settings import WebhookSettings
from edge.page import render_page
from edge.pictures import jpeg
from edge.unit.camera_view import CameraView
from edge.unit.checklist.findings import Grade
from edge.unit.checklist.run import Checked
from edge.unit.coverage import ALONE_SHARE, BANDS, LEAST_PIXELS, ZOOM_SHARE
from edge.version import version

_PICTURE_WIDTH = 960
_WITH_THEIR_VIEWS = ("zone", "mask", "privacy")


def acceptance_record(checked: Checked, now: datetime) -> str:
    return render_page(
        "unit/checklist/record.html",
        unit=checked.config.unit.name,
        version=version(),
        now=now,
        findings=checked.findings,
        failures=[each.name for each in checked.findings if each.grade is Grade.FAIL],
        notes=sum(each.grade is Grade.NOTE for each in checked.findings),
        views=[_shown(view) for view in checked.views],
        bands=BANDS,
        limits={"alone": ALONE_SHARE, "zoom": ZOOM_SHARE, "pixels": LEAST_PIXELS},
        drills=checked.drills,
        tables=list(_tables(checked.config)),
    )


def _shown(view: CameraView) -> dict[str, Any]:
    private = view.config.areas_of(view.name, view.config.privacy)
    kinds = {"zone": view.zones, "mask": view.masks, "privacy": private}
    shown: dict[str, Any] = {
        "camera": view,
        "areas": [(kind, area) for kind, areas in kinds.items() for area in areas],
    }
    if frame := view.frame:
        coverage, hidden = view.coverage(frame), view.hidden
        ways = {"alone": False} | ({"with the zoom camera": True} if coverage.zoom else {})
        shown |= {
            "picture": jpeg(frame, _PICTURE_WIDTH, hidden=hidden),
            "coverage": coverage,
            "maps": {way: coverage.drawn_over(frame, hidden, zoom) for way, zoom in ways.items()},
        }
    return shown


def _tables(config: Config) -> Iterator[tuple[str, Mapping[str, str]]]:
    unused = ("mount",) if all(camera.mount for camera in config.cameras.values()) else ()
    for name, value in config:
        for table in value if isinstance(value, tuple) else [value]:
            if table is not None and name not in (*_WITH_THEIR_VIEWS, *unused):
                yield name, _keys(table)


def _keys(table: Any) -> dict[str, str]:
    """Secrets are typed as such, and come out as stars. Of an address, only the host is shown."""
    if not isinstance(table, BaseModel):  # a channel that could not be set up
        return {"name": table.name, "kind": table.kind}
    keys = table.model_dump(mode="json", exclude_none=True)
    if isinstance(table, CameraSettings):
        keys["source"] = table.shown()
    elif isinstance(table, WebhookSettings):
        keys["url"] = redact(table.url.get_secret_value())
    return {key: _spelt(value) for key, value in keys.items() if value not in ("", {}, [])}


def _spelt(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_spelt(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(sorted(map(_spelt, value)))
    return json.dumps(value).removesuffix(".0") if isinstance(value, bool | float) else str(value)
