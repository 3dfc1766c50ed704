"""An export, made by a process of its own: seconds of pure Python would keep the GIL from the detector."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from datetime import date
from pathlib import Path
from typing import IO, TYPE_CHECKING

from pydantic import BaseModel, TypeAdapter

from edge.errors import FlamewatchError
from edge.store.export import WRITERS
from edge.store.history import History, Query
from edge.store.log import Log, LogQuery
from edge.store.log_export import LOG_WRITERS

if TYPE_CHECKING:
    from fastapi import Response

_MOST_AT_ONCE = 2
_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson", "zip": "application/zip"}


class IncidentsOrder(BaseModel):
    incidents: Query
    only: str | None  # an id

    def write(self, state_dir: Path, suffix: str, output: IO[bytes]) -> None:
        with History(state_dir) as history:
            chosen = [history.incident(self.only)] if self.only else history.search(self.incidents)
            WRITERS[suffix](history, chosen, output)


class LogOrder(BaseModel):
    log: LogQuery

    def write(self, state_dir: Path, suffix: str, output: IO[bytes]) -> None:
        with Log(state_dir) as log:
            LOG_WRITERS[suffix](log.search(self.log), output)


_JOB = TypeAdapter(tuple[Path, str, IncidentsOrder | LogOrder])


class Exports:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._running = 0

    def response(self, format: str, order: IncidentsOrder | LogOrder) -> "Response":
        from fastapi import HTTPException  # which the exporting process need not load
        from fastapi.responses import StreamingResponse

        if self._running >= _MOST_AT_ONCE:
            raise HTTPException(429, "other exports are running; try again when they end")
        name = f"{'log' if isinstance(order, LogOrder) else 'incidents'}-{date.today()}.{format}"
        saving = {"Content-Disposition": f'attachment; filename="{name}"'}
        content = self._content(_JOB.dump_json((self._state_dir, f".{format}", order)))
        return StreamingResponse(content, headers=saving, media_type=_TYPES[format])

    async def _content(self, job: bytes) -> AsyncIterator[bytes]:
        pipe, process = asyncio.subprocess.PIPE, None
        self._running += 1
        try:
            command = (sys.executable, "-Pm", __name__)
            process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
            assert process.stdin and process.stdout
            process.stdin.write(job)
            process.stdin.close()
            while chunk := await process.stdout.read(2**16):
                yield chunk
            if await process.wait():
                raise ConnectionAbortedError("the export failed")  # so the download does too, and is not kept
        finally:
            self._running -= 1
            if process and process.returncode is None:
                process.kill()


def _export() -> None:
    state_dir, suffix, order = _JOB.validate_json(sys.stdin.buffer.read())
    try:
        with os.fdopen(sys.stdout.fileno(), "wb") as output:
            order.write(state_dir, suffix, output)
    except FlamewatchError as error:
        sys.exit(f"Cannot export: {error}")


if __name__ == "__main__":
    _export()
