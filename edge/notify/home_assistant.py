"""The unit as a Home Assistant device, by MQTT discovery."""

import json
from typing import Any

from edge.model.incident import IncidentState
from edge.model.state import Heartbeat
from edge.model.wording import one_line
from edge.notify.settings import MqttSettings


def discovery(node: str, topic: str, heartbeat: Heartbeat, settings: MqttSettings) -> dict[str, str]:
    """Each entity's configuration, by topic."""

    def sensor(template: str, **more: Any) -> dict[str, Any]:
        expiry = round(3 * settings.heartbeat) + 1
        return {"state_topic": f"{topic}/state", "value_template": template, "expire_after": expiry, **more}

    entities = {
        ("binary_sensor", "fire"): sensor(
            "{{ 'ON' if value_json.data.state == 'fire' else 'OFF' }}", device_class="safety"
        ),
        ("binary_sensor", "trouble"): sensor(
            "{{ 'ON' if value_json.data.troubles else 'OFF' }}",
            device_class="problem",
            json_attributes_topic=f"{topic}/state",
            json_attributes_template="{{ value_json.data.troubles | tojson }}",
        ),
        ("sensor", "state"): sensor("{{ value_json.data.state }}"),
    }
    if settings.pictures:
        for name in ("wide", "zoom"):
            entities["image", name] = {
                "image_topic": f"{topic}/picture/{name}/+",
                "content_type": "image/jpeg",
            }
    if settings.commands:
        # A command names one incident, so each button is redefined to name the oldest that it applies to.
        for action, states in (
            ("acknowledge", {IncidentState.ALARM}),
            ("reset", {IncidentState.ALARM, IncidentState.ACKNOWLEDGED}),
        ):
            incidents = ((each.number, each.id) for each in heartbeat.incidents if each.state in states)
            number, id = next(incidents, (0, None))
            press = {"action": action, "incident": number, "incident_id": id}
            entities["button", action] = {
                "command_topic": f"{topic}/command",
                "payload_press": json.dumps({**press, "by": "Home Assistant"}),
            }
    device = {"identifiers": [node], "name": one_line(heartbeat.unit), "model": "Flamewatch"}
    shared = {"device": device, "availability_topic": f"{topic}/availability"}
    return {
        f"homeassistant/{component}/{node}/{key}/config": json.dumps(
            {"name": key.capitalize(), "unique_id": f"{node}_{key}", **shared, **config}
        )
        for (component, key), config in entities.items()
    }
