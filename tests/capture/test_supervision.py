import io
import itertools
from dataclasses import replace

import numpy as np
import pytest

from edge import Detector
from edge.capture.live import Camera
from edge.capture.settings import CameraSettings
from edge.capture.supervision import VideoSupervisor, ZoomSupervisor
from edge.capture.tamper import REFERENCE_FILE, forget_reference
from edge.capture.video import read_video
from edge.frame import Frame
from hw_sim.stream import SPOILERS
from hw_sim.unit import SimUnit

FPS = 25
TICK_S = 0.5


@pytest.fixture(scope="module")
def scenes():
    """The yard's frames, by the fault laid over them."""
    camera = SimUnit(wide_size=(320, 180)).wide
    pictures = [camera.render(t) for t in range(7)]
    spoilers = SPOILERS | {None: lambda picture: picture}
    return {name: [Frame.from_bgr(spoil(each), 0) for each in pictures] for name, spoil in spoilers.items()}


class Watch:
    """A camera and its supervisor on simulated time."""

    def __init__(self, reference_file=None, zoom=False):
        self.camera = Camera(CameraSettings(source="unused"))
        self.supervisor = (
            ZoomSupervisor(self.camera) if zoom else VideoSupervisor(self.camera, reference_file)
        )
        self.t = 0.0
        self._zoom = zoom

    def run(self, seconds, frames, arrives=lambda t: True, analysed=lambda frame: True):
        """The codes that hold at each check."""
        held = []
        for _ in range(round(seconds / TICK_S)):
            for index in range(round(self.t * FPS), round((self.t + TICK_S) * FPS)):
                if arrives(index / FPS):
                    frame = replace(frames[index % len(frames)], t=index / FPS)
                    self.camera.publish(frame, frame.t)
                    if not self._zoom and analysed(frame):
                        self.supervisor.observe(frame)
            self.t += TICK_S
            if not self._zoom:
                self.supervisor.keep_reference(self.t)
            held.append(set(self.supervisor.check(self.t)))
        return held


def bursts(on, period):
    """Whether a frame gets through at some time, on a link that works for `on` seconds in each period."""
    return lambda t: (t + 1e-6) % period < on


def random_gaps(seed, seconds):
    """Runs and gaps of any length from a frame to 12 s, as regular as a clock or all different."""
    rng = np.random.default_rng(seed)
    usual = np.exp(rng.uniform(np.log(1 / FPS), np.log(12), 2))
    lengths = usual * np.exp(rng.normal(0, rng.choice([0, 0.3, 1]), (seconds * FPS, 2)))
    edges = np.cumsum(np.maximum(lengths, 1 / FPS))
    return lambda t: np.searchsorted(edges, t, "right") % 2 == 0


def workable(times):
    """What the detector needs: 8 s without a break that resets it, at 2.5 frames a second or more."""
    runs = np.split(times, np.flatnonzero(np.diff(times) > 3) + 1)
    return any(len(run) and np.ptp(run) >= 8 and len(run) / np.ptp(run) >= 2.5 for run in runs)


def test_any_30_s_that_the_detector_cannot_work_with_hold_a_trouble(scenes):
    tiny = [replace(frame, planes=tuple(plane[:16] for plane in frame.planes)) for frame in scenes[None]]
    unworkable = 0
    for seed in range(150):
        arrives = random_gaps(seed, 60)
        held = Watch().run(60, tiny, arrives)
        times = np.array([t for t in np.arange(60 * FPS) / FPS if arrives(t)])
        for start in range(0, 31, 3):
            if not workable(times[(start <= times) & (times < start + 30)]):
                unworkable += 1
                assert {"wide.slow", "wide.lost"} & set().union(*held[2 * start : 2 * start + 60]), seed
    assert unworkable > 200


def test_a_real_fire_is_an_alarm_or_a_trouble_whatever_the_gaps(corpus):
    frames = list(itertools.islice(read_video(corpus / "clips/living-room-curtain.mp4"), 150))
    frames += frames[-2:0:-1]
    detector = Detector()
    for arrives in [bursts(0.7, 4), *(random_gaps(seed, 30) for seed in range(20))]:
        watch, fires = Watch(), []
        detector.reset()

        def analysed(frame, fires=fires):
            fires += [] if fires else [region for region in detector.observe(frame) if region.fire]
            return True

        assert {"wide.slow", "wide.lost"} & set().union(*watch.run(30, frames, arrives, analysed)) or fires


@pytest.mark.parametrize(("on", "period"), [(0.7, 4), (0.02, 0.48), (3, 10.5), (5, 8.2), (0.5, 1.6)])
def test_bursts_are_one_lasting_trouble_that_ends_with_them(scenes, on, period):
    watch = Watch()
    watch.run(30, scenes[None])
    assert watch.run(70, scenes[None], bursts(on, period))[60:] == [{"wide.slow"}] * 80
    assert watch.run(25, scenes[None])[-1] == set()


@pytest.mark.parametrize(("on", "period"), [(0.02, 0.2), (9, 10), (0.3, 0.55), (26, 30)])
def test_five_frames_a_second_or_the_odd_hiccup_are_no_trouble(scenes, on, period):
    assert not any(Watch().run(70, scenes[None], bursts(on, period)))


def test_an_outage_is_only_lost(scenes):
    held = Watch().run(70, scenes[None], lambda t: not 25 < t < 40)
    assert set().union(*held) == {"wide.lost"}
    assert not any(held[81:])


@pytest.mark.parametrize("every", [6, 10**6])
def test_frames_that_arrive_and_are_not_analysed_are_the_boards_fault(scenes, every):
    held = Watch().run(30, scenes[None], analysed=lambda frame: round(frame.t * FPS) % every == 0)
    assert set().union(*held) == held[-1] == {"analysis.behind"}


@pytest.mark.parametrize(
    ("first", "then"), list(itertools.permutations(["dark", "covered", "defocused", "turned"], 2))
)
def test_one_picture_trouble_gives_way_to_the_next_without_a_lull(scenes, first, then):
    watch = Watch()
    watch.run(15, scenes[None])
    assert watch.run(25, scenes[first])[-1] == {f"wide.{first}"}
    held = watch.run(12, scenes[then])
    assert all(held)
    assert held[-1] == {f"wide.{then}"}


def test_a_turned_picture_can_freeze_too(scenes):
    watch = Watch()
    watch.run(15, scenes[None])
    watch.run(25, scenes["turned"])
    assert watch.run(25, scenes["turned"][:1])[-1] == {"wide.turned", "wide.frozen"}


@pytest.mark.parametrize("fault", SPOILERS)
def test_a_zoom_camera_may_turn_and_blur_but_not_be_blind(scenes, fault):
    watch = Watch(zoom=True)
    watch.run(15, scenes[None])
    expected = {f"zoom.{fault}"} if fault in ("covered", "dark", "glare") else set()
    assert watch.run(25, scenes[fault])[-1] == expected
    assert watch.run(6, scenes[None])[-1] == set()
    assert watch.run(25, scenes[None][:1])[-1] == {"zoom.frozen"}
    assert "zoom.lost" in watch.run(9, [], lambda t: False)[-1]


def damaged_copies(whole):
    yield b""
    yield whole[: len(whole) // 2]
    for memory in (np.full((2, 72, 128), np.nan), np.zeros(3), np.full((2, 72, 128), "text")):
        np.savez(file := io.BytesIO(), format=1, memory=memory)
        yield file.getvalue()
    np.save(file := io.BytesIO(), np.zeros(3))
    yield file.getvalue()
    for place in np.random.default_rng(0).integers(300, len(whole) - 300, 20):
        yield whole[:place] + bytes(8) + whole[place + 8 :]


def test_a_damaged_stored_view_is_a_trouble_until_the_view_is_accepted(scenes, tmp_path):
    path = tmp_path / REFERENCE_FILE
    Watch(path).run(12, scenes[None])
    for content in damaged_copies(path.read_bytes()):
        path.write_bytes(content)
        assert Watch(path).run(1, scenes[None])[-1] == {"wide.reference"}
    watch = Watch(path)
    watch.run(15, scenes[None])
    assert watch.run(25, scenes["turned"])[-1] == {"wide.reference", "wide.turned"}
    forget_reference(tmp_path)
    assert watch.run(20, scenes["turned"])[-1] == set()
    assert Watch(path).run(25, scenes[None])[-1] == {"wide.turned"}


def test_gaps_in_the_analysis_of_steady_video_are_not_blamed_on_the_camera(scenes):
    held = Watch().run(40, scenes[None], analysed=lambda frame: frame.t % 9 > 3)
    assert set().union(*held) == {"analysis.behind"}


def test_a_reader_gets_every_frame_of_a_burst_and_loses_only_the_oldest_of_a_flood(scenes):
    camera = Camera(CameraSettings(source="unused"))
    assert camera.take(0) is None

    def taken(times):
        for t in times:
            camera.publish(replace(scenes[None][0], t=t), t)
        return [frame.t for frame in iter(lambda: camera.take(0), None)], camera.dropped

    assert taken(range(5)) == ([*range(5)], 0)
    assert taken(range(5, 25)) == ([*range(17, 25)], 12)
