"""The running unit, as the shared routes see it."""

from typing import TYPE_CHECKING, Any

from edge.events import Command
from edge.notify.notifier import Notifier
from edge.runtime.face import Face
from edge.store.incident import Incident
from edge.web.post import Changes, shown

if TYPE_CHECKING:
    from fastapi import APIRouter


class UnitPost:
    kind = "unit"

    def __init__(self, face: Face, notifier: Notifier) -> None:
        self.state_dir = face.config.unit.state_dir
        self.changes = Changes()
        self._face = face
        self._notifier = notifier
        notifier.on_event = self.changes.announce

    def routers(self) -> "list[APIRouter]":
        from edge.web.console import live, monitoring, setup  # FastAPI is slow to import

        return [live.routes(self._face), setup.routes(self._face), monitoring.routes(self._face)]

    def snapshot(self, since: int | None) -> dict[str, Any]:
        # The incidents first: the desk is ahead of the notifier, so the state is never the older.
        incidents = [
            shown(each, self._notifier.pictured(each.id)) for each in self._notifier.open_incidents()
        ]
        config, status = self._face.config, self._face.status()
        pace = {"fps": status.camera_fps, "analysis_hz": status.analysis_hz, "dropped": status.dropped}
        troubles = {each.key: each.message for each in status.troubles}
        unit = {
            "name": config.unit.name,
            "state": status.state,
            "incidents": incidents,
            "troubles": troubles,
            "backlog": status.backlog,
            "health": status.board._asdict() | pace,
            "seeing": status.seeing,
            "pauses": status.pauses,
            "has_zoom": config.zoom is not None,
            "head": self._head(),
        }
        return {"whole": True, "units": [unit], "troubles": {}}

    def open_incident(self, id: str) -> Incident | None:
        return next((each for each in self._notifier.open_incidents() if each.id == id), None)

    def command(self, incident: Incident, command: Command) -> None:
        self._notifier.command(command, incident.id)
        self._notifier.flush(0.5)  # so that the history shows it straight afterwards

    def picture(self, event_id: str, name: str) -> bytes | None:
        for incident in self._notifier.open_incidents():
            for kind, event in self._notifier.pictured(incident.id):
                if (event.id, kind) == (event_id, name):
                    return event.pictures[name]
        return None

    def _head(self) -> dict[str, Any] | None:
        if not (head := self._face.head_status()):
            return None
        return {"state": head.state, "calibration_error": head.calibration_error, "note": head.note}
