"""What each camera covers, in words and drawn over its live picture."""

from typing import Any

from fastapi import APIRouter, Response

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.model.advice import advised
from edge.unit.api import Api
from edge.unit.camera_view import camera_view
from edge.unit.coverage import BANDS, Coverage


def routes(api: Api) -> APIRouter:
    router = APIRouter(prefix="/api")

    def coverage_of(camera: str | None) -> tuple[Coverage, Frame]:
        pipeline = api.pipeline(camera)
        if not (analysed := pipeline.latest) or not pipeline.seeing:
            raise FlamewatchError("the camera gives no usable picture, so it covers nothing")
        return camera_view(api.parts.config, pipeline.name, api).coverage(analysed.frame), analysed.frame

    @router.get("/coverage")
    def in_words(camera: str | None = None) -> dict[str, Any]:
        coverage, _ = coverage_of(camera)
        note = coverage.summary()
        return {
            "camera": api.pipeline(camera).name,
            "unit": coverage.unit,
            "zoom": coverage.zoom,
            "note": advised("check.mount", note) if coverage.covered(False) is None else note,
            "bands": [band._asdict() for band in BANDS],
        }

    @router.get("/coverage.jpg")
    def drawn(camera: str | None = None, zoom: bool = False) -> Response:
        coverage, frame = coverage_of(camera)
        return Response(
            coverage.drawn_over(frame, api.pipeline(camera).hidden, zoom), media_type="image/jpeg"
        )

    return router
