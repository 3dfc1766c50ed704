"""One HTTP connection, within limits that uvicorn does not set."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST = 400
MOST_FROM_ONE_ADDRESS = 100
PATIENCE_S = 15.0


class Connection(H11Protocol):
    """Dropped if it brings no request, or takes none of an answer, for a whole spell of patience."""

    _resumptions = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch = self.loop.call_later(PATIENCE_S, self._check, self._progress())
        addresses = [
            each.client and each.client[0] for each in self.connections if isinstance(each, Connection)
        ]
        same = addresses.count(self.client and self.client[0])
        if len(self.connections) > MOST or same > MOST_FROM_ONE_ADDRESS:
            transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def resume_writing(self) -> None:
        self._resumptions += 1
        super().resume_writing()

    def _progress(self) -> object:
        """Equal at two checks only if the client kept us waiting all the time between them."""
        unsent = self.transport.get_write_buffer_size()
        answering = self.cycle and not self.cycle.response_complete and not unsent
        return object() if answering else (self.cycle, unsent, self._resumptions)

    def _check(self, before: object) -> None:
        if (now := self._progress()) == before:
            self.transport.abort()
        else:
            self._watch = self.loop.call_later(PATIENCE_S, self._check, now)
