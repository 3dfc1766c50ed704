"""The only owner of the unit's state. Detections, zoom results, commands and faults become events."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeAlias

from edge.clock import Instant
from edge.errors import FlamewatchError
from edge.incident.areas import Area, held_by_pause, share_covered
from edge.incident.fire_track import FireTrack, reaches
from edge.incident.machine import Incidents
from edge.incident.notices import Fire, Notice
from edge.incident.troubles import Trouble, Troubles
from edge.model.advice import advised, in_plain_words, without_advice
from edge.model.commands import IncidentCommand, PauseCommand
from edge.model.detection import Detection
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent, HeldEvent, Pause, PauseEvent, TroubleEvent
from edge.model.incident import Incident, IncidentState
from edge.model.state import QUIET
from edge.model.stored import Checkpoint, LastSeen, Stored
from edge.model.trouble import DEFAULT_CAMERA, camera_of
from edge.model.wire import new_id
from edge.model.wording import summarised
from edge.region import Box, Region, Verdict

PEAK_STEP = 1.25  # times the severity on record, so that a fire has few peaks
PEAK_INTERVAL_S = 1.0
IN_VIEW_S = 2.0
HELD_INTERVAL_S = 900.0  # between notes of flame that one mask or pause holds back

Locate: TypeAlias = Callable[[str, Box], Mapping[str, Any]]  # the bearing and so on of a box in a camera


class Areas(NamedTuple):
    zones: Sequence[Area]
    masks: Sequence[Area]


class Change(NamedTuple):
    event: Event
    incident: Incident | None = None  # its record afterwards


class AlarmManager:
    """Each method changes `state` by events, which `take_changes` then hands over in order."""

    def __init__(self, unit: str, locate: Locate) -> None:
        self.state = QUIET
        self.cameras: dict[str, Incidents] = {}
        self._unit = unit
        self._locate = locate
        self._areas: dict[str, Areas] = {}
        self._troubles = Troubles()
        self._last_number = 0
        self._ids: dict[int, str] = {}  # of the incidents that a camera follows, by number
        self._peaked: dict[str, float] = {}  # when, by camera
        self._held_at: dict[tuple[str, str], float] = {}  # by camera and area
        self._pause_ends: dict[str, float] = {}  # by the pause's subject
        self._changes: list[Change] = []

    def take_changes(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes

    def configure(self, camera: str, areas: Areas | None, now: Instant) -> None:
        """Give a camera's zones and masks, or None to remove it. Its incidents stay open."""
        if areas is None:
            self._areas.pop(camera, None)
            self.cameras.pop(camera, None)
        else:
            self._areas[camera] = areas
            self.cameras.setdefault(camera, Incidents(next_number=self._next_number))
        for pause in self.state.paused:
            if not self._cameras_with(pause.zone, pause.camera):
                self._tell_pause(EventType.PAUSE_ENDED, pause, None, now)
        self._enforce_areas(camera)

    def _zones_of(self, camera: str) -> tuple[str, ...]:
        areas = self._areas.get(camera)
        return tuple(zone.name for zone in areas.zones) if areas else ()

    def observe(self, camera: str, regions: Sequence[Region], clear_view: bool, now: Instant) -> None:
        self._end_pauses(now)
        if incidents := self.cameras.get(camera):
            self._tell(camera, incidents.observe(regions, now.t, clear_view), now)
            self._note_peaks(camera, incidents, now)
            self._note_held(camera, incidents, now)

    def promote(self, camera: str, box: Box, confidence: float, now: Instant) -> list[int]:
        """The zoom camera found flame at a suspect. Returns the incident that alarms, if one does."""
        alarms = self.cameras[camera].promote(box, confidence, now.t)
        self._tell(camera, alarms, now)
        return [alarm.fire.number for alarm in alarms]

    def set_dismissed(self, camera: str, suspect: int, dismissed: bool, now: Instant) -> None:
        self._tell(camera, self.cameras[camera].set_dismissed(suspect, dismissed), now)

    def zoomed(
        self, camera: str, number: int, picture: bytes | None, verified: bool, note: str, now: Instant
    ) -> None:
        """The zoom camera has looked at a fire. Unless verified, the picture may show another place."""
        incident, track = self._followed(number), self.cameras[camera].tracks.get(number)
        if incident and track:
            in_view = now.t - track.seen < IN_VIEW_S
            self._tell_of(
                incident,
                EventType.UPDATE,
                now,
                self._detection(camera, self.cameras[camera].in_zone(track.fire)) if in_view else None,
                zoom_verified=verified,
                zoom_note=note,
                in_view=in_view,
                picture_number=incident.zoom_pictures + 1 if picture else None,
                pictures={"zoom": picture} if picture else {},
            )

    def find(self, command: IncidentCommand) -> Incident | None:
        """Two can share a number, if one alarmed before the store could be read. The worse is meant."""
        named = (each for each in self.state.incidents if each.number == command.incident)
        matches = (each for each in named if command.incident_id in (None, each.id))
        return min(matches, key=lambda each: each.state is not IncidentState.ALARM, default=None)

    def act(self, command: IncidentCommand, now: Instant) -> None:
        if not (incident := self.find(command)):
            raise FlamewatchError(f"incident {command.incident} is not open")
        if command.action == "unmark":
            raise FlamewatchError(f"incident {incident.number} is not marked false")
        if command.action == "reset":
            followed = self._followed(incident.number) is incident
            self._tell_of(incident, EventType.RESET, now, by=command.by, false_alarm=command.false_alarm)
            for incidents in self.cameras.values() if followed else ():
                incidents.reset(incident.number)
        elif not incident.alarmed:
            raise FlamewatchError(
                f"incident {incident.number} is only a suspect, with no alarm to acknowledge"
            )
        elif not incident.acknowledged_by:
            self._tell_of(incident, EventType.ACKNOWLEDGED, now, by=command.by)
            if track := self.track_of(incident):
                track.acknowledge(now.t)

    def unmark(self, closed: Incident, by: str, now: Instant) -> None:
        if not closed.false_alarm:
            raise FlamewatchError(f"incident {closed.number} is not marked false")
        self._tell_of(closed, EventType.RESET, now, by=by, false_alarm=False, amends=True)

    def mark_false(self, closed: Incident, by: str, now: Instant) -> None:
        if not closed.alarmed or closed.false_alarm:
            raise FlamewatchError(f"incident {closed.number} has no alarm left to mark false")
        self._tell_of(closed, EventType.RESET, now, by=by, false_alarm=True, amends=True)

    def pause(self, command: PauseCommand, now: Instant) -> None:
        cameras = self._cameras_with(command.zone, command.camera)
        if not cameras:
            at = f" at the camera {command.camera!r}" if command.camera else ""
            raise FlamewatchError(f"there is no zone named {command.zone!r}{at}")
        if len(cameras) > 1:
            raise FlamewatchError(
                f"{len(cameras)} cameras have a zone named {command.zone!r}: name the camera"
            )
        until = now.utc + timedelta(minutes=command.minutes)
        pause = Pause(camera=cameras[0], zone=command.zone, until=until)
        if command.minutes:
            self._pause_ends[pause.subject] = now.t + 60 * command.minutes
            self._tell_pause(EventType.PAUSE_STARTED, pause, command.by, now)
        elif pause.subject in self._pause_ends:
            self._tell_pause(EventType.PAUSE_ENDED, pause, command.by, now)

    def seconds_left(self, pause: Pause, t: float) -> float:
        return max(self._pause_ends.get(pause.subject, t) - t, 0.0)

    def report(self, key: str, message: str | None, t: float) -> None:
        self._troubles.report(key, message and in_plain_words(message), t)

    def tick(self, now: Instant) -> None:
        """Raise and clear troubles, and end pauses. Call it a few times a second."""
        self._end_pauses(now)
        for trouble in self._troubles.news(now.t):
            self._tell_trouble(EventType.TROUBLE_RAISED, trouble, self._unit, now)
        for trouble in self._troubles.clear(now.t):
            self._tell_trouble(EventType.TROUBLE_CLEARED, trouble, self._unit, now)

    def track_of(self, incident: Incident) -> FireTrack | None:
        incidents = self.cameras.get(incident.data.camera or DEFAULT_CAMERA)
        followed = self._ids.get(incident.number) == incident.id
        return incidents.tracks.get(incident.number) if incidents and followed else None

    def unacknowledged_alarms(self) -> list[FireEvent]:
        """Each as it was sent, but for its picture."""
        sounding = (
            each for each in self.state.incidents if each.state is IncidentState.ALARM and each.alerts
        )
        return [
            self._event(each, EventType.ALARM, time, None, id=id, follows=each.alerts[:-1])
            for each in sounding
            for id, time in each.alerts[-1:]
        ]

    def checkpoint(self, now: Instant) -> Checkpoint:
        flames = {
            incident.id: LastSeen(t=track.seen, parts=tuple(track.footprint.parts), area=track.recent_peak)
            for incident in self.state.incidents
            if (track := self.track_of(incident)) and track.seen > -math.inf
        }
        return Checkpoint(t=now.t, utc=now.utc, flames=flames)

    def resume(
        self, stored: Stored, checkpoint: Checkpoint | None, paused: Sequence[Pause], now: Instant
    ) -> None:
        """Take over what the store holds, whenever it can first be read.

        Without a checkpoint the store may have missed the last commands, so nothing in it keeps flame silent
        unannounced: flame sounds again, and a pause is told again. One that is not in `paused` is over.
        """
        self._last_number = max(self._last_number, stored.last_number)
        flames = checkpoint.flames if checkpoint and checkpoint.same_clock(now) else {}
        self.state = self.state.model_copy(update={"incidents": (*stored.incidents, *self.state.incidents)})
        for incident in stored.incidents:
            if incident.alarmed:
                self._resume_track(incident, flames.get(incident.id))
            else:  # if it is still there, it is looked at afresh
                self._tell_of(incident, EventType.GONE, now)
        for event in stored.standing:
            if isinstance(event, PauseEvent):
                self._resume_pause(event, event.pause in paused, checkpoint is not None, now)
            elif isinstance(event, TroubleEvent) and event.unit != self._unit:
                # Receivers keep troubles by unit, so one under an old name would never clear.
                self._tell_trouble(
                    EventType.TROUBLE_CLEARED, Trouble(event.key, event.message), event.unit, now
                )
            elif isinstance(event, TroubleEvent) and event.key not in self._troubles.raised:
                self._troubles.adopt(event.key, without_advice(event.key, event.message), now.t)
                self.state = self.state.after(event)

    def _resume_track(self, incident: Incident, last: LastSeen | None) -> None:
        seen, incidents = incident.latest, self.cameras.get(incident.data.camera or DEFAULT_CAMERA)
        if not (incidents and seen and seen.box) or incident.number in self._ids:
            return  # it stays open, and its flame opens another
        self._ids[incident.number] = incident.id
        track = incidents.resume(Fire(incident.number, seen.box, seen.confidence or 0.0, seen.reasons or ()))
        track.gone = not incident.burning
        if last:
            track.footprint.mark([Region(-n, box, Verdict.FIRE, 0) for n, box in enumerate(last.parts, 1)], 0)
            track.seen, track.recent_peak = last.t, last.area
            if incident.acknowledged_by:
                track.acknowledge(last.t)

    def _resume_pause(self, event: PauseEvent, stands: bool, certain: bool, now: Instant) -> None:
        if event.subject in self._pause_ends:
            return
        # If the clock is before its start, nothing tells how long is left.
        current = stands and event.time <= now.utc < event.until and event.unit == self._unit
        if not (current and self._cameras_with(event.zone, event.camera)):
            self._tell_pause(EventType.PAUSE_ENDED, event.pause, None, now, event.unit)
            return
        self._pause_ends[event.subject] = now.t + (event.until - now.utc).total_seconds()
        if certain:
            self.state = self.state.after(event)
            self._enforce_areas(event.camera)
        else:
            self._tell_pause(EventType.PAUSE_STARTED, event.pause, event.by, now)

    def _next_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def _followed(self, number: int) -> Incident | None:
        return self.state.incident(self._ids.get(number, ""))

    def _cameras_with(self, zone: str, camera: str | None) -> list[str]:
        named = (name for name in self._areas if camera in (None, name))
        return [name for name in named if zone in self._zones_of(name)]

    def _enforce_areas(self, camera: str | None) -> None:
        if camera in self._areas:
            zones, masks = self._areas[camera]
            paused = {pause.zone for pause in self.state.paused if pause.camera == camera}
            watched = [zone for zone in zones if zone.name not in paused]
            held = [held_by_pause(zone, watched) for zone in zones if zone.name in paused]
            self.cameras[camera].zones, self.cameras[camera].masks = zones, [*masks, *held]

    def _note_held(self, camera: str, incidents: Incidents, now: Instant) -> None:
        for region in incidents.held:
            area = max(incidents.masks, key=lambda mask: share_covered(region.box, [mask]))
            if now.t - self._held_at.get((camera, area.name), -math.inf) >= HELD_INTERVAL_S:
                self._held_at[camera, area.name] = now.t
                seen = self._detection(
                    camera, incidents.in_zone(Fire(0, region.box, region.confidence, region.reasons))
                )
                by = "the mask" if area in self._areas[camera].masks else "the pause of"
                facts = seen.model_dump(exclude={"time"}) | {"held_by": f"{by} {area.name!r}"}
                self._emit(HeldEvent, EventType.HELD, self._unit, now, **facts)

    def _end_pauses(self, now: Instant) -> None:
        for pause in self.state.paused:
            if not self.seconds_left(pause, now.t):
                self._tell_pause(EventType.PAUSE_ENDED, pause, None, now)

    def _note_peaks(self, camera: str, incidents: Incidents, now: Instant) -> None:
        if not incidents.tracks or now.t - self._peaked.get(camera, -math.inf) < PEAK_INTERVAL_S:
            return
        for number, track in incidents.tracks.items():
            incident, severity = self._followed(number), track.fire.box.area * track.fire.confidence
            if (
                incident
                and incident.peak
                and track.seen == now.t
                and severity > PEAK_STEP * incident.peak.severity
            ):
                self._peaked[camera] = now.t
                self._tell_of(
                    incident, EventType.PEAK, now, self._detection(camera, incidents.in_zone(track.fire))
                )

    def _detection(self, camera: str, fire: Fire) -> Detection:
        seen = {"box": fire.box, "confidence": round(fire.confidence, 3), "reasons": fire.reasons}
        place = {"camera": camera, "zone": fire.zone, **self._locate(camera, fire.box)}
        return Detection.model_validate(seen | place)

    def _tell(self, camera: str, notices: Sequence[Notice], now: Instant) -> None:
        for notice in notices:
            number, opens = notice.fire.number, notice.type is not EventType.GONE
            event_id = new_id()
            incident = self._followed(number)
            if not incident:
                self._ids[number] = event_id
                incident = Incident(id=event_id, unit=self._unit, number=number, opened=now.utc, alarmed=None)
            seen = self._detection(camera, notice.fire) if opens else None
            others = self._other_zones(camera, notice.fire) if notice.type is EventType.ALARM else None
            self._tell_of(
                incident, notice.type, now, seen, id=event_id, cause=notice.cause, other_zones=others
            )

    def _other_zones(self, camera: str, fire: Fire) -> list[str] | None:
        zones = self.cameras[camera].zones
        return [zone.name for zone in zones if zone.name != fire.zone and reaches(fire.box, zone)] or None

    def _tell_of(
        self, incident: Incident, type: EventType, now: Instant, seen: Detection | None = None, **fields: Any
    ) -> None:
        event = self._event(incident, type, now.utc, seen, **fields)
        record = incident.after(event)
        self.state = self.state.after(event)
        if record.closed and self._ids.get(record.number) == record.id:
            del self._ids[record.number]
        self._changes.append(Change(event, record))

    def _event(
        self, incident: Incident, type: EventType, time: datetime, seen: Detection | None, **fields: Any
    ) -> FireEvent:
        """Without a detection of its own, an event repeats the alarm's, and never the last frame's."""
        alarmed, track = bool(incident.alarmed) or type is EventType.ALARM, self.track_of(incident)
        facts = {
            "id": new_id(),
            **dict(seen or incident.latest or incident.data),
            **dict.fromkeys(("cause", "zoom_verified", "zoom_note")),
            "type": type,
            "time": time,
            "unit": self._unit,
            "incident": incident.number,
            "incident_id": incident.id,
            "alarmed": alarmed,
            "suspect": not alarmed,
            "follows": incident.alerts,
            "peak": incident.peak,
            "extent": track and track.extent,
        }
        return summarised(FireEvent.model_validate(facts | fields))

    def _tell_trouble(self, type: EventType, trouble: Trouble, unit: str, now: Instant) -> None:
        worded = advised if type is EventType.TROUBLE_RAISED else without_advice
        fields = {"key": trouble.key, "message": worded(trouble.key, trouble.message), "count": trouble.count}
        self._emit(TroubleEvent, type, unit, now, camera=camera_of(trouble.key), **fields)

    def _tell_pause(
        self, type: EventType, pause: Pause, by: str | None, now: Instant, unit: str | None = None
    ) -> None:
        if type is EventType.PAUSE_ENDED:
            self._pause_ends.pop(pause.subject, None)
        self._emit(PauseEvent, type, unit or self._unit, now, **dict(pause) | {"by": by})
        self._enforce_areas(pause.camera)

    def _emit(self, kind: type[Event], type: EventType, unit: str, now: Instant, **fields: Any) -> None:
        event = summarised(kind(id=new_id(), type=type, time=now.utc, unit=unit, **fields))
        if unit == self._unit:
            self.state = self.state.after(event)
        self._changes.append(Change(event))
