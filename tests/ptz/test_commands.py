"""`flamewatch ptz` and `calibrate`, alone and beside a running worker."""

import signal
import subprocess
import sys
import threading
import time

import pytest
from typer.testing import CliRunner

from edge.cli import build_app
from edge.config import load_config
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.ptz.controller import Activity
from edge.ptz.targets import Target, ZoomOutcome
from edge.ptz.worker import WideSource, ZoomWorker
from edge.region import Box
from edge.unit.camera_view import camera_view
from edge.unit.checklist.head import check_head
from edge.unit.service import Service
from hw_sim.props import Lamp, Prop
from hw_sim.site import to_toml
from hw_sim.wiring import wire
from tests.ptz.scene import small_unit
from tests.ptz.test_links import at_rest
from tests.service.scripted import scripted
from tests.service.waiting import until


@pytest.fixture
def unit(tmp_path, monkeypatch):
    unit = small_unit()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "patient.toml").write_text("reply_timeout = 2")
    with wire(unit.head, "pelco-d", tmp_path) as link:
        tables = {
            "unit": {"state_dir": "a-folder-so-deep-that-no-socket-address-could-hold-its-path" * 2},
            "wide": {"source": "unused"},
            "ptz": link.settings | {"profile": "patient.toml"},
            "mount": unit.mount_settings,
        }
        (tmp_path / "unit.toml").write_text(to_toml(tables))
        yield unit


@pytest.fixture
def worker(unit, tmp_path):
    config, stop, looks = load_config(tmp_path / "unit.toml"), threading.Event(), []
    unit.write_calibration(config.unit.state_dir)
    with (tmp_path / "unit.toml").open("a") as settings:
        settings.write('[zoom]\nsource = "unused"\n')
    with scripted():
        service = Service(tmp_path / "unit.toml")
    worker = service.api.head
    service.dispatcher.on_targets = lambda *_: None  # the test gives the targets
    worker._controller._on_result = looks.append

    def film():
        while not stop.wait(0.1):
            t = time.monotonic()
            worker.offer_wide("wide", Frame.from_bgr(unit.wide.render(t), t))
            worker.offer_zoom(Frame.from_bgr(unit.zoom.render(t), t))

    threads = [threading.Thread(target=film), threading.Thread(target=service.run, args=(stop,))]
    for thread in threads:
        thread.start()
    until(
        lambda: (
            worker.status().state is not Activity.OFFLINE
            and (config.unit.state_dir / "control.sock").exists()
        )
    )
    yield worker, looks
    stop.set()
    for thread in threads:
        thread.join()
    until(lambda: at_rest(unit.head))


def flamewatch(line):
    return CliRunner().invoke(build_app(), line.split(), catch_exceptions=False).output


def test_move_query_and_trace(unit):
    assert flamewatch("ptz move --pan 2.55 --tilt -1").startswith("pan 2.5")
    until(lambda: unit.head.rests_at < time.monotonic())
    traced = flamewatch("ptz position --trace").splitlines()
    assert traced[0] == "> FF 01 00 00 00 00 01"
    assert traced[traced.index("> FF 01 00 51 00 00 52") + 1].endswith("FF 01 00 59 00 FF 59")
    assert traced[-1] == "pan 2.55°, tilt -1.00°, zoom 1.00×"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("ptz move", "give --pan"),
        ("ptz aim 640 360", "fractions"),
        ("ptz streams", "only an ONVIF camera"),
        ("calibrate", r"add a \[zoom\] table"),
        ("calibrate --pairs unit.toml", "not a file saved by"),
        ("calibrate --pairs absent.json", "No such file"),
    ],
)
def test_wrong_commands(unit, line, says):
    with pytest.raises(FlamewatchError, match=says):
        flamewatch(line)


def test_the_checklist(unit, tmp_path):
    config = load_config(tmp_path / "unit.toml")
    *_, head, calibration = check_head(config, [camera_view(config, "wide", None)], None)
    assert (head.grade, calibration.grade) == ("ok", "FAIL")
    assert "flamewatch calibrate" in calibration.text


def test_a_terminated_command_stops_the_head(unit):
    with subprocess.Popen(
        [sys.executable, "-m", "edge", "ptz", "drive", "--pan", "0.1", "--seconds", "10"]
    ) as command:
        while at_rest(unit.head):
            assert command.poll() is None
            time.sleep(0.02)
        command.terminate()
    assert command.returncode != 0
    until(lambda: at_rest(unit.head))


def test_asking_for_the_status_does_not_wake_the_zoom_camera(unit, tmp_path):
    config = load_config(tmp_path / "unit.toml")
    worker = ZoomWorker(config.ptz, [WideSource("wide", config.mount, tmp_path)], None, None, None)
    worker._rig.mover.pose = worker._rig.nominal.home
    assert worker.status().footprint and worker.zoom_asked_at() < 0


def test_a_running_unit_lends_the_head_and_takes_it_back(unit, worker, tmp_path):
    worker, looks = worker
    assert "the pictures match" in flamewatch("ptz aim 0.4 0.5 0.5 0.6 --picture zoom.jpg")
    assert (tmp_path / "zoom.jpg").read_bytes().startswith(b"\xff\xd8")
    status = worker.status()
    assert Box.around(Box(x, y, x, y) for x, y in status.footprint).centre == pytest.approx(
        (0.45, 0.55), abs=0.02
    )
    assert "> FF 01 00 53 00 00 54" in flamewatch("ptz position --trace")
    with pytest.raises(FlamewatchError, match="only an ONVIF camera"):
        flamewatch("ptz streams")

    fire = unit.world.add(Prop(Lamp(), 5, -14, 5))
    worker.set_targets([Target(1, unit.wide.box_of(fire), fire=True)])
    until(lambda: looks and looks[-1].outcome is ZoomOutcome.PICTURED)
    assert "took the zoom camera" in worker.status().note
