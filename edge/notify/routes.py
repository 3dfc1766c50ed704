"""From [[notify]] tables to channels. A unit imports only the libraries of the kinds it uses."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from edge.model.events import Event
from edge.notify.channel import Channel, UnitAccess, Unreachable
from edge.notify.settings import AnyChannelSettings, UnusableSettings, by_name


class Route(NamedTuple):
    """One queue's destination. Each recipient of a table has its own, so that none waits for another."""

    settings: AnyChannelSettings
    address: str | None  # a digest, which tells the same destination under another name
    recipient: int = 0


def routes_of(channels: Sequence[AnyChannelSettings]) -> dict[str, Route]:
    routes = {}
    for name, settings in by_name(channels).items():
        for index, address in enumerate(settings.addresses()):
            digest = address and hashlib.sha256(f"{settings.kind} {address}".encode()).hexdigest()[:16]
            routes[f"{name}/{index + 1}" if index else name] = Route(settings, digest, index)
    return routes


def addresses_of(routes: Mapping[str, Route]) -> dict[str, str | None]:
    return {name: route.address for name, route in routes.items()}


def build_channel(route: Route, unit: UnitAccess) -> Channel:
    settings = route.settings
    match settings.kind:
        case "webhook":
            from edge.notify.webhook import Webhook

            return Webhook(settings)
        case "mqtt":
            from edge.notify.mqtt import Mqtt

            return Mqtt(settings, unit)
        case "dc09":
            from edge.notify.dc09 import Dc09

            return Dc09(settings, unit)
        case "relay":
            from edge.notify.relay import Relay

            return Relay(settings, unit)
        case "modbus":
            from edge.notify.modbus import Modbus

            return Modbus(settings, unit)
        case "apprise":
            from edge.notify.apprise import AppriseChannel

            return AppriseChannel(settings, route.recipient)
        case "unusable":
            return _Unusable(settings)


class _Unusable(Channel):
    """Keeps a backlog until its table is mended."""

    heartbeat = 5

    def __init__(self, settings: UnusableSettings) -> None:
        self._why = settings.why

    def send(self, event: Event, bare: bool) -> None:
        raise Unreachable(self._why)
