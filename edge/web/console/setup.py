"""Setting the unit up and looking after it: areas, pauses, calibration, the checklist and its heat."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from edge.errors import FlamewatchError
from edge.events import timestamp
from edge.incident.machine import LONGEST_PAUSE_S
from edge.incident.settings import AreaSettings
from edge.region import Box
from edge.runtime.areas import Kind, propose_mask
from edge.runtime.face import Face
from edge.section import Section
from edge.store.history import History
from edge.thermal import log as thermal_log
from edge.web.guard import User

_PLOT_POINTS = 400

log = logging.getLogger(__name__)


class Pause(Section):
    zone: str
    minutes: float = Field(ge=0, le=LONGEST_PAUSE_S / 60)


def routes(face: Face) -> APIRouter:
    router = APIRouter(prefix="/api")
    trying = threading.Lock()
    calibration: Future[float] | None = None
    progress = [""]

    @contextmanager
    def alone() -> Iterator[None]:
        if not trying.acquire(blocking=False):
            raise FlamewatchError("a checklist or a test alarm is already under way")
        try:
            yield
        finally:
            trying.release()

    @router.get("/areas")
    def areas() -> dict[str, Any]:
        return {f"{kind}s": face.areas.describe(kind) for kind in Kind}

    @router.post("/areas/{kind}", status_code=204)
    def draw(kind: Kind, area: AreaSettings, user: User) -> None:
        face.areas.add(kind, area, user.name)

    @router.delete("/areas/{kind}", status_code=204)
    def erase(kind: Kind, name: str, user: User) -> None:
        face.areas.remove(kind, name, user.name)

    @router.get("/incidents/{id}/proposed-mask")
    def proposed_mask(id: str) -> dict[str, Any]:
        fires = [each for each in face.open_incidents() if each.id == id]
        if fires:
            number, boxes = fires[0].number, [fires[0].data["box"]]
            boxes += [fire.box for fire in face.status().fires if fire.number == number]
        else:
            with History(face.config.unit.state_dir) as history:
                incident = history.incident(id)
                number, boxes = (
                    incident.number,
                    [each.event.data.get("box") for each in history.entries(incident)],
                )
        return propose_mask(number, [Box(*box) for box in boxes if box]).model_dump(exclude_none=True)

    @router.put("/pause", status_code=204)
    def pause(request: Pause, user: User) -> None:
        face.pause(request.zone, 60 * request.minutes, user.name)
        log.info("%r paused %r for %g min", user.name, request.zone, request.minutes)

    @router.post("/calibration", status_code=202)
    async def calibrate(user: User) -> None:
        nonlocal calibration
        if calibration and not calibration.done():
            raise FlamewatchError("a calibration is already under way")
        log.info("%r started a calibration", user.name)
        progress[:] = ["Starting."]
        calibration = face.head.calibrate(progress.append)

    @router.get("/calibration")
    async def calibration_progress() -> dict[str, Any]:
        if calibration is None or not calibration.done():
            return {"state": "running" if calibration else "idle", "message": progress[-1]}
        if error := calibration.exception():
            return {"state": "failed", "message": str(error)}
        return {
            "state": "done",
            "message": f"Calibrated, with a typical error of {calibration.result():.2f}°.",
        }

    @router.post("/checklist")
    def checklist() -> dict[str, Any]:
        with alone():
            return {"findings": [finding._asdict() for finding in face.checklist()]}

    @router.post("/test-alarm")
    def test_alarm(user: User) -> dict[str, Any]:
        with alone():
            log.info("%r sent a test alarm", user.name)
            return {"outcomes": [asdict(outcome) for outcome in face.test_alarm()]}

    @router.get("/temperature")
    def temperature(hours: Annotated[float, Query(gt=0, le=168)] = 24) -> dict[str, Any]:
        folder, start = (
            face.config.unit.state_dir / thermal_log.FOLDER,
            datetime.now(UTC) - timedelta(hours=hours),
        )
        logged = thermal_log.read_log(folder, hours) if any(folder.glob(f"*{thermal_log.SUFFIX}")) else []
        rows = [row for row in logged if row.temperature_c is not None and row.time >= start]
        step = len(rows) // _PLOT_POINTS + 1
        # The hottest of each stretch, so that thinning hides no peak.
        peaks = (
            max(rows[at : at + step], key=lambda row: row.temperature_c or 0)
            for at in range(0, len(rows), step)
        )
        points = [{"time": timestamp(row.time), "celsius": row.temperature_c} for row in peaks]
        return {"hot": face.config.thermal.hot, "points": points}

    return router
