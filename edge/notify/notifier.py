"""The one face of delivery: hand it events, and it gets them to every channel and to the disk."""

import json
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge.errors import FlamewatchError
from edge.events import Action, Command, Event, EventType, ReportTrouble
from edge.frame import Frame
from edge.notify import control, trial
from edge.notify.courier import Courier, finish
from edge.notify.kinds import build_channel
from edge.notify.settings import ChannelSettings, by_name
from edge.notify.situation import Situation
from edge.notify.wording import summary
from edge.region import Box
from edge.store.clips import Clips
from edge.store.evidence import folder_of
from edge.store.files import lock_folder
from edge.store.history import History
from edge.store.incident import Incident
from edge.store.keeper import Keeper
from edge.store.ledger import Unfinished
from edge.store.pictures import WIDE_WIDTH, Pictures, Source, jpeg
from edge.store.settings import EvidenceSettings

if TYPE_CHECKING:
    import av

log = logging.getLogger(__name__)

_RETIRE_SECONDS = 3.0


class Notifier:
    def __init__(
        self,
        name: str,
        state_dir: Path,
        channels: Sequence[ChannelSettings],
        evidence: EvidenceSettings,
        report_trouble: ReportTrouble,
        on_command: Callable[[Command], None],
        health: Callable[[], Mapping[str, Any]] = dict,
    ) -> None:
        self.name = name
        self.on_event: Callable[[], None] = lambda: None  # called after each one; it must not block
        self._state_dir = state_dir
        self._report = report_trouble
        self._on_command = on_command
        self._health = health
        self._lock = threading.Lock()  # keeps one order of events for the store and all channels
        self._situation = Situation()
        # Two units on one folder would send each other's events.
        self._folder_lock = lock_folder(state_dir, "unit")
        self._control = control.server(state_dir, self, report_trouble)
        self._keeper = Keeper(state_dir, evidence, report_trouble, self._unfinished, self._open_folders)
        self._clips = Clips(evidence, self._keeper.save_clip, report_trouble)

        left = self._keeper.resume()
        self.next_incident = left.last_incident + 1
        for event in left.standing:
            self._situation.take(event)
        self._settings = by_name(channels)
        self._couriers = {name: self._courier(name, settings) for name, settings in self._settings.items()}
        self._hand_on(left.waiting, self._couriers)
        for event in left.standing:
            # Troubles are kept by unit, so one raised under an old name could never be cleared under the new.
            if event.type is EventType.TROUBLE_RAISED and event.unit != name:
                self.publish(Event.new(EventType.TROUBLE_CLEARED, event.unit, data=event.data))

    def start(self) -> None:
        for courier in self._couriers.values():
            courier.start()
        self._keeper.start()
        self._clips.start()
        self._control.start()
        self._report_having_no_channel()

    def publish(self, event: Event, wide: Frame | None = None) -> None:
        """Waits for no disk, network or encoder. The event's box is drawn on the wide picture."""
        data = _plain(event.data)
        sources: dict[str, Source] = dict(event.pictures)
        if wide:
            sources["wide"] = partial(jpeg, wide, WIDE_WIDTH, Box(*data["box"]) if data.get("box") else None)
        with self._lock:
            event = self._situation.take(replace(event, data=data, pictures=Pictures(sources)))
            self._send(event)
        if event.type is EventType.ALARM and event.incident_id:
            self._clips.want(event)

    def record(self, packet: "av.Packet[Any]") -> None:
        """Keep a packet of the wide camera for clips. Call from one thread, with its container open."""
        self._clips.record(packet)

    def command(self, command: Command, incident_id: str | None = None) -> None:
        """Pass on what a person asks, or say why it cannot be done."""
        incident = next((each for each in self.open_incidents() if each.number == command.incident), None)
        if incident is None and command.false_alarm:
            return self._mark_false(command, incident_id)
        if incident is None or incident_id not in (None, incident.id):
            raise FlamewatchError(f"incident {command.incident} is not open")
        if command.action is Action.ACKNOWLEDGE and not incident.alarmed:
            raise FlamewatchError(
                f"incident {command.incident} is only a suspect, with no alarm to acknowledge"
            )
        return self._on_command(command)

    def test(self) -> list[trial.Outcome]:
        event = trial.test_event(self.name)
        with self._lock:
            self._keeper.add(event, [])
            couriers = list(self._couriers.values())
        return trial.run(couriers, event)

    def open_incidents(self) -> list[Incident]:
        with self._lock:
            return self._situation.incidents()

    def pictured(self, incident_id: str) -> list[tuple[str, Event]]:
        with self._lock:
            return self._situation.pictured(incident_id)

    def open_troubles(self) -> dict[str, str]:
        with self._lock:
            return self._situation.troubles()

    def backlog(self) -> dict[str, int]:
        return {name: courier.backlog() for name, courier in self._couriers.items()}

    def heartbeat(self) -> Event:
        """The unit's whole state. It is neither stored nor queued, as only the newest means anything."""
        try:
            health = _plain(self._health())
        except Exception:  # relays follow heartbeats, so nothing may stop one
            log.exception("Cannot read the unit's health")
            health = {}
        with self._lock:
            state = self._situation.to_json()
        data = {**state, "backlog": self.backlog(), "health": health}
        return Event.new(EventType.HEARTBEAT, self.name, data=data)

    def flush(self, timeout: float) -> bool:
        """Wait until every event published so far is safe on disk."""
        return self._keeper.flush(timeout)

    def reconfigure(self, channels: Sequence[ChannelSettings], evidence: EvidenceSettings) -> None:
        """Replace the channels that changed. Each backlog passes to the new channel of the same name."""
        self._keeper.settings = evidence
        self._clips.configure(evidence)
        settings = by_name(channels)
        changed = [name for name in settings if settings[name] != self._settings.get(name)]
        fresh = {name: self._courier(name, settings[name]) for name in changed}
        retired = [each for name, each in self._couriers.items() if name in fresh or name not in settings]
        finish(retired, _RETIRE_SECONDS)  # they go on collecting events, and free their ports meanwhile
        with self._lock:
            self._hand_on([(old.name, event) for old in retired for event in old.waiting()], fresh)
            self._couriers = {name: fresh.get(name) or self._couriers[name] for name in settings}
            self._settings = settings
        for old in retired:
            self._report(f"notify.{old.name}", None)
        for courier in fresh.values():
            courier.start()
        self._report_having_no_channel()

    def stop(self, timeout: float = 3.0) -> None:
        """Send what can be sent in time. The rest stays in the outbox for the next start."""
        self._control.stop()
        finish(list(self._couriers.values()), timeout)
        self._clips.stop(timeout)
        self._keeper.stop(timeout)
        self._folder_lock.close()

    def _send(self, event: Event) -> None:
        takers = [each for each in self._couriers.values() if each.channel.wants(event)]
        self._keeper.add(event, [courier.name for courier in takers])  # first, as settling must follow it
        for courier in takers:
            courier.add(event)
        for courier in self._couriers.values():
            courier.notice(event)
        self.on_event()

    def _mark_false(self, command: Command, incident_id: str | None) -> None:
        """An incident that is already closed: a second reset amends the first."""
        self.flush(1)
        with History(self._state_dir) as history:
            incident = history.incident(incident_id or command.incident)
        if incident.number != command.incident or not incident.alarmed or incident.false_alarm:
            raise FlamewatchError(f"incident {command.incident} has no alarm left to mark false")
        data = {
            "incident_id": incident.id,
            "alarmed": True,
            "by": command.by,
            "false_alarm": True,
            "amends": True,
        }
        event = Event.new(EventType.RESET, self.name, incident.number, data)
        with self._lock:
            self._send(replace(event, data=data | {"summary": summary(event, incident.data)}))

    def _courier(self, name: str, settings: ChannelSettings) -> Courier:
        return Courier(name, build_channel(settings, self), self.heartbeat, self._keeper.settle, self._report)

    def _hand_on(self, waiting: Sequence[tuple[str, Event]], couriers: Mapping[str, Courier]) -> None:
        for name, event in waiting:
            if name in couriers and couriers[name].channel.wants(event):
                couriers[name].add(event)
            else:
                log.warning("Setting aside %s %s: the channel %s is gone", event.type, event.id, name)
                self._keeper.settle(event.id, name, "the channel was removed")
        for courier in couriers.values():
            for alarm in self._situation.unacknowledged_alarms():
                courier.notice(alarm)

    def _report_having_no_channel(self) -> None:
        message = "No channel carries alarms, so one would reach nobody. Add a [[notify]] table"
        heard = any(courier.channel.carries_alarms for courier in self._couriers.values())
        self._report("notify.none", None if heard else message)

    def _unfinished(self) -> Unfinished:
        with self._lock:
            waiting = [(name, event) for name, each in self._couriers.items() for event in each.waiting()]
            return Unfinished(self._situation.events(), waiting)

    def _open_folders(self) -> set[Path]:
        return {folder_of(self._state_dir, each.number, each.id) for each in self.open_incidents()}


def _plain(data: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in strict JSON, so that a NumPy number or a NaN cannot make an alarm unsendable."""
    text = json.dumps(dict(data), default=lambda value: getattr(value, "tolist", value.__str__)())
    return dict(json.loads(text, parse_constant=lambda _: None))
