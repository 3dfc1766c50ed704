"""The application that the console and the room share."""

import secrets
from collections.abc import Iterable
from pathlib import Path

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException as RoutingError

from edge.errors import FlamewatchError
from edge.section import Section
from edge.web.accounts import Accounts
from edge.web.backend import Backend, Switchboard
from edge.web.exporter import Exports
from edge.web.guard import Guard, refusal
from edge.web.incidents import incident_routes
from edge.web.log import log_routes
from edge.web.login import login_routes
from edge.web.sessions import Sessions

STATIC = Path(__file__).with_name("static")
QUIET_S = 0.75  # the state is sent at least this often, so that a page can tell silence from calm


class Position(Section):
    on: bool


def build_app(
    backend: Backend,
    routers: Iterable[APIRouter],
    switchboard: Switchboard,
    accounts: Accounts,
    sessions: Sessions,
    port: int,
) -> FastAPI:
    app = FastAPI(
        title="Flamewatch", version="1", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None
    )
    cookie_name = f"flamewatch-{port}"  # browsers share one host's cookies among its ports
    app.add_middleware(Guard, accounts=accounts, sessions=sessions, cookie_name=cookie_name)
    for kind in (RoutingError, RequestValidationError, FlamewatchError):
        app.add_exception_handler(kind, _explain)
    run = secrets.token_hex(4)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/api/state")
    async def state(after: str = "") -> Response:
        of_run, _, count = after.partition("-")
        since = int(count) if of_run == run and count.isdecimal() and len(count) < 20 else None
        if since is not None:
            await backend.changes.wait(since, QUIET_S)
        cursor = f"{run}-{backend.changes.count}"  # read first: at worst a change is sent twice
        about = {"cursor": cursor, "revision": f"{run}-{backend.store.revision}"}
        return JSONResponse(about | backend.snapshot(since) | {"switches": switchboard.to_json()})

    @app.put("/api/demo/{name}", status_code=204)
    def switch(name: str, position: Position) -> None:
        switchboard.turn(name, position.on)
        backend.changes.announce()

    exports = Exports(backend.store.state_dir)
    for router in (
        *routers,
        login_routes(backend, accounts, sessions, cookie_name),
        incident_routes(backend, exports),
        log_routes(backend, exports),
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


async def _explain(_: Request, error: Exception) -> Response:
    """One line, which never repeats what was sent: it may be a password."""
    if isinstance(error, RoutingError):
        return refusal(HTTPException(error.status_code, error.detail, dict(error.headers or {})))
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = [part for part in first["loc"][1:] if isinstance(part, str)]
        return refusal(HTTPException(422, ": ".join([*place, first["msg"].removeprefix("Value error, ")])))
    return refusal(HTTPException(409, str(error)))
