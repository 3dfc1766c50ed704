"""Logging in and out."""

import asyncio
import logging
import time
from collections import Counter
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import Field

from edge.model.event_type import EventType
from edge.section import Section
from edge.store.writer import StoreWriter
from edge.web.accounts import LONGEST_NAME, LONGEST_PASSWORD, Account, Accounts, name_key
from edge.web.backend import Backend
from edge.web.guard import NO_USERS, User, address_of, too_often
from edge.web.limits import Allowance, Guesses
from edge.web.sessions import Sessions, csrf_token

_COOKIE_S = 400 * 86400  # the most that browsers allow; the session itself ends when it is idle

log = logging.getLogger(__name__)


class Login(Section):
    name: str = Field("", max_length=2 * LONGEST_NAME)
    password: str = Field("", max_length=LONGEST_PASSWORD)
    token: str = Field("", max_length=LONGEST_PASSWORD)


class LoginAudit:
    """Logs so many for each user and outcome, and then counts: a flood must not crowd the history out."""

    def __init__(self, store: StoreWriter) -> None:
        self._store = store
        self._allowance = Allowance(10, 600.0)
        self._unlogged = Counter[tuple[bool, str | None]]()

    def note(self, accepted: bool, account: Account | None, address: str, t: float) -> None:
        """A name that is no user's is never logged: it may be a password."""
        key = (accepted, name := account.name if account else None)
        if self._allowance.take(key, t):
            self._unlogged[key] += 1
            return
        type = EventType.LOGIN_ACCEPTED if accepted else EventType.LOGIN_REFUSED
        summary = f"{'Login' if accepted else 'Refused login'} from {address}"
        if unlogged := self._unlogged.pop(key, None):
            summary += f", after {unlogged} more that are not listed,"
        self._store.audit(type, summary, name or "an unknown user", address=address, unlogged=unlogged)


def login_routes(backend: Backend, accounts: Accounts, sessions: Sessions, cookie_name: str) -> APIRouter:
    router, guesses, audit = APIRouter(prefix="/api/session"), Guesses(), LoginAudit(backend.store)
    hashing = asyncio.Lock()  # one at a time, so that logins take at most one core and 16 MB

    def describe(account: Account, cookie: str) -> dict[str, Any]:
        csrf = csrf_token(cookie) if cookie else None
        return {"name": account.name, "role": account.role, "kind": backend.kind, "csrf": csrf}

    @router.post("")
    async def log_in(login: Login, request: Request, response: Response) -> dict[str, Any]:
        if not accounts.all():
            raise HTTPException(401, NO_USERS)
        address, name = address_of(request), name_key(login.name)
        if wait := guesses.attempt(address, name, time.monotonic()):
            audit.note(False, accounts.named(name), address, time.monotonic())
            raise too_often(wait, "wrong passwords")
        if login.token:
            account = accounts.with_token(login.token)
        else:
            async with hashing:
                account = await asyncio.to_thread(accounts.with_password, login.name, login.password)
        audit.note(bool(account), account or accounts.named(name), address, time.monotonic())
        if account is None:
            log.warning("A login from %r was refused", address)  # not the name: it may be a password
            raise HTTPException(401, "that link is not valid" if login.token else "wrong name or password")
        guesses.right(address, name)
        log.info("%r logged in from %r", account.name, address)
        cookie, secure = sessions.begin(account, time.time()), request.url.scheme == "https"
        response.set_cookie(cookie_name, cookie, _COOKIE_S, secure=secure, httponly=True, samesite="strict")
        return describe(account, cookie)

    @router.get("")
    async def who_am_i(user: User, request: Request) -> dict[str, Any]:
        return describe(user, request.state.cookie)

    @router.delete("", status_code=204)
    async def log_out(request: Request, response: Response) -> None:
        sessions.end(request.state.cookie)
        response.delete_cookie(cookie_name)

    return router
