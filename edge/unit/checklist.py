"""The installer's checklist: each part tried for real, with what to do about a failure."""

import contextlib
import os
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from edge.capture.health import ADVICE, Fault, PictureMeasures, colourless, grey_levels
from edge.capture.live import KEY_FRAME_WAIT_S, Camera
from edge.capture.settings import CameraSettings
from edge.capture.tamper import REFERENCE_FILE, TamperReference, edges
from edge.config import Config, WideCamera
from edge.detect.detector import SLOWEST_HZ, Detector
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.model.trouble import DEFAULT_CAMERA
from edge.notify.routes import routes_of
from edge.notify.settings import (
    AnyChannelSettings,
    AppriseSettings,
    ModbusSettings,
    RelaySettings,
    UnusableSettings,
    WebhookSettings,
    by_name,
)
from edge.notify.test_alarm import PATIENCE, ChannelTest, marked_event, send_directly
from edge.schedule import in_hours
from edge.store.writer import store_at_rest
from edge.thermal.sensors import read_temperature
from edge.unit.camera_folders import camera_folders
from edge.unit.control_socket import NotRunning, ask
from edge.unit.head_check import check_head
from edge.unit.wall_clock import EARLIEST_YEAR, synchronised

WATCH_S = 3.0
MIN_FREE_MB = 200
MAX_CORE_SHARE = 0.7  # of one core: the rest is for a fire, which costs more than a quiet scene
_PORTS = {"http": 80, "https": 443, "mqtt": 1883, "mqtts": 8883}


class Grade(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAIL = "FAIL"


class Finding(NamedTuple):
    name: str
    grade: Grade
    text: str


def run_checklist(
    config: Config, tester: str | None, wide: Mapping[str, Camera] | None = None, zoom: Camera | None = None
) -> Iterator[Finding]:
    """With a `tester`, a test alarm goes out in that name.

    Within a unit, give its cameras, which may not allow a second connection.
    """
    yield from _wide_cameras(config, wide)
    if config.zoom:
        with contextlib.nullcontext(zoom) if zoom else Camera(config.zoom) as camera:
            yield _video("zoom camera", camera, config.zoom)
    for each in check_head(config):
        yield Finding(each.name, Grade.OK if each.ok else Grade.FAIL, each.text)
    if bool(config.zoom) != bool(config.ptz):
        missing = "[ptz]" if config.zoom else "[zoom]"
        yield Finding("zoom", Grade.NOTE, f"alarms will carry no zoom picture until {missing} is set too")
    yield from _channels(config, tester)
    yield _disk(config)
    yield _clock()
    yield _temperature(config)


def _video(name: str, camera: Camera, settings: CameraSettings, detector: Detector | None = None) -> Finding:
    began = time.monotonic()  # a dozing camera's last frame is too old to count from
    while not (first := camera.wait(began, 0.1)):
        if camera.fault or time.monotonic() > began + KEY_FRAME_WAIT_S:
            why = camera.fault or f"{settings.shown()}: no picture"
            return Finding(name, Grade.FAIL, f"{why}. Check its power, cable, address and login")
    last, before = first, camera.frames
    while last.t - first.t < WATCH_S:
        if not (frame := camera.wait(last.t, WATCH_S)):
            return Finding(name, Grade.FAIL, "the video started and then stopped. Check the network")
        last = frame
        if detector:
            detector.observe(frame)
    fps = (camera.frames - before) / (last.t - first.t)
    text = f"{last.width}×{last.height} at {fps:.0f} fps"
    if fps < 0.9 * SLOWEST_HZ:
        return Finding(name, Grade.FAIL, f"{text}. Set the camera to 15 fps or more")
    return Finding(name, Grade.OK, text)


def _wide_cameras(config: Config, running: Mapping[str, Camera] | None) -> Iterator[Finding]:
    """All at once, since that is the load that the board must carry."""
    detectors = {}
    for name in () if running else config.cameras:  # or else the unit's own are at work in this process
        detectors[name] = Detector(sensitivity=config.sensitivity_of(name), models=config.detect.models)
        detectors[name].warm_up()

    def watch(name: str) -> tuple[Finding, Frame | None]:
        settings = config.cameras[name]
        with contextlib.nullcontext(running[name]) if running else Camera(settings) as camera:
            return _video(_named("wide camera", name), camera, settings, detectors.get(name)), camera.latest()

    psutil.cpu_percent()
    began, folders = time.process_time(), camera_folders(config)
    with ThreadPoolExecutor(len(folders)) as pool:
        seen = dict(zip(folders, pool.map(watch, folders), strict=True))
    share, load = (time.process_time() - began) / WATCH_S, psutil.cpu_percent()
    for name, (video, frame) in seen.items():
        yield video
        if frame:
            yield Finding(_named("wide picture", name), *_picture(config.cameras[name], folders[name], frame))
    if any(frame for _, frame in seen.values()):
        text = f"watching takes {share:.0%} of one core, and the whole board is {load:.0f}% busy"
        if share > MAX_CORE_SHARE * min(len(seen), psutil.cpu_count() or 1):
            yield Finding(
                "CPU headroom", Grade.FAIL, f"{text}. Lower the cameras' picture size or frame rate"
            )
        elif load > 90:
            yield Finding("CPU headroom", Grade.NOTE, f"{text}. Stop other programs")
        else:
            yield Finding("CPU headroom", Grade.OK, text)


def _named(what: str, camera: str) -> str:
    return what if camera == DEFAULT_CAMERA else f"{what} {camera!r}"


def _picture(camera: WideCamera, folder: Path, frame: Frame) -> tuple[Grade, str]:
    grey, now = grey_levels(frame), datetime.now()
    fault = PictureMeasures.of(grey).fault(margin=1.0)
    with contextlib.suppress(FlamewatchError):  # no view has been learnt yet
        if not fault and TamperReference.load(folder / REFERENCE_FILE).differs(edges(grey)):
            fault = Fault.TURNED
    if fault is Fault.DARK and in_hours(camera.dark_hours, now):
        return Grade.NOTE, "it is dark, as dark_hours expects. Check again with the lights on"
    if fault:
        return Grade.FAIL, f"it {ADVICE[fault]}"
    if colourless(frame) and not in_hours(camera.monochrome_hours, now):
        return Grade.NOTE, f"it {ADVICE[Fault.MONOCHROME]}"
    return Grade.OK, "lit, uncovered and in focus"


def send_test_alarm(config: Config, by: str) -> list[ChannelTest]:
    """A running unit sends it, since that holds the relay's port and the broker session."""
    try:
        answers = ask(config.unit.state_dir, {"action": "test", "by": by}, PATIENCE + 5)
    except NotRunning:
        with suppress(FlamewatchError), store_at_rest(config.unit.name, config.unit.state_dir) as store:
            store.add(marked_event(config.unit.name, by, datetime.now(UTC)))
        return send_directly(config.unit.name, routes_of(config.notify))
    return [ChannelTest(**fields) for fields in answers]


def _channels(config: Config, tester: str | None) -> Iterator[Finding]:
    if not config.notify:
        yield Finding("channels", Grade.FAIL, "none, so an alarm would reach nobody. Add a [[notify]] table")
    elif tester:
        for outcome in send_test_alarm(config, tester):
            name = f"channel {outcome.channel}"
            if outcome.arrived:
                yield Finding(name, Grade.OK, f"the test alarm arrived: {outcome.detail}")
            else:
                text = f"the test alarm did not arrive: {outcome.detail}. Check its [[notify]] table"
                yield Finding(name, Grade.FAIL, text)
    else:
        for name, channel in by_name(config.notify).items():
            yield Finding(f"channel {name}", *_reach(channel))


def _reach(channel: AnyChannelSettings) -> tuple[Grade, str]:
    """As far as a channel can be tried without sending anything."""
    untried = Grade.NOTE, "not tried; --test-alarm sends a marked test"
    if isinstance(channel, UnusableSettings):
        return Grade.FAIL, channel.why
    if isinstance(channel, RelaySettings | ModbusSettings | AppriseSettings):
        return untried
    url = urlsplit(channel.url.get_secret_value() if isinstance(channel, WebhookSettings) else channel.url)
    if url.scheme == "udp":
        return untried
    host, port = url.hostname, url.port or _PORTS[url.scheme]
    try:
        socket.create_connection((host, port), channel.timeout).close()
    except OSError as error:
        return Grade.FAIL, f"{host}:{port}: {error.strerror or error}. Check the address and the network"
    return Grade.OK, f"{host}:{port} answers; --test-alarm sends a marked test"


def _disk(config: Config) -> Finding:
    folder = config.unit.state_dir
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as probe:
            os.write(probe.fileno(), bytes(4096))
            os.fsync(probe.fileno())
    except OSError as error:
        return Finding(
            "disk", Grade.FAIL, f"{folder}: {error.strerror}. Make it writable, or change state_dir"
        )
    free = shutil.disk_usage(folder).free // 10**6
    text = f"{free:,} MB free in {folder}"
    if free < MIN_FREE_MB:
        return Finding("disk", Grade.FAIL, f"only {text}. Make room")
    if free < config.evidence.quota_mb:
        return Finding("disk", Grade.NOTE, f"{text}, less than evidence may take. Lower quota_mb")
    return Finding("disk", Grade.OK, text)


def _clock() -> Finding:
    now = datetime.now(UTC)
    text, remedy = f"{now:%Y-%m-%d %H:%M} UTC", "Run `timedatectl set-ntp true` and give it a time server"
    if now.year < EARLIEST_YEAR:
        return Finding("clock", Grade.FAIL, f"{text} is wrong, so receivers will refuse alarms. {remedy}")
    answer = synchronised()
    if answer:
        return Finding("clock", Grade.OK, f"{text}, synchronised")
    if answer is False:
        return Finding("clock", Grade.FAIL, f"{text}, not synchronised, so it will drift. {remedy}")
    return Finding("clock", Grade.NOTE, f"{text}; cannot tell if it is synchronised. Compare it with a watch")


def _temperature(config: Config) -> Finding:
    temperature = read_temperature(config.thermal.sensor)
    if temperature is None:
        grade = Grade.FAIL if config.thermal.sensor else Grade.NOTE
        return Finding(
            "temperature", grade, "no sensor, so heat goes unnoticed. Name one in [thermal] sensor"
        )
    if temperature >= config.thermal.hot:
        return Finding("temperature", Grade.FAIL, f"{temperature:.0f} °C is hot. Shade or cool the housing")
    return Finding("temperature", Grade.OK, f"{temperature:.0f} °C")
