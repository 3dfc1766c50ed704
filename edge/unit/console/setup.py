"""Setting the unit up and looking after it: areas, pauses, calibration, the checklist and its heat."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query

from edge.errors import FlamewatchError
from edge.incident.settings import AreaSettings, ZoneSettings
from edge.model.commands import PauseCommand
from edge.model.wire import timestamp
from edge.store.history import History
from edge.thermal import log as thermal_log
from edge.unit.api import Api
from edge.unit.areas import AreaKind, propose_mask
from edge.unit.checklist.run import check_running
from edge.web.guard import User

_PLOT_POINTS = 400

log = logging.getLogger(__name__)


def routes(api: Api) -> APIRouter:
    router, state_dir = APIRouter(prefix="/api"), api.parts.config.unit.state_dir
    trying = threading.Lock()
    calibration: Future[float] | None = None
    progress = [""]
    trials: dict[str, dict[str, Any]] = {}  # the last of each kind

    def run_trial(name: str, by: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Its result is kept, for whoever opens the page later."""
        if not trying.acquire(blocking=False):
            raise FlamewatchError("a checklist or a test alarm is already under way")
        about = {"by": by, "time": timestamp(datetime.now(UTC))}
        trials[name], ending = (
            about | {"state": "running"},
            {"state": "failed", "message": "see the unit's log"},
        )
        try:
            ending = {"state": "done"} | work()
        except FlamewatchError as error:
            ending["message"] = str(error)
            raise
        finally:
            trials[name] = about | ending
            trying.release()
        return trials[name]

    @router.get("/areas")
    def areas(camera: str | None = None) -> dict[str, Any]:
        return {f"{kind}s": api.pipeline(camera).areas.describe(kind) for kind in AreaKind}

    @router.post("/areas/zone", status_code=204)
    def draw_zone(zone: ZoneSettings, user: User) -> None:
        api.add_area(AreaKind.ZONE, zone, user.name)

    @router.post("/areas/mask", status_code=204)
    def draw_mask(mask: AreaSettings, user: User) -> None:
        api.add_area(AreaKind.MASK, mask, user.name)

    @router.put("/areas/zone", status_code=204)
    def change_zone(name: str, zone: ZoneSettings, user: User) -> None:
        api.add_area(AreaKind.ZONE, zone, user.name, replaces=name)

    @router.put("/areas/mask", status_code=204)
    def change_mask(name: str, mask: AreaSettings, user: User) -> None:
        api.add_area(AreaKind.MASK, mask, user.name, replaces=name)

    @router.delete("/areas/{kind}", status_code=204)
    def erase(kind: AreaKind, name: str, user: User, camera: str | None = None) -> None:
        api.remove_area(kind, camera, name, user.name)

    @router.get("/incidents/{id}/proposed-mask")
    def proposed_mask(id: str) -> dict[str, Any]:
        if not (incident := api.state.incident(id)):
            with History(state_dir) as history:
                incident = history.incident(id)
        if not (extent := api.extent(incident)):
            raise FlamewatchError(f"incident {incident.number} has no place on record")
        return propose_mask(incident.number, extent).model_dump(exclude_none=True) | {
            "camera": incident.data.camera
        }

    @router.put("/pause", status_code=204)
    def pause(request: PauseCommand, user: User) -> None:
        api.command(request.model_copy(update={"by": user.name}))

    @router.post("/calibration", status_code=202)
    async def calibrate(user: User, camera: str | None = None) -> None:
        nonlocal calibration
        if calibration and not calibration.done():
            raise FlamewatchError("a calibration is already under way")
        log.info("%r started a calibration", user.name)
        progress[:] = ["Starting."]
        calibration = api.head.calibrate(progress.append, name := api.pipeline(camera).name)
        trials["calibration"] = {"by": user.name, "time": timestamp(datetime.now(UTC)), "camera": name}

    @router.get("/calibration")
    async def calibration_progress() -> dict[str, Any]:
        if calibration is None or not calibration.done():
            state, message = "running" if calibration else "idle", progress[-1]
        elif error := calibration.exception():
            state, message = "failed", str(error)
        else:
            state, message = "done", f"Calibrated, with a typical error of {calibration.result():.2f}°."
        return trials.get("calibration", {}) | {"state": state, "message": message}

    @router.post("/checklist")
    def checklist(user: User) -> dict[str, Any]:
        def work() -> dict[str, Any]:
            return {"findings": [finding._asdict() for finding in check_running(api).findings]}

        return run_trial("checklist", user.name, work)

    @router.post("/test-alarm")
    def test_alarm(user: User) -> dict[str, Any]:
        def work() -> dict[str, Any]:
            log.info("%r sent a test alarm", user.name)
            return {"outcomes": [asdict(outcome) for outcome in api.test_alarm(user.name)]}

        return run_trial("test-alarm", user.name, work)

    @router.get("/checklist")
    async def last_checklist() -> dict[str, Any]:
        return trials.get("checklist", {"state": "idle"})

    @router.get("/test-alarm")
    async def last_test_alarm() -> dict[str, Any]:
        return trials.get("test-alarm", {"state": "idle"})

    @router.get("/temperature")
    def temperature(hours: Annotated[float, Query(gt=0, le=168)] = 24) -> dict[str, Any]:
        folder, start = (
            state_dir / thermal_log.FOLDER,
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
        return {"hot": api.parts.config.thermal.hot, "points": points, "since": timestamp(start)}

    return router
