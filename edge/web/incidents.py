"""Incidents: searching, showing, exporting and acting on them."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi import Query as Parameter
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from pydantic import AwareDatetime

from edge.errors import FlamewatchError
from edge.model.commands import IncidentCommand
from edge.model.incident import Incident
from edge.section import Section
from edge.store.evidence import file_name, folder_of, is_kept, key_files
from edge.store.history import Entry, History, Query
from edge.web.backend import Backend, media_url
from edge.web.exporter import exported
from edge.web.guard import User

_MOST_EXPORTS = 2
_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson", "zip": "application/zip"}
_Text = Annotated[str | None, Parameter(max_length=200)]


class Reset(Section):
    false_alarm: bool = False


async def _query(
    search: _Text = None,
    unit: _Text = None,
    since: AwareDatetime | None = None,
    until: AwareDatetime | None = None,
    only: Literal["open", "false"] | None = None,
) -> Query:
    if any(time and not 1970 <= time.year < 9999 for time in (since, until)):
        raise HTTPException(422, "that date is out of range")
    return Query(search or "", unit, since, until, only == "open", only == "false")


_Filters = Annotated[Query, Depends(_query)]


def incident_routes(backend: Backend) -> APIRouter:
    router, exports = APIRouter(prefix="/api"), list[Query]()

    def find(id: str) -> Incident:
        if incident := backend.open_incident(id):  # which needs no disk
            return incident
        with History(backend.store.state_dir) as history:
            try:
                return history.incident(id)
            except FlamewatchError as error:
                raise HTTPException(404, str(error)) from None

    def entries(incident: Incident) -> list[Entry]:
        with History(backend.store.state_dir) as history:
            return history.entries(incident)

    @router.get("/incidents")
    def search(
        query: _Filters, after: _Text = None, limit: Annotated[int, Parameter(ge=1, le=500)] = 50
    ) -> Response:
        with History(backend.store.state_dir) as history:
            found = list(history.search(replace(query, older_than=after), limit + 1))
        page = [incident.to_json() for incident in found[:limit]]
        return JSONResponse({"incidents": page, "next": page[-1]["id"] if found[limit:] else None})

    @router.get("/incidents/{id}")
    def show(id: str) -> dict[str, Any]:
        incident, events, urls = find(id), [], dict[tuple[str, str], str]()
        for entry in entries(incident):
            files = {}
            for name, file in entry.files.items():
                # The size tells the whole clip from the lead-up that it replaces.
                url = f"{media_url(incident, entry.event.id, name)}?size={file.stat().st_size}"
                files[name.partition(".")[0]] = urls[entry.event.id, name] = url
            events.append(entry.to_json() | {"files": files})
        media = {role: urls[file] for role, file in key_files(incident).items() if file in urls}
        return incident.to_json() | {"media": media, "events": events}

    @router.get("/incidents/{id}/events/{event}/{name}")
    def evidence(id: str, event: str, name: Literal["wide.jpg", "zoom.jpg", "clip.mp4"]) -> Response:
        incident = find(id)
        file = folder_of(backend.store.state_dir, incident.number, incident.id) / file_name(event, name)
        if name.endswith(".jpg") and (picture := backend.store.unsaved_file(file)):
            return Response(picture, media_type="image/jpeg")
        if is_kept(file):
            return FileResponse(file)
        raise HTTPException(404, "that file is not kept")

    def act(id: str, **command: Any) -> None:
        incident = find(id)
        backend.command(incident, IncidentCommand(incident=incident.number, incident_id=id, **command))

    @router.post("/incidents/{id}/acknowledge", status_code=204)
    def acknowledge(id: str, user: User) -> None:
        act(id, action="acknowledge", by=user.name)

    @router.post("/incidents/{id}/reset", status_code=204)
    def reset(id: str, user: User, how: Reset | None = None) -> None:
        act(id, action="reset", by=user.name, false_alarm=bool(how and how.false_alarm))

    @router.get("/export/{format}")
    async def export(
        format: Literal["csv", "jsonl", "zip"], query: _Filters, incident: _Text = None
    ) -> Response:
        if incident:
            await asyncio.to_thread(find, incident)  # while it can still be refused
        if len(exports) >= _MOST_EXPORTS:
            raise HTTPException(429, "other exports are running; try again when they end")

        async def content() -> AsyncIterator[bytes]:
            exports.append(query)
            try:
                async for chunk in exported(backend.store.state_dir, f".{format}", query, incident):
                    yield chunk
            finally:
                exports.remove(query)

        saving = {"Content-Disposition": f'attachment; filename="incidents-{date.today()}.{format}"'}
        return StreamingResponse(content(), headers=saving, media_type=_TYPES[format])

    return router
