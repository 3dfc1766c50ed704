"""The unit's state as a panel's lamps: for the whole unit, one camera or one zone."""

from collections.abc import Collection
from typing import NamedTuple

from edge.model.event_type import EventType
from edge.model.incident import IncidentState
from edge.model.state import UnitState
from edge.model.trouble import DEFAULT_CAMERA, camera_of


class Status(NamedTuple):
    alarm: bool
    trouble: bool
    pause: bool
    unacknowledged: bool

    def limited_to(self, events: Collection[EventType] | None) -> "Status":
        """Each is shown only if a channel's `events` has the event that begins it."""
        beginnings = (EventType.ALARM, EventType.TROUBLE_RAISED, EventType.PAUSE_STARTED, EventType.ALARM)
        shown = (events is None or each in events for each in beginnings)
        return Status(*map(all, zip(self, shown, strict=True)))


def status_of(state: UnitState, camera: str | None = None, zone: str | None = None) -> Status:
    """A zone has its camera's troubles."""
    alarms = [
        each
        for each in state.incidents
        if each.in_alarm
        and camera in (None, each.data.camera or DEFAULT_CAMERA)
        and zone in (None, *each.zones)
    ]
    return Status(
        alarm=bool(alarms),
        trouble=any(camera in (None, camera_of(key)) for key in state.troubles),
        pause=any(camera in (None, each.camera) and zone in (None, each.zone) for each in state.paused),
        unacknowledged=any(each.state is IncidentState.ALARM for each in alarms),
    )
