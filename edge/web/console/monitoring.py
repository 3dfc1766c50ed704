"""/health, which tells anyone one word, and /metrics, for Prometheus with the token."""

import secrets
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edge.runtime.face import Face


def routes(face: Face) -> APIRouter:
    router = APIRouter()
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_UnitCollector(face))

    @router.get("/health")
    def health() -> Response:
        status = face.status()
        if not status.seeing:
            return JSONResponse({"status": "blind"}, 503)
        return JSONResponse({"status": "trouble" if status.troubles else "ok"})

    @router.get("/metrics")
    def metrics(authorization: Annotated[str, Header()] = "") -> Response:
        token = face.config.web and face.config.web.metrics_token
        scheme, _, offered = authorization.partition(" ")
        expected = token.get_secret_value().encode() if token else None
        if not (
            expected and scheme.lower() == "bearer" and secrets.compare_digest(offered.encode(), expected)
        ):
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router


class _UnitCollector(Collector):
    def __init__(self, face: Face) -> None:
        self._face = face

    def collect(self) -> Iterator[Metric]:
        status = self._face.status()
        board = status.board
        gauges = [
            ("seeing", "1 while usable pictures are being analysed", status.seeing),
            ("incidents_open", "Incidents not yet reset", len(status.fires)),
            ("suspects", "Doubtful regions being watched", status.suspects),
            ("camera_fps", "Frames a second from the wide camera", status.camera_fps),
            ("analysis_hz", "Frames analysed a second", status.analysis_hz),
            ("temperature_celsius", "CPU temperature", board.temperature),
            ("cpu_load_percent", "Load over all cores", board.load),
            ("cpu_frequency_hertz", "CPU clock", board.frequency and board.frequency * 1e6),
            ("cpu_throttled", "1 while the board slows itself", board.throttled),
        ]
        for name, meaning, value in gauges:
            if value is not None:
                yield GaugeMetricFamily(f"flamewatch_{name}", meaning, float(value))
        for name, meaning, count in [
            ("frames", "Frames from the wide camera", status.frames),
            ("frames_dropped", "Frames replaced before the analysis got to them", status.dropped),
            ("camera_connections", "Times the wide camera was opened", status.connections),
        ]:
            yield CounterMetricFamily(f"flamewatch_{name}", meaning, count)
        troubles = GaugeMetricFamily("flamewatch_trouble", "1 for each raised trouble", labels=["key"])
        for trouble in status.troubles:
            troubles.add_metric([trouble.key], 1)
        backlog = GaugeMetricFamily("flamewatch_backlog", "Events waiting to be sent", labels=["channel"])
        for channel, waiting in status.backlog.items():
            backlog.add_metric([channel], waiting)
        yield from (troubles, backlog)
