"""Privacy areas and several cameras, through the real service on the simulated site."""

import io

import av
import cv2
import numpy as np
import pytest

from edge.capture.pre_event import PreEventBuffer
from edge.pictures import hidden_by, jpeg
from edge.region import Box
from edge.store.clips import to_mp4
from edge.unit.service import Service
from hw_sim.demo import running
from hw_sim.rtsp import free_port
from hw_sim.site import Site
from hw_sim.unit import SimUnit
from tests.service.scripted import flame
from tests.service.stepped import yard
from tests.service.waiting import until
from tests.store.test_clips import camera
from tests.web.rig import Server

PATIENCE = 90


def blank_share(picture, box=(0, 0, 1, 1)):
    if isinstance(picture, bytes):
        picture = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)
    x0, y0, x1, y1 = (np.array(box) * (picture.shape[1::-1] * 2)).astype(int)
    part = picture[y0:y1, x0:x1].astype(int)
    return np.mean((np.abs(part - 129) <= 4).all(axis=2))


def test_the_head_serves_each_calibrated_camera_and_no_picture_shows_a_privacy_area(tmp_path_factory):
    sim = SimUnit(wide_size=(640, 360), zoom_size=(480, 270))
    with Site(tmp_path_factory.mktemp("site"), unit=sim, cameras=3) as site:
        (site.state_dir / "cameras/3/calibration.json").unlink()
        fire = site.ignite(90, width=8)
        seen = sim.another_wide(90).box_of(fire)
        private = [0.0, 0.0, round(seen.centre[0], 3), 1.0]  # the left half of the flame too
        console = Server(site.state_dir, free_port())
        site.write_config(
            privacy=[{"name": "Neighbour", "camera": "Camera 2", "box": private}],
            web={"port": console.port},
            evidence={"clip_before": 1, "clip_after": 1},
        )
        with running(Service(site.config).run):
            alarm = site.room.wait_for("fire.alarm", PATIENCE)
            assert alarm.data["camera"] == "Camera 2" and alarm.data["bearing"] == pytest.approx(90, abs=3)
            zoomed = until(lambda: [m for m in site.room.messages if m.data.get("zoom_verified")], PATIENCE)[
                0
            ]
            clip = until(lambda: list(site.state_dir.glob("evidence/*/*/*clip.mp4")), PATIENCE)[0]
            live = until(lambda: console.send("GET", "live/wide?camera=Camera+2").content)
            with av.open(io.BytesIO(clip.read_bytes())) as video:
                recorded = [frame.to_ndarray(format="bgr24") for frame in video.decode()]
            for picture in (alarm.pictures["wide"], live, *recorded):
                assert blank_share(picture, (0, 0, seen.x0 - 0.05, 1)) > 0.99
                assert blank_share(picture, (0.6, 0, 1, 1)) < 0.2
            assert blank_share(zoomed.pictures["zoom"], (0, 0, 0.5, 1)) > 0.99
            assert blank_share(zoomed.pictures["zoom"], (0.7, 0, 1, 1)) < 0.5
            assert blank_share(until(lambda: console.send("GET", "live/zoom").content), (0, 0, 0.5, 1)) > 0.99

            site.ignite(20, width=8)
            other = until(
                lambda: [
                    m for m in site.room.messages if m.data.get("zoom_verified") and m.data["incident"] == 2
                ],
                PATIENCE,
            )[0]
            assert other.data["camera"] == "Camera 1" and blank_share(other.pictures["zoom"]) < 0.2
            [unit] = console.units().values()
            assert [each["served"] for each in unit["cameras"]] == [True, True, False]
            assert not [key for key in unit["troubles"] if key.startswith("ptz.")]
            refused = console.send("PUT", "aim", {"box": [0.5] * 4, "camera": "Camera 3"})
            assert "not calibrated against" in refused.json()["error"]


@pytest.mark.parametrize(
    ("rotate", "as_sent"), [(0, (0, 0, 0.45, 1)), (90, (0, 0.55, 1, 1)), (180, (0.55, 0, 1, 1))]
)
def test_a_clip_of_a_turned_camera_hides_the_right_part(rotate, as_sent):
    buffer = PreEventBuffer(25)
    with camera(seconds=2) as container:
        for index, packet in enumerate(container.demux()):
            buffer.add(packet, index / 10, rotate)
    left = hidden_by([[(0, 0), (0.5, 0), (0.5, 1), (0, 1)]])
    with av.open(io.BytesIO(to_mp4(buffer.cut(0, 1, 2), left))) as clip:
        pictures = [frame.to_ndarray(format="bgr24") for frame in clip.decode()]
    assert all(blank_share(each, as_sent) == 1 and blank_share(each) < 0.6 for each in pictures)


def test_a_privacy_area_with_a_mistake_hides_everything_and_the_unit_still_alarms(start, room):
    unit = start(privacy=[{"name": "Neighbour", "box": [0, 0, 300, 200]}])
    unit.burn(2, flame(0.1, 0.1))
    assert blank_share(room.wait_for("fire.alarm", 0).pictures["wide"], Box(0.3, 0.3, 1, 1)) == 1
    assert unit.troubles() == {"config"}


def test_an_unmatched_zoom_picture_is_hidden_for_a_camera_that_the_head_does_not_serve(start):
    unit = start(
        wide=[{"name": name, "source": name} for name in ("Hall", "Street")],
        zone=[],
        zoom={"source": "unused"},
        ptz={"port": "unused"},
        privacy=[{"name": "Neighbour", "camera": "Street", "box": [0.0, 0.0, 0.5, 1.0]}],
    )
    zoom = unit.service.zoom
    assert not zoom.head.serves("Street")
    assert blank_share(jpeg(yard()[0], hidden=zoom.hidden(yard()[0]))) == 1
