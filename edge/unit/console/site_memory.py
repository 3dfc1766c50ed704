"""What each camera has learnt of its site, and undoing it."""

from typing import Any

from fastapi import APIRouter

from edge.unit.api import Api
from edge.web.guard import User


def routes(api: Api) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/memory")
    def learnt(camera: str | None = None) -> dict[str, Any]:
        return {"items": api.pipeline(camera).site.describe()}

    @router.delete("/memory/{id}", status_code=204)
    def forget(id: str, user: User, camera: str | None = None) -> None:
        api.forget(camera, id, user.name)

    return router
