"""One channel's queue: what to send next, and when. Pure; times are monotonic seconds.

Events form lanes, one for each incident and one for everything else, and a lane keeps its order.
Lanes of open alarms go first. The rest goes in the order it happened.
"""

from collections import OrderedDict, deque
from dataclasses import dataclass

from edge.events import Event, EventType

FIRST_RETRY = 0.1
LONGEST_RETRY = 30.0
LONGEST_ALARM_RETRY = 2.0
LONGEST_RETRY_AFTER = 60.0
TROUBLE_AFTER = 10.0  # seconds of failure; a shorter hiccup is nobody's business
_STRIKES_TO_STRIP = 2
_STRIKES_TO_PARK = 4
_STRIKES_TO_OVERTAKE = 10


@dataclass(slots=True, eq=False)
class Parcel:
    event: Event
    order: int
    bare: bool = False  # to be sent without pictures or other extras
    failures: int = 0
    strikes: int = 0  # failures although the receiver had just taken something else
    refused: bool = False
    first_failed: float = 0.0
    last_failed: float = 0.0
    parked_until: float = 0.0


class Outbox:
    def __init__(self) -> None:
        self._parcels: OrderedDict[str, Parcel] = OrderedDict()
        self._lanes: dict[str | None, deque[Parcel]] = {}
        self._alarms: dict[str | None, int] = {}  # lanes of open alarms, with the order of the latest
        self._added = 0
        self._pause = 0.0
        self._paused_until = 0.0
        self._last_reached = float("-inf")
        self._failing: tuple[float, str] | None = None  # since when, and why
        self._stuck: dict[str, str] = {}  # reasons, by event id
        self._set_aside: dict[EventType, str] = {}

    def __len__(self) -> int:
        return len(self._parcels)

    @property
    def failing(self) -> bool:
        return self._failing is not None

    def events(self) -> list[Event]:
        return [parcel.event for parcel in self._parcels.values()]

    def add(self, event: Event) -> None:
        if event.id in self._parcels:
            return
        self._added += 1
        parcel = self._parcels[event.id] = Parcel(event, self._added)
        lane = self._lanes.setdefault(event.incident_id, deque())
        lane.append(parcel)
        if event.type is EventType.ALARM:
            self._alarms[event.incident_id] = parcel.order
            self._pause = self._paused_until = lane[0].parked_until = 0.0
        elif event.type is EventType.RESET:
            self._alarms.pop(event.incident_id, None)

    def urgent(self, now: float) -> Parcel | None:
        """The newest alarm, then older alarms, then what followed them, such as zoom pictures."""
        newest = max(self._alarms.values(), default=0)

        def rank(head: Parcel) -> tuple[bool, bool, int]:
            alarm = self._alarms[head.event.incident_id]
            sent = head.order > alarm
            return sent, alarm != newest, head.order

        heads = [self._lanes[lane][0] for lane in self._alarms if lane in self._lanes]
        ready = [head for head in heads if max(head.parked_until, self._paused_until) <= now]
        return min(ready, key=rank, default=None)

    def oldest(self, now: float) -> Parcel | None:
        if now < self._paused_until:
            return None
        heads = (self._lane_of(parcel)[0] for parcel in self._parcels.values())
        return next((head for head in heads if head.parked_until <= now), None)

    def next_try(self, now: float) -> float:
        """When to ask again, given that nothing is ready now."""
        if self._parcels and now < self._paused_until:
            return self._paused_until
        return min((lane[0].parked_until for lane in self._lanes.values()), default=float("inf"))

    def delivered(self, parcel: Parcel, now: float) -> None:
        self._remove(parcel)
        self.reached(parcel.event.type, now)
        self._pause = 0.0

    def failed(self, parcel: Parcel, now: float, reason: str, retry_after: float = 0) -> None:
        if parcel.failures and self._last_reached >= parcel.last_failed:
            if not retry_after:
                parcel.strikes += 1
            elif now - parcel.first_failed >= TROUBLE_AFTER:  # no fault of the event's, but it is not told
                self._stuck[parcel.event.id] = reason
        if not parcel.failures:
            parcel.first_failed = now
        parcel.failures, parcel.last_failed = parcel.failures + 1, now
        parcel.bare |= parcel.strikes >= _STRIKES_TO_STRIP
        longest = LONGEST_ALARM_RETRY if parcel.event.incident_id in self._alarms else LONGEST_RETRY
        if parcel.strikes >= _STRIKES_TO_PARK:  # it is this event that fails, so let the other lanes pass
            parcel.parked_until = now + longest
            self._stuck[parcel.event.id] = reason
            if parcel.strikes >= _STRIKES_TO_OVERTAKE:
                self._let_alarm_pass(parcel)
        elif not ((other := self.urgent(now)) and not other.failures):  # an alarm came meanwhile
            self._pause = min(max(2 * self._pause, FIRST_RETRY), longest)
            self._paused_until = now + max(self._pause, min(retry_after, LONGEST_RETRY_AFTER))
        self.unreachable(now, reason)

    def _let_alarm_pass(self, stuck: Parcel) -> None:
        """The one breach of order: better than an alarm that waits for ever."""
        lane = self._lane_of(stuck)
        alarms = (parcel for parcel in lane if parcel.event.type is EventType.ALARM and not parcel.failures)
        if alarm := next(alarms, None):
            lane.remove(alarm)
            lane.appendleft(alarm)

    def refused(self, parcel: Parcel, now: float, reason: str) -> bool:
        """Whether the event is now set aside. The first refusal only strips it."""
        self._last_reached, self._failing = now, None
        if not parcel.refused:
            parcel.refused = parcel.bare = True
            return False
        self._remove(parcel)
        self._set_aside[parcel.event.type] = reason
        return True

    def reached(self, type: EventType, now: float) -> None:
        """The receiver took something of this type, queued or not."""
        self._last_reached, self._failing = now, None
        self._set_aside.pop(type, None)
        if type is EventType.TEST:  # somebody is looking at it
            self._set_aside.clear()

    def unreachable(self, now: float, reason: str) -> None:
        self._failing = (self._failing[0] if self._failing else now, reason)

    def trouble(self, now: float) -> str | None:
        if self._failing and now - self._failing[0] >= TROUBLE_AFTER:
            return f"is not getting through: {self._failing[1]}"
        for reason in self._stuck.values():
            return f"keeps failing on one event: {reason}"
        for type, reason in self._set_aside.items():
            return f"refused a {type} event, which is set aside: {reason}"
        return None

    def _lane_of(self, parcel: Parcel) -> deque[Parcel]:
        return self._lanes[parcel.event.incident_id]

    def _remove(self, parcel: Parcel) -> None:
        lane = self._lane_of(parcel)
        lane.popleft()
        if not lane:
            del self._lanes[parcel.event.incident_id]
        del self._parcels[parcel.event.id]
        self._stuck.pop(parcel.event.id, None)
