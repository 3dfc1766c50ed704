"""Running a drill, and the results of earlier ones."""

from typing import Any

from fastapi import APIRouter

from edge.unit.api import Api
from edge.unit.drill import DrillRequest, run_drill
from edge.unit.drill_results import DrillResult, read_drills
from edge.web.guard import User


def routes(api: Api) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/drill")
    def drill(request: DrillRequest, user: User) -> DrillResult:
        return run_drill(api, request, user.name)

    @router.get("/drills")
    def drills() -> dict[str, Any]:
        return {"drills": read_drills(api.parts.config.unit.state_dir)}

    return router
