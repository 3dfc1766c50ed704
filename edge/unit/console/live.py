"""The live pictures, and aiming from them.

A page asks for each picture in turn. So nothing is encoded unless somebody looks, every viewer shares one
encoding, and a stalled one has no queue in which a picture could grow old.
"""

import asyncio
import json
import math
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any, Literal, NamedTuple, Self

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field, model_validator

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.pictures import Hidden, jpeg
from edge.region import Box
from edge.section import Section
from edge.unit.api import Api

WIDTH = 960
REST_S = 0.11  # between encodings: about 8 pictures a second
LONGEST_REST_S = 0.8
FRESH_S = 1.5
_POLL_S = 0.04
_AIM_S = 20.0

_Fraction = Annotated[float, Field(ge=0, le=1)]


class _Live(NamedTuple):
    frame: Frame
    overlay: dict[str, Any]
    hidden: Callable[[Frame], Hidden | None]

    def encoded(self) -> bytes:
        return jpeg(self.frame, WIDTH, hidden=self.hidden(self.frame))


class Aim(Section):
    camera: str | None = None
    box: tuple[_Fraction, _Fraction, _Fraction, _Fraction]

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if min(Box(*self.box).width, Box(*self.box).height) < 0:
            raise ValueError("a box is [left, top, right, bottom]")
        return self


class LivePicture(NamedTuple):
    t: float
    jpeg: bytes
    overlay: str


class ViewerPace:
    """Viewers give way to the detector: a dropped frame slows the pictures, which recover gradually."""

    def __init__(self) -> None:
        self._rest = REST_S
        self._dropped: int | None = None

    def rest(self, dropped: int) -> float:
        behind = self._dropped is not None and dropped > self._dropped
        self._rest = min(max(self._rest * (3 if behind else 0.95), REST_S), LONGEST_REST_S)
        self._dropped = dropped
        return self._rest


class Viewfinder:
    def __init__(self, take: Callable[[], _Live | None], rest: Callable[[], float]) -> None:
        self._take = take
        self._rest = rest
        self._shot = LivePicture(-math.inf, b"", "")
        self._due = 0.0
        self._turn = asyncio.Lock()

    async def next(self, seen: float | None) -> LivePicture | None:
        """A fresh picture other than the one seen, or None if the camera gives none in time."""
        deadline = time.monotonic() + FRESH_S
        async with self._turn:
            while (now := time.monotonic()) < deadline:
                if self._shot.t != seen and now < self._due:
                    return self._shot
                await asyncio.sleep(self._due - now)
                taken, now = self._take(), time.monotonic()
                if taken and taken[0].t != self._shot.t and now - taken[0].t < FRESH_S:
                    frame, overlay, _ = taken
                    picture = await asyncio.to_thread(taken.encoded)
                    self._shot = LivePicture(frame.t, picture, json.dumps(overlay))
                    self._due = time.monotonic() + self._rest()
                    return self._shot
                await asyncio.sleep(_POLL_S)
        return None


def routes(api: Api) -> APIRouter:
    router, pace = APIRouter(prefix="/api"), ViewerPace()

    def take_wide(camera: str) -> _Live | None:
        pipeline, zoom = api.pipeline(camera), api.parts.zoom
        if "wide.frozen" in pipeline.faults or not (analysed := pipeline.latest):
            return None
        outline = zoom.head.status(camera).footprint if zoom.head and zoom.head.serves(camera) else []
        regions = [{"box": _rounded(each.box), "verdict": each.verdict} for each in analysed.regions[:50]]
        footprint = [_rounded(point) for point in outline if math.isfinite(sum(point))]
        return _Live(analysed.frame, {"regions": regions, "footprint": footprint}, lambda _: pipeline.hidden)

    def take_zoom() -> _Live | None:
        zoom = api.parts.zoom
        frame = zoom.camera.latest() if zoom.camera and "zoom.frozen" not in zoom.faults else None
        return _Live(frame, {}, zoom.hidden) if frame else None

    def rest() -> float:
        return pace.rest(sum(each.camera.dropped for each in api.parts.pipelines.values()))

    @cache
    def viewfinder(wide: str | None) -> Viewfinder:
        return Viewfinder(partial(take_wide, wide) if wide else take_zoom, rest)

    @router.get("/live/{role}")
    async def live(
        role: Literal["wide", "zoom"], after: float | None = None, camera: str | None = None
    ) -> Response:
        if not (shot := await viewfinder(api.pipeline(camera).name if role == "wide" else None).next(after)):
            return Response(status_code=204)
        return Response(shot.jpeg, 200, {"X-Frame": repr(shot.t), "X-Overlay": shot.overlay}, "image/jpeg")

    @router.put("/aim", status_code=204)
    async def aim(target: Aim) -> None:
        move = asyncio.wrap_future(api.head.aim(Box(*target.box), api.pipeline(target.camera).name))
        try:
            await asyncio.wait_for(asyncio.shield(move), _AIM_S)
        except TimeoutError:
            raise HTTPException(504, "the zoom camera is busy, and has not got there yet") from None
        except OSError as error:
            raise FlamewatchError(f"the zoom camera cannot be reached: {error.strerror}") from None

    @router.delete("/aim", status_code=204)
    async def release() -> None:
        api.head.release()

    return router


def _rounded(values: tuple[float, ...]) -> list[float]:
    return [round(float(value), 4) for value in values]
