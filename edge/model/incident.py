"""An incident's record, as its events make it. Later events add to it and overwrite nothing."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field, computed_field

from edge.model.detection import Detection
from edge.model.event_type import EventType
from edge.model.events import ALERTS_KEPT, Alerts, FireEvent
from edge.model.wire import Count, Id, RoundedBox, Text, Time, Wire
from edge.region import Box

_NAMES_KEPT = 20
_NEAR_PEAK = 0.7  # of its severity: a zoom picture taken then shows the fire at its worst

_Names = Annotated[tuple[Text, ...], Field(max_length=_NAMES_KEPT)]


class IncidentState(StrEnum):
    SUSPECT = "suspect"
    ALARM = "alarm"
    ACKNOWLEDGED = "acknowledged"
    CLOSED = "closed"


class KeyEvents(Wire, frozen=True):
    """The events whose pictures show the first alarm, the peak and the latest alarm."""

    wide: Id | None = None
    zoom: Id | None = None
    peak_wide: Id | None = None
    peak_zoom: Id | None = None
    latest_wide: Id | None = None
    latest_zoom: Id | None = None


class Incident(Wire, frozen=True):
    nullable = None

    id: Id
    unit: Text
    number: Count
    opened: Time
    alarmed: Time | None  # the latest alarm
    closed: Time | None = None
    burning: bool = True
    acknowledged_by: Text | None = None  # the latest alarm
    reset_by: Text | None = None
    false_alarm: bool = False
    marked_false_by: Text | None = None
    abandoned_by: Text | None = None  # who removed its unit from a room while it was open
    data: Detection = Detection()  # at the first alarm, or of a suspect
    latest: Detection | None = None  # at the latest alarm
    peak: Detection | None = None
    extent: RoundedBox | None = None
    acknowledgers: _Names = ()
    zones: _Names = ()  # in which it has alarmed
    alerts: Alerts = ()
    zoom_pictures: Count = 0  # since the latest alarm
    key_events: KeyEvents = KeyEvents()

    @classmethod
    def opened_by(cls, event: FireEvent) -> "Incident":
        return cls(
            id=event.incident_id, unit=event.unit, number=event.incident, opened=event.time, alarmed=None
        )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state(self) -> IncidentState:
        if self.closed:
            return IncidentState.CLOSED
        if not self.alarmed:
            return IncidentState.SUSPECT
        return IncidentState.ACKNOWLEDGED if self.acknowledged_by else IncidentState.ALARM

    @property
    def in_alarm(self) -> bool:
        return self.state in (IncidentState.ALARM, IncidentState.ACKNOWLEDGED)

    def after(self, event: FireEvent) -> "Incident":
        boxes = [box for box in (self.extent, event.extent, event.box) if box]
        changes = {"extent": Box.around(boxes) if boxes else None, "peak": self._peak_with(event)}
        return self.model_copy(update=changes | self._changes(event))

    def _peak_with(self, event: FireEvent) -> Detection | None:
        if not (self.alarmed or event.type is EventType.ALARM):
            return None
        seen = (each for each in (self.peak, event.peak, event.detection) if each)
        return max(seen, key=lambda each: each.severity)

    def _changes(self, event: FireEvent) -> dict[str, Any]:
        by = event.by or "unknown"
        match event.type:
            case EventType.SUSPECT if not self.alarmed:
                return self._alerted(event)
            case EventType.ALARM:
                again = {"acknowledged_by": None, "false_alarm": False, "marked_false_by": None}
                zones = _with(self.zones, event.zone, *(event.other_zones or ()))
                return self._alerted(event) | again | {"alarmed": event.time, "zones": zones}
            case EventType.PEAK:
                return self._keyed(peak_wide=event.id)
            case EventType.UPDATE:
                return self._zoomed(event)
            case EventType.GONE:
                return {"burning": False, "closed": self.closed or (None if self.alarmed else event.time)}
            case EventType.ACKNOWLEDGED:
                return {"acknowledged_by": by, "acknowledgers": _with(self.acknowledgers, by)}
            case EventType.ABANDONED:
                return {"closed": self.closed or event.time, "abandoned_by": by}
            case EventType.RESET if event.amends and not event.false_alarm:
                return {"false_alarm": False, "marked_false_by": None}
            case EventType.RESET:
                closed = {"closed": self.closed or event.time, "reset_by": self.reset_by or by}
                return closed | ({"false_alarm": True, "marked_false_by": by} if event.false_alarm else {})
        return {}

    def _alerted(self, event: FireEvent) -> dict[str, Any]:
        changes = {
            "closed": None,
            "reset_by": None,
            "abandoned_by": None,
            "burning": True,
            "latest": event.detection,
            "alerts": (*self.alerts, (event.id, event.time))[-ALERTS_KEPT:],
            "zoom_pictures": 0,
        }
        if not self.alarmed:
            first = KeyEvents(wide=event.id, latest_wide=event.id)
            return changes | {"data": event.detection, "key_events": first}
        worst = {"peak_wide": event.id} if self.peak and event.severity > self.peak.severity else {}
        return changes | self._keyed(latest_wide=event.id, **worst)

    def _zoomed(self, event: FireEvent) -> dict[str, Any]:
        verdict = {"zoom_verified": event.zoom_verified, "zoom_note": event.zoom_note}
        changes: dict[str, Any] = {"zoom_pictures": event.picture_number or self.zoom_pictures}
        keys, pictured = dict[str, str](), bool(event.picture_number or event.zoom_verified)
        if not self.data.zoom_verified and (event.zoom_verified or not self.key_events.zoom):
            changes["data"] = self.data.model_copy(update=verdict)
            keys |= {"zoom": event.id} if pictured else {}
        # Once the flame is out, the zoom camera sees bare ground.
        if event.in_view is not False or not self.zoom_pictures:
            changes["latest"] = (self.latest or self.data).model_copy(update=verdict)
            keys |= {"latest_zoom": event.id} if pictured else {}
        near_peak = self.peak and event.severity >= _NEAR_PEAK * self.peak.severity
        if event.zoom_verified and event.in_view is not False and near_peak:
            keys["peak_zoom"] = event.id
        return changes | self._keyed(**keys)

    def _keyed(self, **events: str) -> dict[str, Any]:
        return {"key_events": self.key_events.model_copy(update=events)}


def _with(names: tuple[str, ...], *more: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*names, *filter(None, more))))[:_NAMES_KEPT]
