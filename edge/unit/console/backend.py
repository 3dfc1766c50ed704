"""The running unit, as the routes that it shares with the room see it."""

from typing import TYPE_CHECKING, Any

from edge.model.commands import IncidentCommand
from edge.model.incident import Incident
from edge.store.evidence import CLIP, file_name, folder_of
from edge.unit.api import Api
from edge.version import version
from edge.web.backend import Changes, media_url, shown

if TYPE_CHECKING:
    from fastapi import APIRouter


class UnitBackend:
    kind = "unit"

    def __init__(self, api: Api, changes: Changes) -> None:
        self.store = api.parts.store
        self.changes = changes
        self._api = api

    def routers(self) -> "list[APIRouter]":
        # FastAPI is slow to import.
        from edge.unit.console import coverage, drill, live, monitoring, setup, site_memory

        return [each.routes(self._api) for each in (coverage, drill, live, setup, site_memory, monitoring)]

    def snapshot(self, since: int | None) -> dict[str, Any]:
        api, parts = self._api, self._api.parts
        head = parts.zoom.head and parts.zoom.head.status()
        serves = parts.zoom.head.serves if parts.zoom.head else lambda camera: False
        still = {name for name, each in parts.pipelines.items() if each.video.still}
        state = api.state
        paused = api.seconds_paused()
        unit = shown(state, self.store) | {
            "name": api.name,
            "version": version(),
            "backlog": parts.notifier.backlog(),
            "health": {
                **api.health(),
                "dropped": sum(each.camera.dropped for each in parts.pipelines.values()),
            },
            "cameras": [
                each.to_json() | {"served": serves(each.name), "still": each.name in still}
                for each in api.cameras
            ],
            "seeing": api.seeing,
            "paused": [pause.to_json() | {"seconds": seconds} for pause, seconds in paused.items()],
            "pauses": {pause.zone: seconds for pause, seconds in paused.items()},
            "has_zoom": parts.zoom.camera is not None,
            "zoom_still": parts.zoom.still,
            "clips": {each.id: self._clip(each) for each in state.incidents if each.alarmed},
            "head": head
            and {"state": head.state, "calibration_error": head.calibration_error, "note": head.note},
        }
        return {"whole": True, "units": [unit], "troubles": {}}

    def _clip(self, incident: Incident) -> dict[str, Any]:
        """Of its latest alarm. The lead-up may come first, and the whole clip then has another address."""
        alarm = incident.key_events.latest_wide or ""
        file = folder_of(self.store.state_dir, incident.number, incident.id) / file_name(alarm, CLIP)
        making = alarm in self._api.parts.clips.making or self.store.unsaved_file(file) is not None
        url = media_url(incident, alarm, CLIP) + "?lead-up" * making
        return {"url": url if self.store.has_file(file) else None, "making": making}

    def open_incident(self, id: str) -> Incident | None:
        return self._api.state.incident(id)

    def command(self, incident: Incident, command: IncidentCommand) -> None:
        self._api.command_and_store(command)
