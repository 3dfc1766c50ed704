"""A copy of the database at one moment, made beside the unit that writes it."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from edge.errors import FlamewatchError
from edge.store.database import FILE_NAME, Database, is_damage

_PAGES_AT_ONCE = 2000  # under one lock
_MOST_RESTARTS = 5


class DamagedHistory(FlamewatchError):
    pass


class _TooBusy(Exception):
    pass


def snapshot(state_dir: Path, copy: Path) -> bool:
    """Returns whether there is a database."""
    path, steps = state_dir / FILE_NAME, 0

    def count_step(status: int, remaining: int, total: int) -> None:
        nonlocal steps
        if (steps := steps + 1) > _MOST_RESTARTS * (total // _PAGES_AT_ONCE + 1) and remaining:
            raise _TooBusy

    try:
        if not (path.exists() and path.stat().st_size):
            return False
        with closing(Database(path, create=False).connection) as live, closing(sqlite3.connect(copy)) as to:
            to.execute("PRAGMA synchronous = OFF")
            # Each write of the unit's starts the copy again. In the end its writes must wait, in memory.
            with suppress(_TooBusy):
                live.backup(to, pages=_PAGES_AT_ONCE, progress=count_step)
                steps = 0
            if steps:
                live.backup(to)
            if to.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
    except sqlite3.Error as error:
        raise (DamagedHistory if is_damage(error) else FlamewatchError)(
            f"cannot copy {path}: {error}"
        ) from None
    except OSError as error:
        raise FlamewatchError(f"cannot copy {path}: {error.strerror}") from None
    return True
