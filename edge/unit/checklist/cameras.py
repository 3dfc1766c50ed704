"""The cameras' lines in the checklist. A running unit lends its own, which may take no second connection."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import datetime
from statistics import fmean

import psutil

from edge.capture.live import Camera
from edge.config import Config
from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.unit.api import Api
from edge.unit.camera_folders import source_digest
from edge.unit.camera_view import CameraView
from edge.unit.checklist import board, scene
from edge.unit.checklist.findings import Finding, Grade, failed, in_doubt, named
from edge.unit.checklist.video import VideoSample, watch, wide_picture, zoom_picture


def check_wide(config: Config, views: Sequence[CameraView], unit: Api | None) -> Iterator[Finding]:
    """All at once, since that is the load that the board must carry. It gives each view its picture."""
    detectors = {}
    try:
        for name in () if unit else config.cameras:  # or else the unit's own are at work in this process
            detectors[name] = Detector(sensitivity=config.sensitivity_of(name), models=config.detect.models)
            detectors[name].warm_up()
    except FlamewatchError as error:
        yield failed("config.models", "models", str(error))

    def sample_of(name: str) -> tuple[Finding, VideoSample | None]:
        with nullcontext(unit.pipeline(name).camera) if unit else Camera(config.cameras[name]) as camera:
            return watch("wide", named("wide camera", name), camera, detectors.get(name))

    psutil.cpu_percent()
    began, cpu_before = time.monotonic(), time.process_time()
    with ThreadPoolExecutor(len(views)) as pool:
        seen = list(pool.map(sample_of, config.cameras))
    cpu, elapsed, load = time.process_time() - cpu_before, time.monotonic() - began, psutil.cpu_percent()
    for view, (video, sample) in zip(views, seen, strict=True):
        yield from _lines_of(view, video, sample)
    if watched := [sample.seconds for _, sample in seen if sample]:
        # Waiting for one slow camera must not make the others look cheap.
        yield board.headroom(cpu / (elapsed if unit else fmean(watched)), load, len(views))


def _lines_of(view: CameraView, video: Finding, sample: VideoSample | None) -> list[Finding]:
    cameras = view.config.cameras
    settings = cameras[view.name]
    twin = next(name for name, each in cameras.items() if source_digest(each) == source_digest(settings))
    if twin != view.name:
        video = failed("check.source", video.name, f"its source is that of {twin!r}")
    if not sample:
        return [video, scene.masks(view)]
    view.frame = sample.frames[-1]
    picture = wide_picture(named("wide picture", view.name), sample, settings, view.folder, datetime.now())
    lines = [video, picture, scene.masks(view)]
    coverage = scene.coverage(view.name, view.coverage(view.frame))
    failure = next((each for each in lines if each.grade is Grade.FAIL), None)
    return [*lines, in_doubt(coverage, failure.name) if failure else coverage]


def check_zoom(config: Config, unit: Api | None) -> Iterator[Finding]:
    if not config.zoom:
        return
    if source_digest(config.zoom) in map(source_digest, config.cameras.values()):
        yield failed("check.source", "zoom camera", "its source is that of a wide camera")
        return
    running = unit.parts.zoom.camera if unit else None
    with nullcontext(running) if running else Camera(config.zoom) as camera:
        video, sample = watch("zoom", "zoom camera", camera, None)
    yield video
    if sample:
        yield zoom_picture(sample)
