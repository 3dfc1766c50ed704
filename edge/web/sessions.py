"""Browsers that have logged in. They outlast a restart, or a screen on the wall would miss the next alarm."""

import logging
import secrets
import threading
from pathlib import Path

from edge.errors import FlamewatchError
from edge.record import Record
from edge.section import Section
from edge.web.accounts import Account, Accounts, token_digest

IDLE_S = 12 * 3600.0  # an open page is never idle
_NOTE_USE_S = 600.0
_MOST_FOR_A_USER = 100

log = logging.getLogger(__name__)


class _Session(Section):
    name: str
    credential: str  # follows the account's digest, so that a new password ends the session
    used: float


class _SessionsFile(Record):
    sessions: dict[str, _Session] = {}  # noqa: RUF012 - pydantic copies it


def csrf_token(cookie: str) -> str:
    return token_digest(f"csrf {cookie}")


class Sessions:
    """Times are on the wall clock. Only `save` touches the disk."""

    def __init__(self, state_dir: Path, accounts: Accounts) -> None:
        self._path = state_dir / "sessions.json"
        self._accounts = accounts
        self._lock = threading.Lock()
        self._unsaved = False
        try:
            self._sessions = dict(_SessionsFile.read(self._path).sessions)
        except FlamewatchError as error:
            log.warning("Everybody must log in again: %s", error)
            self._sessions = {}

    def begin(self, account: Account, now: float) -> str:
        """Gives the cookie, of which only a hash is kept."""
        cookie = secrets.token_urlsafe(32)
        session = _Session(name=account.name, credential=token_digest(account.digest), used=now)
        with self._lock:
            live = {key: each for key, each in self._sessions.items() if now - each.used < IDLE_S}
            own = [key for key, each in live.items() if each.name == account.name]
            if len(own) >= _MOST_FOR_A_USER:
                del live[min(own, key=lambda key: live[key].used)]
            self._sessions, self._unsaved = live | {token_digest(cookie): session}, True
        return cookie

    def account(self, cookie: str, now: float) -> Account | None:
        key = token_digest(cookie)
        with self._lock:
            session = self._sessions.get(key)
            if session is None or now - session.used >= IDLE_S:
                return None
            if abs(now - session.used) > _NOTE_USE_S:
                self._sessions[key], self._unsaved = session.model_copy(update={"used": now}), True
        account = self._accounts.named(session.name)
        return account if account and token_digest(account.digest) == session.credential else None

    def end(self, cookie: str) -> None:
        with self._lock:
            self._unsaved |= self._sessions.pop(token_digest(cookie), None) is not None

    def save(self) -> None:
        with self._lock:
            file = _SessionsFile(sessions=self._sessions) if self._unsaved else None
            self._unsaved = False
        try:
            if file:
                file.write(self._path)
        except FlamewatchError as error:  # a full disk must not keep anybody out
            log.warning("Logins will not outlast a restart: %s", error)
