"""One channel's queue: what to send next, and when. Pure; times are monotonic seconds.

Events form lanes, one for each incident and one for everything else, and a lane keeps its order.
Lanes of open alarms go first. The rest goes in the order it happened.

A failure does not tell whether the receiver or the event is at fault, so an event behind it is tried at once.
If that one arrives, the events that it outdates are given up: arriving late, they would undo it.
"""

from collections import OrderedDict, deque
from dataclasses import dataclass
from itertools import islice, takewhile

from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent

FIRST_RETRY = 0.1
LONGEST_RETRY = 30.0
LONGEST_ALARM_RETRY = 2.0
LONGEST_RETRY_AFTER = 60.0
TROUBLE_AFTER = 10.0  # seconds of failure; a shorter hiccup is nobody's business
MAX_WAITING = 10_000
_AHEAD_OF_AN_ALARM = 4  # events of its own lane, beyond which it passes the zoom pictures among them
_STRIKES_TO_STRIP = 2
_STRIKES_TO_PARK = 4


@dataclass(slots=True, eq=False)
class Delivery:
    event: Event
    order: int
    bare: bool = False  # to be sent without pictures or other extras
    failures: int = 0
    strikes: int = 0  # failures although the receiver had just taken something else
    refusals: int = 0
    first_failed: float = 0.0
    last_failed: float = 0.0
    parked_until: float = 0.0

    @property
    def lane(self) -> str | None:
        return self.event.incident_id if isinstance(self.event, FireEvent) else None

    @property
    def is_alarm(self) -> bool:
        return self.event.type is EventType.ALARM

    @property
    def dead_letter(self) -> bool:
        """The fault seems to be the event's. It is still retried, but holds nothing else back."""
        return self.refusals > 1 or self.strikes >= _STRIKES_TO_PARK


class Outbox:
    def __init__(self) -> None:
        self._deliveries: OrderedDict[str, Delivery] = OrderedDict()
        self._lanes: dict[str | None, deque[Delivery]] = {}
        self._alarms: dict[str | None, int] = {}  # lanes of open alarms, with the order of the latest
        self._probe: Delivery | None = None
        self._added = 0
        self._pause = 0.0
        self._paused_until = 0.0
        self._last_reached = float("-inf")
        self._failing: tuple[float, str] | None = None  # since when, and why
        self._stuck: dict[str, str] = {}  # what is wrong, by event id
        self._given_up: list[tuple[Event, str]] = []

    def __len__(self) -> int:
        return len(self._deliveries)

    @property
    def failing(self) -> bool:
        return self._failing is not None

    @property
    def alarm_waits(self) -> bool:
        """Whether an open alarm is unsent, and not known to be beyond this receiver."""
        lanes = (self._lanes.get(lane, ()) for lane in self._alarms)
        return any(each.is_alarm and not each.dead_letter for lane in lanes for each in lane)

    def events(self) -> list[Event]:
        return [delivery.event for delivery in self._deliveries.values()]

    def take_given_up(self) -> list[tuple[Event, str]]:
        given_up, self._given_up = self._given_up, []
        return given_up

    def add(self, event: Event) -> None:
        if event.id in self._deliveries:
            return
        self._added += 1
        delivery = self._deliveries[event.id] = Delivery(event, self._added)
        lane = self._lanes.setdefault(delivery.lane, deque())
        lane.append(delivery)
        if delivery.is_alarm:
            self._alarms[delivery.lane] = delivery.order
            self._pause = self._paused_until = 0.0
            self._probe = None
            if len(lane) > _AHEAD_OF_AN_ALARM + 1:
                lane = self._lanes[delivery.lane] = deque(sorted(lane, key=_is_update))
        elif event.type is EventType.RESET:
            self._alarms.pop(delivery.lane, None)
        lane[0].parked_until = 0.0
        if len(self) > MAX_WAITING:
            self._shed()

    def urgent(self, now: float) -> Delivery | None:
        """The newest alarm, then older alarms, then what followed them, such as zoom pictures."""
        if self._probe:
            return self._probe
        newest = max(self._alarms.values(), default=0)

        def rank(head: Delivery) -> tuple[bool, bool, int]:
            alarm = self._alarms[head.lane]
            sent = head.order > alarm or not any(each.is_alarm for each in self._lanes[head.lane])
            return sent, alarm != newest, head.order

        heads = [self._lanes[lane][0] for lane in self._alarms if lane in self._lanes]
        ready = [head for head in heads if max(head.parked_until, self._paused_until) <= now]
        return min(ready, key=rank, default=None)

    def oldest(self, now: float) -> Delivery | None:
        if now < self._paused_until:
            return None
        heads = (self._lanes[delivery.lane][0] for delivery in self._deliveries.values())
        return next((head for head in heads if head.parked_until <= now), None)

    def next_try(self, now: float) -> float:
        """When to ask again, given that nothing is ready now."""
        if self._deliveries and now < self._paused_until:
            return self._paused_until
        return min((lane[0].parked_until for lane in self._lanes.values()), default=float("inf"))

    def delivered(self, delivery: Delivery, now: float) -> None:
        if delivery.event.id in self._deliveries:  # or it was shed while it was being sent
            passed = list(takewhile(lambda each: each is not delivery, self._lanes[delivery.lane]))
            self._remove(delivery)
            for earlier in passed:
                if _outdates(delivery.event, earlier.event):
                    self._give_up(earlier, f"a later {delivery.event.type} arrived first")
            if lane := self._lanes.get(delivery.lane):
                lane[0].parked_until = 0.0
        self._pause = self._paused_until = 0.0
        self.reached(now)

    def failed(self, delivery: Delivery, now: float, reason: str, retry_after: float = 0) -> None:
        if delivery.failures and self._last_reached >= delivery.last_failed:
            if not retry_after:
                delivery.strikes += 1
            elif now - delivery.first_failed >= TROUBLE_AFTER:  # no fault of the event's, but it is not told
                self._stuck[delivery.event.id] = f"keeps putting off one event: {reason}"
        delivery.bare |= delivery.strikes >= _STRIKES_TO_STRIP
        self.unreachable(now, reason)
        if delivery.dead_letter:
            self._stuck[delivery.event.id] = f"keeps failing on one event: {reason}"
            delivery.parked_until = now + self._longest_retry(delivery)
        elif delivery.is_alarm or not self._fresh_alarm_elsewhere(delivery):
            self._pause = min(max(2 * self._pause, FIRST_RETRY), self._longest_retry(delivery))
            self._paused_until = now + max(self._pause, min(retry_after, LONGEST_RETRY_AFTER))
        self._after_failure(delivery, now, asked_to_wait=bool(retry_after))

    def refused(self, delivery: Delivery, now: float, reason: str) -> None:
        """A receiver also refuses all that is signed by a wrong clock or key, so no refusal is final."""
        delivery.refusals += 1
        delivery.bare = not delivery.bare
        if delivery.dead_letter:
            self._stuck[delivery.event.id] = f"refused a {delivery.event.type} event: {reason}"
            wait = min(FIRST_RETRY * 2.0 ** min(delivery.refusals, 20), self._longest_retry(delivery))
            delivery.parked_until = now + (0.0 if delivery.bare else wait)
        if not delivery.bare:  # it has now failed both ways
            self._after_failure(delivery, now, asked_to_wait=False)

    def reached(self, now: float) -> None:
        """The receiver took something, queued or not."""
        if self._failing:
            self.revive()
        self._last_reached, self._failing = now, None

    def revive(self) -> None:
        """Something may have been mended, so the dead letters go again."""
        for lane in self._lanes.values():
            if lane[0].refusals:
                lane[0].parked_until = 0.0

    def unreachable(self, now: float, reason: str) -> None:
        self._failing = (self._failing[0] if self._failing else now, reason)

    def trouble(self, now: float) -> str | None:
        if self._failing and now - self._failing[0] >= TROUBLE_AFTER:
            return f"is not getting through: {self._failing[1]}"
        return next(iter(self._stuck.values()), None)

    def _longest_retry(self, delivery: Delivery) -> float:
        return LONGEST_ALARM_RETRY if delivery.lane in self._alarms else LONGEST_RETRY

    def _fresh_alarm_elsewhere(self, failed: Delivery) -> bool:
        """One that came during this attempt must not share its pause."""
        heads = (self._lanes[lane][0] for lane in self._alarms if lane in self._lanes and lane != failed.lane)
        return self.alarm_waits and any(not head.failures for head in heads)

    def _after_failure(self, failed: Delivery, now: float, asked_to_wait: bool) -> None:
        failed.first_failed = failed.first_failed if failed.failures else now
        failed.failures, failed.last_failed = failed.failures + 1, now
        was_probe, self._probe = failed is self._probe, None
        if failed.event.id not in self._deliveries:
            self._stuck.pop(failed.event.id, None)
        elif not was_probe or failed.dead_letter:
            self._probe = self._passer(failed) or (
                None if asked_to_wait or was_probe else self._rival(failed)
            )

    def _passer(self, failed: Delivery) -> Delivery | None:
        """The event that may go ahead of a failed one in its own lane."""
        lane, is_open = self._lanes[failed.lane], failed.lane in self._alarms
        behind = list(islice(lane, lane.index(failed) + 1, None)) if is_open or failed.dead_letter else []
        if is_open and any(each.is_alarm for each in lane):
            # Nothing passes an open alarm but a later one. It is never given up for less.
            alarms = (each for each in behind if each.is_alarm and not each.dead_letter)
            return next(alarms, None) if not failed.is_alarm or failed.dead_letter else None
        return next((each for each in behind if not each.dead_letter), None) if failed.dead_letter else None

    def _rival(self, failed: Delivery) -> Delivery | None:
        """The head of another lane, which shows whether the receiver works. One untried alarm has no wait."""
        heads = (lane[0] for name, lane in self._lanes.items() if name != failed.lane)
        best = min(
            (head for head in heads if not head.dead_letter),
            key=lambda head: (head.failures, head.lane not in self._alarms, head.order),
            default=None,
        )
        fresh_alarm = best and best.lane in self._alarms and not best.failures
        return best if not failed.dead_letter and (fresh_alarm or failed.failures > 2) else None

    def _shed(self) -> None:
        spare = (
            each for each in self._deliveries.values() if not each.is_alarm or each.lane not in self._alarms
        )
        self._give_up(next(spare, next(iter(self._deliveries.values()))), "the backlog was full")

    def _give_up(self, delivery: Delivery, reason: str) -> None:
        self._remove(delivery)
        self._given_up.append((delivery.event, reason))

    def _remove(self, delivery: Delivery) -> None:
        lane = self._lanes[delivery.lane]
        lane.remove(delivery)
        if not lane:
            del self._lanes[delivery.lane]
        del self._deliveries[delivery.event.id]
        self._stuck.pop(delivery.event.id, None)
        self._probe = None if self._probe is delivery else self._probe


def _is_update(delivery: Delivery) -> bool:
    return delivery.event.type is EventType.UPDATE


def _outdates(later: Event, earlier: Event) -> bool:
    if later.subject != earlier.subject or later.type is EventType.UPDATE:
        return False
    return earlier.type is not EventType.UPDATE or later.type is EventType.RESET
