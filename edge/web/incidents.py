"""Incidents: searching, showing, exporting and acting on them."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi import Query as Parameter
from fastapi.responses import FileResponse, JSONResponse

from edge.errors import FlamewatchError
from edge.model.commands import IncidentCommand, MediaAction
from edge.model.incident import Incident
from edge.section import Section
from edge.store.evidence import file_name, folder_of, is_readable, key_files
from edge.store.history import History, Query
from edge.web.accounts import Account
from edge.web.backend import Backend, media_url
from edge.web.exporter import Exports, IncidentsOrder
from edge.web.guard import User
from edge.web.parameters import Moment, Words

_LOGGED_WITHIN_S = 1.0


class Reset(Section):
    false_alarm: bool = False


async def _query(
    search: Words = None,
    unit: Words = None,
    since: Moment = None,
    until: Moment = None,
    only: Literal["open", "false"] | None = None,
) -> Query:
    return Query(search or "", unit, since, until, only == "open", only == "false")


_Filters = Annotated[Query, Depends(_query)]


def incident_routes(backend: Backend, exports: Exports) -> APIRouter:
    router = APIRouter(prefix="/api")

    def find(id: str) -> Incident:
        if incident := backend.open_incident(id):  # which needs no disk
            return incident
        with History(backend.store.state_dir) as history:
            try:
                return history.incident(id)
            except FlamewatchError as error:
                raise HTTPException(404, str(error)) from None

    @router.get("/incidents")
    def search(
        query: _Filters, after: Words = None, limit: Annotated[int, Parameter(ge=1, le=500)] = 50
    ) -> Response:
        with History(backend.store.state_dir) as history:
            found = list(history.search(replace(query, older_than=after), limit + 1))
        page = [incident.to_json() for incident in found[:limit]]
        return JSONResponse({"incidents": page, "next": page[-1]["id"] if found[limit:] else None})

    @router.get("/incidents/{id}")
    def show(id: str) -> dict[str, Any]:
        incident, events, urls = find(id), [], dict[tuple[str, str], str]()
        with History(backend.store.state_dir) as history:
            entries, kept = history.entries(incident), history.is_kept(incident)
        for entry in entries:
            files = {}
            for name, file in entry.files.items():
                # The size tells the whole clip from the lead-up that it replaces.
                url = f"{media_url(incident, entry.event.id, name)}?size={file.stat().st_size}"
                files[name.partition(".")[0]] = urls[entry.event.id, name] = url
            events.append(entry.to_json() | {"files": files})
        media = {role: urls[file] for role, file in key_files(incident).items() if file in urls}
        return incident.to_json() | {"kept": kept, "media": media, "events": events}

    @router.get("/incidents/{id}/events/{event}/{name}")
    def evidence(id: str, event: str, name: Literal["wide.jpg", "zoom.jpg", "clip.mp4"]) -> Response:
        incident = find(id)
        file = folder_of(backend.store.state_dir, incident.number, incident.id) / file_name(event, name)
        if name.endswith(".jpg") and (picture := backend.store.unsaved_file(file)):
            return Response(picture, media_type="image/jpeg")
        if is_readable(file):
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

    @router.delete("/incidents/{id}/false-alarm", status_code=204)
    def unmark(id: str, user: User) -> None:
        act(id, action="unmark", by=user.name)

    def act_on_media(id: str, action: MediaAction, user: Account) -> None:
        backend.store.act_on_media(find(id), action, user.name)
        backend.store.flush(_LOGGED_WITHIN_S)

    @router.put("/incidents/{id}/keep", status_code=204)
    def keep(id: str, user: User) -> None:
        act_on_media(id, "keep", user)

    @router.delete("/incidents/{id}/keep", status_code=204)
    def release(id: str, user: User) -> None:
        act_on_media(id, "release", user)

    @router.delete("/incidents/{id}/media", status_code=204)
    def delete_media(id: str, user: User) -> None:
        act_on_media(id, "delete", user)

    @router.get("/export/{format}")
    async def export(
        format: Literal["csv", "jsonl", "zip"], query: _Filters, incident: Words = None
    ) -> Response:
        if incident:
            await asyncio.to_thread(find, incident)  # while it can still be refused
        return exports.response(format, IncidentsOrder(incidents=query, only=incident))

    return router
