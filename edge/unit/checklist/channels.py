"""The channels' lines in the checklist. Only a receiver's own answer makes one OK."""

import socket
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

from edge.config import Config
from edge.errors import FlamewatchError
from edge.model.event_type import EventType
from edge.model.incident import Incident
from edge.model.state import MAX_OPEN
from edge.notify.routes import Route, routes_of
from edge.notify.settings import AnyChannelSettings, Dc09Settings, MqttSettings, WebhookSettings
from edge.notify.test_alarm import (
    PATIENCE,
    ChannelTest,
    marked_event,
    outcomes,
    send_directly,
    stopped_heartbeat,
)
from edge.store.history import History, Query
from edge.store.writer import store_at_rest
from edge.unit.api import Api
from edge.unit.checklist.findings import Finding, Grade, failed, noted, passed
from edge.unit.control_socket import NotRunning, ask

_PORTS = {"http": 80, "https": 443, "mqtt": 1883, "mqtts": 8883}


def check_channels(config: Config, unit: Api | None, tester: str | None, in_use: bool) -> list[Finding]:
    """With a `tester`, a test alarm goes out in that name, and otherwise only heartbeats.

    None does while the channels are `in_use` by a unit in another process, whose place it would take.
    """
    routes, tests = routes_of(config.notify), []
    if tester:
        tests = unit.test_alarm(tester) if unit else send_test_alarm(config, tester)
    elif not in_use:
        tests = _heartbeats(
            config, unit, {name: each for name, each in routes.items() if _answers(each.settings)}
        )
    tried = {test.channel: _tried(test, bool(tester)) for test in tests}
    findings = [
        tried.get(name) or _untried(f"channel {name}", route.settings) for name, route in routes.items()
    ]
    if not any(channel.lists(EventType.ALARM) for channel in config.notify):
        findings.append(failed("notify.none", "channels", "none carries alarms, so one would reach nobody"))
    return findings


def send_test_alarm(config: Config, by: str) -> list[ChannelTest]:
    """A running unit sends it, since that holds the relay's port and the broker session."""
    try:
        answers = ask(config.unit.state_dir, {"action": "test", "by": by}, PATIENCE + 5)
    except NotRunning:
        event = marked_event(config.unit.name, by, datetime.now(UTC))
        with suppress(FlamewatchError), store_at_rest(config.unit.name, config.unit.state_dir) as store:
            store.add(event)
        return send_directly(config.unit.name, routes_of(config.notify), event)
    return [ChannelTest(**fields) for fields in answers]


def _answers(channel: AnyChannelSettings) -> bool:
    """Whether a heartbeat is expected and confirmed."""
    match channel.kind:
        case "webhook":
            return channel.heartbeat_interval > 0
        case "dc09":
            return channel.heartbeat > 0
    return channel.kind in ("mqtt", "unusable")


def _heartbeats(config: Config, unit: Api | None, routes: dict[str, Route]) -> list[ChannelTest]:
    if not unit:
        incidents: list[Incident] = []
        with suppress(FlamewatchError), History(config.unit.state_dir) as history:
            incidents += history.search(Query(open_only=True), MAX_OPEN)
        heartbeat = stopped_heartbeat(config.unit.name, tuple(reversed(incidents)))
        return send_directly(config.unit.name, routes, heartbeat)
    workers = {name: each for name, each in unit.parts.notifier.workers.items() if name in routes}
    return outcomes({name: (each.channel, each.test(unit.heartbeat())) for name, each in workers.items()})


def _tried(test: ChannelTest, alarm: bool) -> Finding:
    name, what = f"channel {test.channel}", "the test alarm" if alarm else "a heartbeat"
    if test.arrived:
        return passed(name, f"{what} arrived: {test.detail}")
    return Finding(name, Grade.FAIL, f"{what} did not arrive: {test.detail}")


def _untried(name: str, channel: AnyChannelSettings) -> Finding:
    untried = noted("check.untried", name, "not tried")
    if not isinstance(channel, WebhookSettings | MqttSettings | Dc09Settings):
        return untried
    url = urlsplit(channel.url.get_secret_value() if isinstance(channel, WebhookSettings) else channel.url)
    if url.scheme == "udp":
        return untried
    host, port = url.hostname, url.port or _PORTS[url.scheme]
    try:
        socket.create_connection((host, port), channel.timeout).close()
    except OSError as error:
        return failed("notify.NAME", name, f"{host}:{port}: {error.strerror or error}")
    return noted("check.untried", name, f"{host}:{port} takes a connection, but was sent nothing")
