"""Who may log in. Only hashes of passwords and tokens are kept."""

import hashlib
import secrets
import unicodedata
from pathlib import Path

from edge.errors import FlamewatchError
from edge.record import Record
from edge.section import Section
from edge.web.roles import Role

FILE_NAME = "accounts.json"
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 256
LONGEST_NAME = 100


class Account(Section):
    name: str
    role: Role
    salt: str | None = None  # none for a token, which is too random to need one
    digest: str


class _AccountsFile(Record):
    accounts: tuple[Account, ...] = ()


def name_key(name: str) -> str:
    """A phone capitalises the first letter and adds a space, and neither makes another name."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _password_digest(password: str, salt: str) -> str:
    # Of OWASP's equivalent scrypt settings, one that takes only 16 MB.
    text = unicodedata.normalize("NFKC", password).encode(errors="replace")
    return hashlib.scrypt(text, salt=salt.encode(), n=2**14, r=8, p=5, dklen=32).hex()


class Accounts:
    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / FILE_NAME
        self._accounts: dict[str, Account] = {}

    def load(self) -> "Accounts":
        """If the file cannot be read, the accounts stay as they were."""
        self._accounts = {name_key(each.name): each for each in _AccountsFile.read(self._path).accounts}
        return self

    def all(self) -> list[Account]:
        return list(self._accounts.values())

    @property
    def has_password(self) -> bool:
        return any(account.salt for account in self.all())

    def named(self, name: str) -> Account | None:
        return self._accounts.get(name_key(name))

    def with_token(self, token: str) -> Account | None:
        digest = token_digest(token)
        return next((each for each in self.all() if not each.salt and each.digest == digest), None)

    def with_password(self, name: str, password: str) -> Account | None:
        """Slow on purpose, and as slow for an unknown name."""
        account = self.named(name)
        digest = _password_digest(password, account.salt if account and account.salt else "")
        return account if account and secrets.compare_digest(digest, account.digest) else None

    def set_password(self, name: str, role: Role, password: str) -> None:
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise FlamewatchError(f"a password has from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")
        if len(set(password)) < 5 or name_key(password) in (name_key(name), "flamewatch", "1234567890"):
            raise FlamewatchError("that password is too easy to guess; try a few unrelated words")
        salt = secrets.token_hex(16)
        self._put(Account(name=name.strip(), role=role, salt=salt, digest=_password_digest(password, salt)))

    def make_token(self, name: str, role: Role) -> str:
        token = f"fw_{secrets.token_urlsafe(32)}"
        self._put(Account(name=name.strip(), role=role, digest=token_digest(token)))
        return token

    def remove(self, name: str) -> None:
        if not self._accounts.pop(name_key(name), None):
            raise FlamewatchError(f"there is no user named {name!r}")
        self._save()

    def _put(self, account: Account) -> None:
        if not (0 < len(account.name) <= LONGEST_NAME and account.name.isprintable()):
            raise FlamewatchError(f"a name has from 1 to {LONGEST_NAME} printable characters")
        self._accounts[name_key(account.name)] = account
        self._save()

    def _save(self) -> None:
        _AccountsFile(accounts=tuple(self.all())).write(self._path)
