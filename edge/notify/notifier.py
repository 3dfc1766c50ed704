"""Hand it events, and it gets them to every channel that wants them."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from edge.clock import Now
from edge.model.event_type import EventType
from edge.model.events import Event
from edge.model.stored import successors
from edge.model.trouble import ReportTrouble
from edge.notify.channel import Channel, UnitAccess
from edge.notify.routes import Route, addresses_of, build_channel
from edge.notify.worker import ChannelWorker

log = logging.getLogger(__name__)


class Notifier:
    """Whoever owns the threads runs its `workers`."""

    def __init__(
        self,
        routes: Mapping[str, Route],
        unit: UnitAccess,
        settle: Callable[[str, str, str | None], None],
        report: ReportTrouble,
        now: Now,
    ) -> None:
        """`settle` gets an event's id and a channel once it is delivered, or with why it is given up."""
        self.routes = routes
        self._unit = unit
        self._settle = settle
        self._report = report
        self._now = now
        self.workers = {name: self._worker(name, route) for name, route in routes.items()}
        self._report_having_no_channel()

    def takers(self, event: Event) -> list[str]:
        def takes(route: Route, channel: Channel) -> bool:
            return channel.wants(event) and (route.settings.admits(event) or channel.owes(event))

        routes = self.routes.items() if event.type.sent else ()
        return [name for name, route in routes if takes(route, self.workers[name].channel)]

    def publish(self, event: Event) -> None:
        """Waits for no disk, network or encoder."""
        for name in self.takers(event):
            self.workers[name].add(event)
        self.remind([event] if event.type.sent else [])

    def remind(self, events: Iterable[Event]) -> None:
        """Let the channels that repeat alarms or show the state know of events that they need not send."""
        for event in events:
            for worker in self.workers.values():
                worker.notice(event)

    def queue(self, waiting: Iterable[tuple[str, Event]]) -> None:
        """Take over undelivered events, each with its channel's name."""
        for name, event in waiting:
            if name in self.takers(event):
                self.workers[name].add(event)
            else:
                log.warning("Giving up %s %s: the channel %s no longer takes it", event.type, event.id, name)
                self._settle(event.id, name, "the channel no longer takes it")

    def backlog(self) -> dict[str, int]:
        return {name: worker.backlog() for name, worker in self.workers.items()}

    def outgoing(self, routes: Mapping[str, Route]) -> Sequence[str]:
        """The workers that must stop, and free their ports, before `reroute`."""
        return [name for name, route in self.routes.items() if routes.get(name) != route]

    def reroute(self, routes: Mapping[str, Route]) -> None:
        """Replace the channels that changed. Each backlog passes to its successor."""
        heirs = successors(addresses_of(self.routes), addresses_of(routes))
        old, outgoing = self.workers, self.outgoing(routes)
        kept = {name: worker for name, worker in old.items() if name not in outgoing}
        self.workers = {name: kept.get(name) or self._worker(name, route) for name, route in routes.items()}
        self.routes = routes
        for name in outgoing:
            old[name].retire()
            self._report(f"notify.{name}", None)
            self.queue((heirs[name], event) for event in old[name].waiting() if name in heirs)
        self._report_having_no_channel()

    def _worker(self, name: str, route: Route) -> ChannelWorker:
        settle = partial(self._settle_for, name)
        channel = build_channel(route, self._unit)
        return ChannelWorker(name, channel, self._unit.heartbeat, settle, self._report, self._now)

    def _settle_for(self, channel: str, event_id: str, reason: str | None) -> None:
        self._settle(event_id, channel, reason)

    def _report_having_no_channel(self) -> None:
        message = "No channel carries alarms, so one would reach nobody"
        heard = any(route.settings.lists(EventType.ALARM) for route in self.routes.values())
        self._report("notify.none", None if heard else message)
