"""Where the threads meet: regions, looks, commands and faults go in under one lock, and events come out."""

import logging
import queue
import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from edge.config import Config
from edge.events import Action, Command, Event, EventType
from edge.frame import Frame
from edge.incident import Fire, Incidents, Notice
from edge.incident.troubles import Trouble, Troubles
from edge.notify.notifier import Notifier
from edge.ptz.place import locate
from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from edge.ptz.worker import ZoomWorker
from edge.region import Box, Region

log = logging.getLogger(__name__)


class Faults:
    """Reports of trouble, waiting for the desk. Reporting takes no lock, so it is safe from anywhere."""

    def __init__(self) -> None:
        self._reports: queue.SimpleQueue[tuple[str, str | None]] = queue.SimpleQueue()

    def report(self, key: str, message: str | None) -> None:
        self._reports.put((key, message))

    def take(self) -> list[tuple[str, str | None]]:
        return [self._reports.get() for _ in range(self._reports.qsize())]


class Desk:
    def __init__(self, config: Config, notifier: Notifier, faults: Faults, t: float) -> None:
        self.zoom: ZoomWorker | None = None
        self._notifier = notifier
        self._faults = faults
        self._lock = threading.Lock()
        self._incidents = Incidents(first_number=notifier.next_incident)
        self._troubles = Troubles()
        self._paused: set[str] = set()
        self._frame: Frame | None = None
        self.configure(config)
        self._resume(t)

    def configure(self, config: Config) -> None:
        with self._lock:
            self._config = config
            self._incidents.zones = [zone.area() for zone in config.zone]
            self._incidents.masks = [mask.area() for mask in config.mask]

    def observe(self, frame: Frame, regions: list[Region], clear_view: bool) -> None:
        with self._lock:
            self._frame = frame
            self._tell(self._incidents.observe(regions, frame.t, clear_view))

    def look(self, look: ZoomResult, t: float) -> None:
        """Take what the zoom camera saw."""
        with self._lock:
            match look.key, look.outcome:
                case ("fire", int(number), _), _:
                    self._show(number, look)
                case ("suspect", _), ZoomOutcome.PROMOTED:
                    alarms = self._incidents.promote(look.box, look.confidence, t)
                    self._tell(alarms)
                    for alarm in alarms:
                        self._show(alarm.fire.number, look)
                case ("suspect", int(suspect)), outcome:
                    self._tell(self._incidents.set_dismissed(suspect, outcome is ZoomOutcome.DISMISSED))

    def command(self, command: Command) -> None:
        with self._lock:
            if command.action is Action.ACKNOWLEDGE:
                self._tell(self._incidents.acknowledge(command.incident, command.by))
            else:
                notices = self._incidents.reset(command.incident, command.by)
                self._tell(notices, false_alarm=command.false_alarm)

    def pause(self, zone: str, seconds: float, by: str, t: float) -> None:
        with self._lock:
            self._incidents.pause(zone, seconds, t)
            self._paused.add(zone)
            message = f"Alarms in {zone} are paused for {seconds / 60:.0f} min, by {by}"
            self._faults.report(f"pause.{zone}", message if seconds else None)

    def forget_troubles(self, prefix: str) -> None:
        """For a part that is being replaced: what is still wrong, its successor reports."""
        with self._lock:
            for key in self._troubles.raised:
                if key.startswith(prefix):
                    self._faults.report(key, None)

    def tick(self, t: float) -> None:
        """Raise and clear troubles. Call it a few times a second."""
        with self._lock:
            for zone in self._paused - self._incidents.pauses(t).keys():
                self._paused.remove(zone)
                self._faults.report(f"pause.{zone}", None)
            for key, message in self._faults.take():
                if trouble := self._troubles.report(key, message, t):
                    self._tell_trouble(EventType.TROUBLE_RAISED, trouble)
            for trouble in self._troubles.clear(t):
                self._tell_trouble(EventType.TROUBLE_CLEARED, trouble)

    def state(self, t: float) -> tuple[list[Fire], int, list[Trouble], dict[str, float]]:
        """The open incidents, how many suspects stand, the troubles, and the seconds left of each pause."""
        with self._lock:
            suspects = sum(not suspect.dismissed for suspect in self._incidents.suspects())
            troubles = list(self._troubles.raised.values())
            return self._incidents.fires(), suspects, troubles, self._incidents.pauses(t)

    def _resume(self, t: float) -> None:
        for old in self._notifier.open_incidents():
            box, reasons = Box(*old.data["box"]), tuple(old.data.get("reasons", ()))
            fire = Fire(old.number, box, old.data.get("confidence", 0.0), reasons, old.data.get("zone"))
            if old.alarmed:
                log.info("Continuing incident %d", old.number)
                acknowledged = old.acknowledged_by is not None
                self._incidents.resume(
                    replace(fire, acknowledged=acknowledged, gone=not old.burning, alarms=1)
                )
            else:  # if it is still there, it is looked at afresh
                self._tell([Notice(EventType.GONE, fire)])
        for key, message in self._notifier.open_troubles().items():
            self._troubles.adopt(key, message, t)

    def _tell(self, notices: Iterable[Notice], **extra: Any) -> None:
        for notice in notices:
            fire = notice.fire
            facts = {"cause": notice.cause, "by": notice.by}
            data = self._describe(fire) | {key: value for key, value in facts.items() if value} | extra
            pictured = notice.type in (EventType.ALARM, EventType.SUSPECT)
            event = Event.new(notice.type, self._config.unit.name, fire.number, data)
            self._notifier.publish(event, wide=self._frame if pictured else None)
            level = logging.WARNING if notice.type is EventType.ALARM else logging.INFO
            detail = f": {notice.cause}" if notice.cause else f", by {notice.by!r}" if notice.by else ""
            where = f" in {fire.zone!r}" if fire.zone else ""
            log.log(level, "%s: incident %d%s%s", notice.type, fire.number, where, detail)
        if self.zoom:
            self.zoom.set_targets(self._targets())

    def _targets(self) -> list[Target]:
        # An alarm that sounds again is a new target, and so gets a new picture at once.
        burning = [fire for fire in self._incidents.fires() if not fire.gone]
        return [
            *(Target(("fire", fire.number, fire.alarms), fire.box, True) for fire in burning),
            *(Target(("suspect", each.id), each.region.box, False) for each in self._incidents.suspects()),
        ]

    def _show(self, number: int, look: ZoomResult) -> None:
        for fire in self._incidents.fires():
            if fire.number == number:
                facts = {"zoom_verified": look.outcome is not ZoomOutcome.UNVERIFIED, "zoom_note": look.note}
                event = Event.new(
                    EventType.UPDATE, self._config.unit.name, number, self._describe(fire) | facts
                )
                self._notifier.publish(
                    replace(event, pictures={"zoom": look.picture} if look.picture else {})
                )

    def _describe(self, fire: Fire) -> dict[str, Any]:
        data: dict[str, Any] = {
            "box": [round(side, 4) for side in fire.box],
            "confidence": round(fire.confidence, 3),
            "reasons": list(fire.reasons),
            "zone": fire.zone,
            "suspect": not fire.alarms,
        }
        if self._frame:
            lens = self.zoom.lens if self.zoom else None
            try:
                data |= locate(fire.box, self._frame.width / self._frame.height, self._config.mount, lens)
            except (ArithmeticError, ValueError):  # a bad calibration must not cost the alarm
                log.exception("Cannot work out where incident %d is", fire.number)
        return data

    def _tell_trouble(self, type: EventType, trouble: Trouble) -> None:
        data = {"key": trouble.key, "message": trouble.message, "count": trouble.count}
        self._notifier.publish(Event.new(type, self._config.unit.name, data=data))
        if type is EventType.TROUBLE_RAISED:
            log.warning("%s: %s: %s", type, trouble.key, trouble.message)
        else:
            log.info("%s: %s", type, trouble.key)
