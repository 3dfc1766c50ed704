"""What every request passes before any route sees it. A route is closed unless it is named here."""

import asyncio
import math
import secrets
import time
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edge.web.accounts import Account, Accounts
from edge.web.limits import Allowance
from edge.web.roles import Role
from edge.web.sessions import Sessions, csrf_token

MAX_BODY = 64 * 1024
NO_USERS = "there are no users yet; make one with: flamewatch users add NAME"
_BODY_S = 10.0
_SESSION = "/api/session"
_OPEN_PAGES = ("/", "/health", "/metrics")  # /metrics has a token of its own
_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
_HEADERS = (
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def refusal(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def too_often(wait: float, what: str) -> HTTPException:
    seconds = math.ceil(wait)
    return HTTPException(429, f"too many {what}; wait {seconds} s", {"Retry-After": str(seconds)})


async def _user(request: Request) -> Account:
    account: Account = request.state.account
    return account


User = Annotated[Account, Depends(_user)]


class Guard:
    def __init__(self, app: ASGIApp, accounts: Accounts, sessions: Sessions, cookie_name: str) -> None:
        self._app = app
        self._accounts = accounts
        self._sessions = sessions
        self._cookie_name = cookie_name
        self._strangers = Allowance(300, 1 / 30)
        self._reads = Allowance(2000, 1 / 400)
        self._acts = Allowance(300, 1 / 10)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        request = Request(scope, receive)
        try:
            self._admit(request)
            if request.method != "GET":
                receive = await _with_body_read(request)
        except HTTPException as error:
            await refusal(error)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _admit(self, request: Request) -> None:
        path, reads = request.scope["path"], request.method in ("GET", "HEAD")
        account, cookie = self._identify(request)
        allowance = self._strangers if account is None else self._reads if reads else self._acts
        if wait := allowance.take(address_of(request), time.monotonic()):
            raise too_often(wait, "requests")
        if not reads and request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise HTTPException(403, "this request came from another site")
        if reads and (path in _OPEN_PAGES or path.startswith("/static/")):
            return
        if (request.method, path) == ("POST", _SESSION):
            return
        if account is None:
            why = "log in first" if self._accounts.all() else NO_USERS
            raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})
        request.state.account, request.state.cookie = account, cookie
        if reads:
            return
        offered = request.headers.get("x-csrf-token", "").encode()
        if cookie and not secrets.compare_digest(offered, csrf_token(cookie).encode()):
            raise HTTPException(403, "the page is out of date; reload it")
        if account.role is not Role.OPERATOR and path != _SESSION:
            raise HTTPException(403, "only an operator may do this")

    def _identify(self, request: Request) -> tuple[Account | None, str]:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._accounts.with_token(token.strip()), ""
        cookie = request.cookies.get(self._cookie_name, "")
        return self._sessions.account(cookie, time.time()), cookie


async def _with_body_read(request: Request) -> Receive:
    too_large = HTTPException(413, f"a request may have at most {MAX_BODY} bytes", {"Connection": "close"})
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    body, more = b"", True
    try:
        async with asyncio.timeout(_BODY_S):
            while more:
                message = await request.receive()
                if message["type"] != "http.request":
                    raise HTTPException(400, "the request was cut short")
                body, more = body + message.get("body", b""), message.get("more_body", False)
                if len(body) > MAX_BODY:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, "the request came too slowly", {"Connection": "close"}) from None
    if body and not request.headers.get("content-type", "").startswith("application/json"):
        raise HTTPException(415, "send the body as application/json")  # which no other site's form can
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive
