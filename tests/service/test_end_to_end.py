"""The real service, behind the simulated site's streams, pty and sockets."""

import shutil
import time

import cv2
import httpx
import numpy as np
import pytest

from edge.errors import FlamewatchError
from edge.learn.corpus import read_clips
from hw_sim.props import Footage
from hw_sim.rtsp import free_port
from hw_sim.stream import Stream
from tests.service.waiting import until

PATIENCE = 60
TOKEN = "a-token-of-some-length"


def decode(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def flame_centre(jpeg):
    """Where the bright orange pixels are, found without the unit's help."""
    blue, green, red = cv2.split(decode(jpeg).astype(np.int16))
    rows, columns = np.nonzero((red > 200) & (red - blue > 90) & (red >= green))
    assert len(rows) > 0.005 * red.size
    return np.median(columns) / red.shape[1], np.median(rows) / red.shape[0]


def messages(site, type, incident=None):
    return [
        each for each in site.room.messages if each.type == type and incident in (None, each.data["incident"])
    ]


def troubles(service):
    return set(service.api.state.troubles)


def test_real_footage_at_five_bearings_gives_one_alarm_each_with_both_pictures(corpus, site, run):
    clip = next(clip for clip in read_clips(corpus) if clip.name == "bonfire-planks")
    footage = Footage(clip.path, clip.fire_box)
    run()
    for number, bearing in enumerate([-34, 17, -17, 34, 0], start=1):
        fire = site.ignite(bearing, width=8, source=footage)
        alarm = site.room.wait_for("fire.alarm", PATIENCE, count=number)
        update = until(lambda: messages(site, "fire.update", number), PATIENCE)[0]  # noqa: B023
        site.unit.world.remove(fire)
        assert alarm.data["incident"] == number
        assert (alarm.data["bearing"] - bearing + 180) % 360 - 180 == pytest.approx(0, abs=3)
        assert decode(alarm.pictures["wide"]).shape == (360, 640, 3)
        assert update.data["zoom_verified"]
        assert all(1 / 3 < position < 2 / 3 for position in flame_centre(update.pictures["zoom"]))
    assert len(messages(site, "fire.alarm")) == 5


def test_the_alarm_leaves_with_the_head_unplugged_and_the_disk_unusable(site, run):
    site.link.faults.unplugged = True
    shutil.rmtree(site.state_dir)
    site.state_dir.write_text("a file, where the folder should be")
    site.ignite(10)
    service = run()
    assert "wide" in site.room.wait_for("fire.alarm", PATIENCE).pictures
    until(
        lambda: "ptz.link" in troubles(service) and any(key.startswith("store.") for key in troubles(service))
    )
    assert not any(key.startswith("worker.") for key in troubles(service))
    site.link.faults.unplugged = False
    site.room.wait_for("fire.update", PATIENCE, picture="zoom")


def test_a_reload_keeps_watching_and_a_bad_one_keeps_the_old_settings(site, run):
    site.ignite(10)
    site.write_config(zoom=None, ptz=None, mask=[{"name": "stove", "box": [0.4, 0.1, 0.8, 0.9]}])
    service = run()
    until(lambda: any(region.fire for region in service.api.pipeline().latest.regions), PATIENCE)
    site.config.write_text("[wide]\nsorce = 1")
    with pytest.raises(FlamewatchError, match="did you mean source"):
        service.reload()
    assert site.room.wait_for("trouble.raised").data["key"] == "config"
    assert service.api.state.incidents == ()

    site.write_config(detect={"sensitivity": "high"})
    service.reload()
    site.room.wait_for("fire.update", PATIENCE, picture="zoom")
    assert service.api.pipeline().camera.connections == 1
    with Stream(site.unit.wide.render) as other:
        site.write_config(wide={"source": other.url}, zoom=None, ptz=None)
        service.reload()
        until(lambda: other.requests and not troubles(service))
    assert len(messages(site, "fire.alarm")) == 1


def test_health_gives_only_a_status_and_metrics_need_the_token(site, run):
    port = free_port()
    site.write_config(zoom=None, ptz=None, web={"port": port, "metrics_token": TOKEN})
    run()
    retrying = httpx.HTTPTransport(retries=8)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=retrying, timeout=PATIENCE) as web:
        assert web.get("/health").json() == {"status": "ok"}
        assert {web.get(path).status_code for path in ("/metrics", "/docs", "/openapi.json")} == {401}
        assert web.get("/metrics", headers={"authorization": "Bearer wröng".encode()}).status_code == 401
        metrics = web.get("/metrics", headers={"authorization": f"Bearer {TOKEN}"}).text
        assert "flamewatch_seeing 1.0" in metrics
        assert "flamewatch_temperature_celsius" in metrics
        site.wide.stop()
        until(lambda: time.sleep(0.3) or web.get("/health").status_code == 503)
