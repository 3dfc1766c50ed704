"""The log: searching and exporting it, and its pictures."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi import Query as Parameter
from fastapi.responses import FileResponse, JSONResponse

from edge.errors import FlamewatchError
from edge.store import held
from edge.store.evidence import is_readable
from edge.store.log import Log, LogEntry, LogQuery
from edge.web.backend import Backend
from edge.web.exporter import Exports, LogOrder
from edge.web.parameters import Moment, Words


async def _query(
    kind: Annotated[list[str] | None, Parameter(max_length=50)] = None,
    search: Words = None,
    camera: Words = None,
    unit: Words = None,
    since: Moment = None,
    until: Moment = None,
) -> LogQuery:
    try:
        return LogQuery(search or "", tuple(kind or ()), camera, unit, since, until)
    except FlamewatchError as error:
        raise HTTPException(422, str(error)) from None


_Filters = Annotated[LogQuery, Depends(_query)]


def log_routes(backend: Backend, exports: Exports) -> APIRouter:
    router, state_dir = APIRouter(prefix="/api/log"), backend.store.state_dir

    @router.get("")
    def search_log(
        query: _Filters,
        after: Annotated[int | None, Parameter(ge=1, lt=2**63)] = None,
        limit: Annotated[int, Parameter(ge=1, le=500)] = 50,
    ) -> Response:
        with Log(state_dir) as log:
            found = list(log.search(replace(query, older_than=after), limit + 1))
        page = list(map(_shown, found[:limit]))
        return JSONResponse({"entries": page, "next": page[-1]["seq"] if found[limit:] else None})

    @router.get("/pictures/{event}")
    def picture(event: str) -> Response:
        if is_readable(file := held.picture_file(state_dir, event)):
            return FileResponse(file)
        raise HTTPException(404, "that picture is not kept")

    @router.get("/export/{format}")
    async def export_log(format: Literal["csv", "jsonl", "zip"], query: _Filters) -> Response:
        return exports.response(format, LogOrder(log=query))

    return router


def _shown(entry: LogEntry) -> dict[str, Any]:
    return entry.to_json() | {"picture": entry.picture and f"/api/log/pictures/{entry.event.id}"}
