"""Writing a file whole, and having the state folder to oneself."""

import fcntl
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from edge.errors import FlamewatchError


def write_whole(path: Path, content: bytes, private: bool = True) -> None:
    """After a power cut the file is either the old one or the new. A private one is for its owner alone."""
    draft, mode = path.with_suffix(".part"), 0o600 if private else 0o666
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise FlamewatchError(f"cannot write {path}: {error.strerror}") from None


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
