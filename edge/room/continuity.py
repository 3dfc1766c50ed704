"""Whether the room has had every event of one unit's incidents. Pure.

Each of the unit's messages names the last such event that the broker took from it.
"""

import math
from datetime import datetime

from edge.model.wire import new_id
from edge.notify.mqtt_resend import ResendRequest
from edge.section import Section

ASK_AGAIN_S = 20.0
_HOPEFUL_ASKS = 3


class Mark(Section):
    """Up to this event, and this time on the unit's clock, nothing is missing."""

    event: str = ""
    time: datetime


class Continuity:
    def __init__(self, mark: Mark) -> None:
        self.mark = mark
        self._last = mark.event
        self._request: ResendRequest | None = None
        self._stirred = -math.inf  # when it was last asked, or answered
        self._asks = 0

    @property
    def mending(self) -> bool:
        return self._request is not None and self._asks <= _HOPEFUL_ASKS

    def follow(self, previous: str | None, event: str | None = None) -> None:
        if previous is None:  # the unit cannot be asked
            return
        if self._last not in (previous, event):
            self._request, self._asks = ResendRequest(action="resend", id=new_id(), since=self.mark.time), 0
        self._last = event or previous

    def caught_up(self, time: datetime) -> None:
        """The unit has nothing older left to send."""
        if not self._request and self._last != self.mark.event:
            self.mark = Mark(event=self._last, time=time)

    def due_request(self, t: float) -> ResendRequest | None:
        if not self._request or t - self._stirred < ASK_AGAIN_S:
            return None
        self._stirred, self._asks = t, self._asks + 1
        return self._request

    def take_answer(self, t: float, ends: str | None = None) -> None:
        self._stirred = -math.inf if ends else t
        if self._request and self._request.id == ends:
            self._request = None
