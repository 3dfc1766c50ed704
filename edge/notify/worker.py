"""The worker behind one channel, so that a dead channel delays no other."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from edge.clock import Now
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.model.trouble import ReportTrouble
from edge.notify.channel import Channel, Refused, attempt
from edge.notify.outbox import Delivery, Outbox

log = logging.getLogger(__name__)

HEARTBEAT_RETRY = 2.0
_IDLE_S = 1.0


class ChannelWorker:
    def __init__(
        self,
        name: str,
        channel: Channel,
        heartbeat: Callable[[], Event],
        settle: Callable[[str, str | None], None],
        report: ReportTrouble,
        now: Now,
    ) -> None:
        """`settle` gets an event's id once it is delivered, or with the reason once it is given up."""
        self.name = name
        self.channel = channel
        self._heartbeat = heartbeat
        self._settle = settle
        self._report = report
        self._now = now
        self._changed = threading.Condition()
        self._outbox = Outbox()
        self._tests: deque[tuple[Event, Future[Exception | None]]] = deque()
        self._repeats: dict[str, tuple[float, FireEvent]] = {}  # by incident: when it is due, and what
        self._heartbeat_due = 0.0 if channel.heartbeat else math.inf
        self._beat_failed = False
        self._sending_alarm = self._retired = False
        self._active_at = now().t

    @property
    def beat(self) -> float:
        return max(self._active_at, self.channel.due)

    def add(self, event: Event) -> None:
        with self._changed:
            self._outbox.add(event)
            self._settle_given_up()
            if event.type is EventType.ALARM and not self._sending_alarm:
                self.channel.give_way()
            self._changed.notify()

    def notice(self, event: Event) -> None:
        """Follow the unit's state, whether or not this channel carries the event."""
        with self._changed:
            if self.channel.shows_state:
                self._heartbeat_due = 0.0
            if isinstance(event, FireEvent):
                if event.type is EventType.ALARM and self.channel.repeat:
                    self._repeats[event.incident_id] = (self._now().t + self.channel.repeat, event)
                elif event.type in (EventType.ACKNOWLEDGED, EventType.RESET):
                    self._repeats.pop(event.incident_id, None)
            self._changed.notify()

    def test(self, event: Event) -> Future[Exception | None]:
        """One attempt, ahead of the backlog. The result is what went wrong, if anything."""
        result: Future[Exception | None] = Future()
        with self._changed:
            self._tests.append((event, result))
            self._changed.notify()
        return result

    def waiting(self) -> list[Event]:
        with self._changed:
            return self._outbox.events()

    def backlog(self) -> int:
        return len(self._outbox)

    def retire(self) -> None:
        """Its name may pass to another channel, for which it must settle and report nothing."""
        self._retired = True

    def wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def run(self, stop: threading.Event) -> None:
        """Once stopped, it sends what needs no retry for as long as it is let, and closes the channel."""
        try:
            while self.step(quietly=stop.is_set()) or not stop.is_set():
                with self._changed:
                    if not stop.is_set() and (idle := self._next_due() - self._now().t) > 0:
                        self._changed.wait(min(idle, _IDLE_S))
        finally:
            self.channel.close()

    def step(self, quietly: bool = False) -> bool:
        """Send one thing, if one is due."""
        with self._changed:
            self._active_at = self._now().t
            if quietly:
                self._repeats.clear()  # or a slow service would keep a stopped worker going
            if self._retired or not (job := self._next_job(self._active_at)):
                return False
        job()
        with self._changed:
            self._settle_given_up()
            trouble = self._outbox.trouble(self._now().t)
            # A failure too young to be a trouble is no proof that an earlier run's trouble is over.
            known = trouble or not self._outbox.failing
        if known and not (quietly or self._retired):
            self._report(f"notify.{self.name}", trouble and f"The channel {self.name} {trouble}")
        return True

    def _next_job(self, t: float) -> Callable[[], None] | None:
        self._queue_repeats(t)
        delivery = self._outbox.urgent(t)
        if not (delivery or self._tests or t >= self._heartbeat_due):
            delivery = self._outbox.oldest(t)
        self._sending_alarm = bool(delivery and delivery.is_alarm)
        self.channel.begin(give_way=bool(delivery) and not self._sending_alarm and self._outbox.alarm_waits)
        if delivery:
            return partial(self._deliver, delivery)
        if self._tests:
            return partial(self._test, *self._tests.popleft())
        if t >= self._heartbeat_due:
            self._heartbeat_due = math.inf
            return self._beat
        return None

    def _next_due(self) -> float:
        t = self._now().t
        if self._tests or self._outbox.urgent(t) or self._outbox.oldest(t):
            return t
        return min(self._heartbeat_due, self._outbox.next_try(t), *(due for due, _ in self._repeats.values()))

    def _queue_repeats(self, t: float) -> None:
        for incident_id, (due, alarm) in self._repeats.items():
            if t >= due:
                self._repeats[incident_id] = (t + self.channel.repeat, alarm)
                # It keeps the alarm's id, so it is dropped if the last one is still waiting.
                self._outbox.add(alarm.model_copy(update={"repeat": True}))

    def _settle_given_up(self) -> None:
        for event, reason in self._outbox.take_given_up():
            self._settle(event.id, reason)

    def _deliver(self, delivery: Delivery) -> None:
        event = delivery.event
        error = attempt(self.channel, event, delivery.bare)
        if error and not (delivery.failures or delivery.refusals):
            log.warning("Channel %s did not take %s %s: %s", self.name, event.type, event.id, error)
        with self._changed:
            t = self._now().t
            if self._retired:
                return
            if error is None:
                self._outbox.delivered(delivery, t)
                self._settle(event.id, None)
            elif isinstance(error, Refused):
                self._outbox.refused(delivery, t, str(error))
            else:
                self._outbox.failed(delivery, t, str(error), error.retry_after)
                cause_known = error.retry_after or self._beat_failed
                if delivery.failures > 1 and self.channel.heartbeat and not cause_known:
                    self._heartbeat_due = 0.0  # shows whether the receiver is at fault, or this event

    def _beat(self) -> None:
        interval, error = self.channel.heartbeat, None
        try:
            error = attempt(self.channel, self._heartbeat())
        finally:  # relays follow heartbeats, so not even a crash may end them
            with self._changed:
                t, self._beat_failed = self._now().t, error is not None
                if error:
                    self._outbox.unreachable(t, str(error))
                    interval = min(interval, max(HEARTBEAT_RETRY, getattr(error, "retry_after", 0)))
                else:
                    self._outbox.reached(t)
                self._heartbeat_due = min(self._heartbeat_due, t + interval)

    def _test(self, event: Event, result: Future[Exception | None]) -> None:
        error = attempt(self.channel, event)
        if error is None:
            with self._changed:
                self._outbox.reached(self._now().t)
                self._outbox.revive()
        result.set_result(error)
