"""What the store hands a starting unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from edge.clock import Instant
from edge.model.events import Event
from edge.model.incident import Incident
from edge.model.wire import Id, Time, Wire
from edge.region import Box

_CLOCKS_AGREE_S = 2.0


class LastSeen(Wire, frozen=True):
    t: float
    parts: tuple[Box, ...]
    area: float


class Checkpoint(Wire, frozen=True):
    """What an orderly stop leaves once all is stored, so that a quick restart needs no new alarm."""

    t: float
    utc: Time
    flames: dict[Id, LastSeen]  # by incident

    def same_clock(self, now: Instant) -> bool:
        """A reboot starts the monotonic clock afresh, and then nothing tells how long the unit was down."""
        return abs((now.t - self.t) - (now.utc - self.utc).total_seconds()) < _CLOCKS_AGREE_S


@dataclass
class Stored:
    incidents: list[Incident] = field(default_factory=list)  # those open
    events: list[Event] = field(default_factory=list)  # of those
    standing: list[Event] = field(default_factory=list)  # the beginnings of troubles and pauses
    waiting: list[tuple[str, Event]] = field(default_factory=list)  # undelivered, with the channel's name
    last_number: int = 0
    signalled: dict[str, list[int]] = field(default_factory=dict)  # DC-09 zones that are yet to be restored


def successors(old: Mapping[str, str | None], new: Mapping[str, str | None]) -> dict[str, str]:
    """Which channel takes over each one's backlog, given their addresses by name.

    A backlog follows its address, since removing a table renames those after it. Failing that it follows its
    name, so that it reaches a corrected address.
    """
    heirs = {name: name for name in old if name in new and old[name] == new[name]}
    for name, address in old.items():
        free = (each for each in new if new[each] == address and each not in heirs.values())
        if address and name not in heirs and (heir := next(free, None)):
            heirs[name] = heir
    return heirs | {name: name for name in old if name in new and name not in (*heirs, *heirs.values())}
