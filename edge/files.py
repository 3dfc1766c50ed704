"""Writing a file whole, and having the state folder to oneself."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from edge.errors import FlamewatchError


def write_whole(path: Path, content: bytes, private: bool = True) -> None:
    with writing_whole(path, private, parents=True) as file:
        file.write(content)


@contextmanager
def writing_whole(path: Path, private: bool = True, parents: bool = False) -> Iterator[BinaryIO]:
    """After a power cut the file is either the old one or the new. A private one is for its owner alone."""
    draft, mode = path.parent / f"{path.name}.part", 0o600 if private else 0o666
    try:
        if parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)  # one left in a shared folder may be a link, or open to all
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise FlamewatchError(f"cannot write {path}: {error.strerror}") from None
        raise


def lock_folder(state_dir: Path, holder: str) -> ExitStack:
    """Close the result to let go."""
    lock = ExitStack()
    try:
        state_dir.mkdir(parents=True, exist_ok=True)
        folder = os.open(state_dir, os.O_RDONLY)
        lock.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise FlamewatchError(f"another {holder} is already running on {state_dir}") from None
    except OSError:
        pass  # the store reports a bad disk, and alarms go out without one
    return lock
