"""An export, made by a process of its own: seconds of pure Python would keep the GIL from the detector."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from pydantic import TypeAdapter

from edge.errors import FlamewatchError
from edge.store.export import WRITERS
from edge.store.history import History, Query

_ORDER = TypeAdapter(tuple[Path, str, Query, str | None])


async def exported(state_dir: Path, suffix: str, query: Query, incident: str | None) -> AsyncIterator[bytes]:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(sys.executable, "-Pm", __name__, stdin=pipe, stdout=pipe)
    assert process.stdin and process.stdout
    try:
        process.stdin.write(_ORDER.dump_json((state_dir, suffix, query, incident)))
        process.stdin.close()
        while chunk := await process.stdout.read(2**16):
            yield chunk
        if await process.wait():
            raise ConnectionAbortedError("the export failed")  # so the download does too, and is not kept
    finally:
        if process.returncode is None:
            process.kill()


def _export() -> None:
    state_dir, suffix, query, incident = _ORDER.validate_json(sys.stdin.buffer.read())
    try:
        with History(state_dir) as history, os.fdopen(sys.stdout.fileno(), "wb") as output:
            WRITERS[suffix](
                history, [history.incident(incident)] if incident else history.search(query), output
            )
    except FlamewatchError as error:
        sys.exit(f"Cannot export: {error}")


if __name__ == "__main__":
    _export()
