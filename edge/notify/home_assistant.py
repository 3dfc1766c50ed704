"""The unit as a Home Assistant device, by MQTT discovery.

No name stands in a template, where it could be taken for code: the entities of cameras and zones read
values that the unit works out, under keys that it makes.
"""

import hashlib
import json
from typing import Any, NamedTuple

from edge.model.commands import PauseCommand
from edge.model.incident import IncidentState
from edge.model.state import Heartbeat
from edge.model.trouble import DEFAULT_CAMERA
from edge.model.wording import one_line, place
from edge.notify.settings import MqttSettings
from edge.notify.status import status_of

_BY = "Home Assistant"


class Announcement(NamedTuple):
    configs: dict[str, str]  # of each entity, by topic
    values_topic: str
    values: str


def config_topic(node: str, component: str = "+", key: str = "+") -> str:
    return f"homeassistant/{component}/{node}/{key}/config"


def announce(node: str, topic: str, heartbeat: Heartbeat, settings: MqttSettings) -> Announcement:
    entities = _Entities(topic, heartbeat, settings)
    device = {"identifiers": [node], "name": one_line(heartbeat.unit), "model": "Flamewatch"}
    shared = {"device": device, "availability_topic": f"{topic}/availability"}
    configs = {
        config_topic(node, component, key): json.dumps(
            {"name": key.capitalize(), "unique_id": f"{node}_{key}", **shared, **config}
        )
        for (component, key), config in entities.configs.items()
    }
    return Announcement(configs, entities.values_topic, json.dumps(entities.values))


class _Entities:
    def __init__(self, topic: str, heartbeat: Heartbeat, settings: MqttSettings) -> None:
        self.configs: dict[tuple[str, str], dict[str, Any]] = {}  # by component and key
        self.values: dict[str, dict[str, Any]] = {}  # by key
        self.values_topic = f"{topic}/entities"
        self._topic = topic
        self._heartbeat = heartbeat
        self._settings = settings
        self._expiry = {"expire_after": round(3 * settings.heartbeat) + 1}
        self._add_unit()
        for camera in heartbeat.cameras:
            if len(heartbeat.cameras) > 1 or camera.name != DEFAULT_CAMERA:
                self._add_camera(camera.name)
            for zone in camera.zones:
                self._add_pause(camera.name, zone)
        if settings.pictures:
            for name in ("wide", "zoom"):
                image = {"image_topic": f"{topic}/picture/{name}/+", "content_type": "image/jpeg"}
                self.configs["image", name] = image
        if settings.commands:
            self._add_button("acknowledge", IncidentState.ALARM)
            self._add_button("reset", IncidentState.ALARM, IncidentState.ACKNOWLEDGED)

    def _add_unit(self) -> None:
        topic = f"{self._topic}/state"

        def sensor(template: str, **more: Any) -> dict[str, Any]:
            return {"state_topic": topic, "value_template": template, **self._expiry, **more}

        self.configs["binary_sensor", "fire"] = sensor(
            "{{ 'ON' if value_json.data.state == 'fire' else 'OFF' }}", device_class="safety"
        )
        self.configs["binary_sensor", "trouble"] = sensor(
            "{{ 'ON' if value_json.data.troubles else 'OFF' }}",
            device_class="problem",
            json_attributes_topic=topic,
            json_attributes_template="{{ value_json.data.troubles | tojson }}",
        )
        self.configs["binary_sensor", "paused"] = sensor("{{ 'ON' if value_json.data.paused else 'OFF' }}")
        self.configs["sensor", "state"] = sensor("{{ value_json.data.state }}")

    def _add_camera(self, camera: str) -> None:
        status = status_of(self._heartbeat, camera)
        for what, on, more in (
            ("fire", status.alarm, {"device_class": "safety"}),
            ("trouble", status.trouble, {"device_class": "problem"}),
            ("paused", status.pause, {}),
        ):
            key = _key(what, camera)
            self.configs["binary_sensor", key] = (
                self._valued(key, f"{camera} {what}", on) | self._expiry | more
            )

    def _add_pause(self, camera: str, zone: str) -> None:
        pause = next(
            (each for each in self._heartbeat.paused if (each.camera, each.zone) == (camera, zone)), None
        )
        key = _key("pause", camera, zone)
        config = self._valued(key, f"Pause {place('', camera, zone)}", pause is not None)
        self.values[key]["attributes"] = (
            pause.model_dump(mode="json", include={"by", "until"}) if pause else {}
        )
        config["json_attributes_topic"] = self.values_topic
        config["json_attributes_template"] = f"{{{{ value_json.{key}.attributes | tojson }}}}"
        if not self._settings.commands:
            self.configs["binary_sensor", key] = config | self._expiry
            return
        on, off = (
            PauseCommand(zone=zone, camera=camera, minutes=minutes, by=_BY).model_dump_json()
            for minutes in (self._settings.pause_minutes, 0)
        )
        switch = {"payload_on": on, "payload_off": off, "state_on": "ON", "state_off": "OFF"}
        self.configs["switch", key] = config | switch | {"command_topic": f"{self._topic}/command"}

    def _add_button(self, action: str, *states: IncidentState) -> None:
        """A command names one incident, so the button is redefined to name the oldest that it applies to."""
        incidents = ((each.number, each.id) for each in self._heartbeat.incidents if each.state in states)
        number, id = next(incidents, (0, None))
        self.configs["button", action] = {
            "command_topic": f"{self._topic}/command",
            "payload_press": json.dumps({"action": action, "incident": number, "incident_id": id, "by": _BY}),
        }

    def _valued(self, key: str, name: str, on: bool) -> dict[str, Any]:
        self.values[key] = {"state": "ON" if on else "OFF"}
        template = f"{{{{ value_json.{key}.state }}}}"
        return {"name": one_line(name), "state_topic": self.values_topic, "value_template": template}


def _key(what: str, *names: str) -> str:
    """By name and not by position, so that an automation never comes to follow another camera."""
    return f"{what}_{hashlib.sha256(json.dumps(names).encode()).hexdigest()[:12]}"
