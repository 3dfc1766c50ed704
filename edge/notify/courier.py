"""The thread behind one channel, so that a dead channel delays no other."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from edge.events import Event, EventType, ReportTrouble
from edge.notify.channel import Channel, Refused, Unreachable
from edge.notify.outbox import Outbox, Parcel

log = logging.getLogger(__name__)

HEARTBEAT_RETRY = 2.0


def attempt(channel: Channel, event: Event, bare: bool = False) -> Unreachable | Refused | None:
    """Send, and return what went wrong. Even a bug in the channel only means another try."""
    try:
        channel.send(event, bare)
    except (Unreachable, Refused) as error:
        return error
    except OSError as error:
        return Unreachable(error.strerror or str(error) or type(error).__name__)
    except Exception as error:  # the text of an unforeseen error might quote a secret
        log.error("%s in %s", type(error).__name__, type(channel).__name__)
        return Unreachable(f"unexpected {type(error).__name__}")
    return None


class Courier:
    def __init__(
        self,
        name: str,
        channel: Channel,
        heartbeat: Callable[[], Event] | None,
        settle: Callable[[str, str, str | None], None],
        report_trouble: ReportTrouble,
    ) -> None:
        self.name = name
        self.channel = channel
        self._heartbeat = heartbeat
        self._settle = settle
        self._report = report_trouble
        self._changed = threading.Condition()
        self._outbox = Outbox()
        self._tests: deque[tuple[Event, Future[Exception | None]]] = deque()
        self._repeats: dict[str | None, tuple[float, Event]] = {}  # by incident: when it is due, and what
        self._heartbeat_due = 0.0 if heartbeat and channel.heartbeat else math.inf
        self._beat_failed = False
        self._deadline = math.inf
        self._thread = threading.Thread(target=self._run, name=f"notify {name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, event: Event) -> None:
        with self._changed:
            self._outbox.add(event)
            self._changed.notify()

    def notice(self, event: Event) -> None:
        """Follow the unit's state, whether or not this channel carries the event."""
        with self._changed:
            if self.channel.shows_state:
                self._heartbeat_due = 0.0
            if event.type is EventType.ALARM and self.channel.repeat:
                self._repeats[event.incident_id] = (time.monotonic() + self.channel.repeat, event)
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

    def finish_by(self, deadline: float) -> None:
        """Send what can be sent without waiting for a retry, then close the channel."""
        with self._changed:
            self._deadline = deadline
            self._changed.notify()

    def join(self, timeout: float) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout)

    def _run(self) -> None:
        reported: str | None = ""
        while job := self._next_job():
            job()
            with self._changed:
                trouble = self._outbox.trouble(time.monotonic())
                # A failure too young to be a trouble is no proof that an earlier run's trouble is over.
                known = trouble or not self._outbox.failing
            if known and trouble != reported and self._deadline == math.inf:
                self._report(f"notify.{self.name}", trouble and f"The channel {self.name} {trouble}")
                reported = trouble
        self.channel.close()

    def _next_job(self) -> Callable[[], None] | None:
        with self._changed:
            while (now := time.monotonic()) < self._deadline:
                if parcel := self._outbox.urgent(now):
                    return partial(self._deliver, parcel)
                if self._tests:
                    return partial(self._test, *self._tests.popleft())
                if now >= self._heartbeat_due:
                    self._heartbeat_due = math.inf
                    return self._beat
                self._queue_repeats(now)
                if parcel := self._outbox.urgent(now) or self._outbox.oldest(now):
                    return partial(self._deliver, parcel)
                if self._deadline < math.inf:
                    break
                repeats = (due for due, _ in self._repeats.values())
                wake = min(self._heartbeat_due, self._outbox.next_try(now), *repeats)
                self._changed.wait(min(wake - now, threading.TIMEOUT_MAX))
        return None

    def _queue_repeats(self, now: float) -> None:
        for incident_id, (due, alarm) in self._repeats.items():
            if now >= due:
                self._repeats[incident_id] = (now + self.channel.repeat, alarm)
                # It keeps the alarm's id, so it is dropped if the last one is still waiting.
                self._outbox.add(replace(alarm, data={**alarm.data, "repeat": True}))

    def _deliver(self, parcel: Parcel) -> None:
        event = parcel.event
        error = attempt(self.channel, event, parcel.bare)
        if error and not parcel.failures:
            log.warning("Channel %s did not take %s %s: %s", self.name, event.type, event.id, error)
        with self._changed:
            now = time.monotonic()
            if error is None:
                self._outbox.delivered(parcel, now)
                self._settle(event.id, self.name, None)
            elif isinstance(error, Refused):
                if self._outbox.refused(parcel, now, str(error)):
                    self._settle(event.id, self.name, str(error))
            else:
                self._outbox.failed(parcel, now, str(error), error.retry_after)
                cause_known = error.retry_after or self._beat_failed
                if parcel.failures > 1 and self.channel.heartbeat and not cause_known:
                    self._heartbeat_due = 0.0  # shows whether the receiver is at fault, or this event

    def _beat(self) -> None:
        assert self._heartbeat
        error = attempt(self.channel, self._heartbeat())
        with self._changed:
            now, interval = time.monotonic(), self.channel.heartbeat
            self._beat_failed = error is not None
            if error:
                self._outbox.unreachable(now, str(error))
                interval = min(interval, max(HEARTBEAT_RETRY, getattr(error, "retry_after", interval)))
            else:
                self._outbox.reached(EventType.HEARTBEAT, now)
            self._heartbeat_due = min(self._heartbeat_due, now + interval)

    def _test(self, event: Event, result: Future[Exception | None]) -> None:
        error = attempt(self.channel, event)
        if error is None:
            with self._changed:
                self._outbox.reached(EventType.TEST, time.monotonic())
        result.set_result(error)


def finish(couriers: Sequence[Courier], timeout: float) -> None:
    deadline = time.monotonic() + timeout
    for courier in couriers:
        courier.finish_by(deadline)
    for courier in couriers:
        courier.join(max(deadline - time.monotonic(), 0.1))
