"""History in words, for a terminal."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from edge.model.detection import Detection
from edge.model.event_type import EventType
from edge.model.incident import Incident, IncidentState
from edge.model.wording import findings, one_line, place
from edge.store.history import Entry
from edge.store.log import LogEntry

_DETECTIONS = (EventType.SUSPECT, EventType.ALARM, EventType.PEAK)


def table(incidents: Sequence[Incident]) -> str:
    rows = [("No.", "Opened", "State", "Place")] + [
        (str(each.number), _local(each.opened), _state(each), one_line(_place(each))) for each in incidents
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(3)] + [0]
    return "\n".join("  ".join(map(str.ljust, row, widths)) for row in rows)


def story(incident: Incident, entries: Sequence[Entry], kept: bool) -> str:
    lines = [f"Incident {incident.number} at {_place(incident)}: {_state(incident)}"]
    lines += ["Its media and record are kept from deletion."] * kept
    for entry in entries:
        event = entry.event
        lines += ["", f"{_local(event.time)}  {event.summary or event.type}"]
        notes = findings(event) if isinstance(event, Detection) and event.type in _DETECTIONS else []
        notes += [f"{Path(name).stem.capitalize()}: {file}" for name, file in entry.files.items()]
        notes += [
            f"Set aside for {channel}: {reason}" if reason else f"Not yet delivered to {channel}"
            for channel, reason in entry.undelivered.items()
        ]
        lines += [f"    {note}" for note in notes]
    return "\n".join(map(one_line, lines))


def log_entry(entry: LogEntry) -> str:
    event = entry.event
    line = one_line(f"{_local(event.time)}  {event.type:17}  {event.summary or ''}")
    return f"{line}\n    Picture: {entry.picture}" if entry.picture else line


def _place(incident: Incident) -> str:
    return place(incident.unit, incident.data.camera, incident.data.zone)


def _state(incident: Incident) -> str:
    if incident.state is IncidentState.CLOSED:
        return "false alarm" if incident.false_alarm else "reset" if incident.alarmed else "suspect, over"
    name = "ALARM" if incident.state is IncidentState.ALARM else incident.state.value
    return name if incident.burning else f"{name}, flame gone"


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}"
