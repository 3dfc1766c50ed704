"""/health, which tells anyone one word, and /metrics, for Prometheus with the token."""

import secrets
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edge.unit.api import Api


def routes(api: Api) -> APIRouter:
    router = APIRouter()
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_UnitCollector(api))

    @router.get("/health")
    def health() -> Response:
        if not api.seeing:
            return JSONResponse({"status": "blind"}, 503)
        return JSONResponse({"status": "trouble" if api.state.troubles else "ok"})

    @router.get("/metrics")
    def metrics(authorization: Annotated[str, Header()] = "") -> Response:
        token = api.parts.config.web and api.parts.config.web.metrics_token
        scheme, _, offered = authorization.partition(" ")
        expected = token.get_secret_value().encode() if token else None
        if not (
            expected and scheme.lower() == "bearer" and secrets.compare_digest(offered.encode(), expected)
        ):
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router


class _UnitCollector(Collector):
    def __init__(self, api: Api) -> None:
        self._api = api

    def collect(self) -> Iterator[Metric]:
        api, state, parts = self._api, self._api.state, self._api.parts
        board, pipelines = parts.housekeeping.reading, parts.pipelines.values()
        camera_fps, analysis_hz = parts.housekeeping.slowest_pace()
        gauges = [
            ("seeing", "1 while usable pictures are being analysed", api.seeing),
            ("incidents_open", "Incidents not yet reset", sum(each.in_alarm for each in state.incidents)),
            ("zones_paused", "Zones in which alarms are paused", len(state.paused)),
            ("suspects", "Doubtful regions being watched", api.suspects()),
            ("camera_fps", "Frames a second from the slowest wide camera", camera_fps),
            ("analysis_hz", "Frames analysed a second", analysis_hz),
            ("temperature_celsius", "CPU temperature", board.temperature),
            ("cpu_load_percent", "Load over all cores", board.load),
            ("cpu_frequency_hertz", "CPU clock", board.frequency and board.frequency * 1e6),
            ("cpu_throttled", "1 while the board slows itself", board.throttled),
        ]
        for name, meaning, value in gauges:
            if value is not None:
                yield GaugeMetricFamily(f"flamewatch_{name}", meaning, float(value))
        for name, meaning, count in [
            ("frames", "Frames from the wide cameras", sum(each.camera.frames for each in pipelines)),
            (
                "frames_dropped",
                "Frames dropped before the analysis got to them",
                sum(each.camera.dropped for each in pipelines),
            ),
            (
                "camera_connections",
                "Times a wide camera was opened",
                sum(each.camera.connections for each in pipelines),
            ),
        ]:
            yield CounterMetricFamily(f"flamewatch_{name}", meaning, count)
        troubles = GaugeMetricFamily("flamewatch_trouble", "1 for each raised trouble", labels=["key"])
        for key in state.troubles:
            troubles.add_metric([key], 1)
        backlog = GaugeMetricFamily("flamewatch_backlog", "Events waiting to be sent", labels=["channel"])
        for channel, waiting in parts.notifier.backlog().items():
            backlog.add_metric([channel], waiting)
        yield from (troubles, backlog)
