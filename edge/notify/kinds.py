"""From a [[notify]] table to its channel. A unit imports only the libraries of the kinds it uses."""

from edge.notify.channel import Channel, Unit
from edge.notify.settings import ChannelSettings


def build_channel(settings: ChannelSettings, unit: Unit) -> Channel:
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
        case "apprise":
            from edge.notify.people import People

            return People(settings)
