"""benchmarks/calibration.py does the same over 50 mounts."""

import itertools
import json
import shutil
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edge.errors import FlamewatchError
from edge.ptz import operations
from edge.ptz.calibration.by_hand import ClickedPairs
from edge.ptz.calibration_file import load_calibration
from edge.ptz.geometry import Pose, ZoomLens
from edge.region import Box
from hw_sim.bench import Bench
from hw_sim.optics import attitude
from hw_sim.unit import Installation
from tests.ptz.scene import small_unit

AWKWARD = Installation(
    wide_field=104,
    wide_tilt=-24,
    wide_roll=6,
    wide_barrel=0.2,
    head_attitude=(130, 3, 172),
    gains=(-1, 1.06),
    tilt_limits=(-20, 90),
    backlash=0.4,
    zoom_field=55,
    zoom_power=0.9,
    video_delay=0.5,
)


def quiet(line):
    pass


def bench_for(built, state_dir, **told):
    bench = Bench(small_unit(built), state_dir, **told)
    bench.rig.connect()
    return bench


def aim_errors(bench):
    """Before any correction from the picture."""
    errors = []
    for x, y in np.random.default_rng(0).uniform(0.05, 0.95, (15, 2)):
        bench.rig.mover.go(bench.rig.aimer.framing(Box(x, y, x, y)), bench.rig.aimer.mapping.backlash)
        bench.clock.sleep(0.2)
        errors.append(bench.aim_error(x, y))
    return errors


@pytest.mark.parametrize(
    "built", [AWKWARD, Installation.random(1026)], ids=["upside down", "first overlap in a corner"]
)
def test_a_unit_that_is_told_nothing_learns_to_aim(tmp_path, built):
    bench = bench_for(built, tmp_path, mount={})
    assert operations.calibrate(bench.rig, quiet) < 0.2
    assert bench.clock.t < 120
    assert max(aim_errors(bench)) < 0.3
    mapping = load_calibration(tmp_path).mapping
    assert mapping == bench.rig.aimer.mapping
    assert mapping.lens.field == pytest.approx(built.wide_field, abs=0.5)
    assert mapping.zoom_lens.field(10) == pytest.approx(
        bench.unit.zoom.view(bench.clock.t + 1).field, rel=0.04
    )


@pytest.mark.parametrize(
    ("wide", "zoom", "flagged"),
    [((528, 432), None, False), ((528, 432), (352, 288), False), (None, (240, 270), True)],
)
def test_pixels_that_are_not_square_calibrate_and_aim_as_well(tmp_path, wide, zoom, flagged):
    unit = small_unit(Installation.random(7))
    unit.wide.stored_size, unit.zoom.stored_size, unit.zoom.flags_pixel_aspect = wide, zoom, flagged
    bench = Bench(unit, tmp_path, mount={})
    bench.rig.connect()
    assert operations.calibrate(bench.rig, quiet) < 0.2
    bench.rig.load_calibration()
    assert bench.rig.aimer.aspects == pytest.approx((16 / 9, 16 / 9), rel=0.01)
    assert max(aim_errors(bench)) < 0.3
    assert operations.aim(bench.rig, quiet, [0.2, 0.8, 0.22, 0.83])["matched"]


def test_zoom_beyond_a_cameras_limit_keeps_the_profiles_curve(tmp_path):
    bench = bench_for(Installation(), tmp_path)
    head, position = bench.rig.head, bench.rig.head.position
    head.reach = head.reach._replace(zoom=(1, 3))
    # A motor that is still creeping in when it is read, as when the head begins zoomed in.
    head.position = lambda: (pose := position())._replace(zoom=pose.zoom + 0.009 * (abs(pose.pan) < 1))
    assert operations.calibrate(bench.rig, quiet) < 0.2
    lens = bench.rig.aimer.mapping.zoom_lens
    assert lens.half_width(1) / lens.half_width(10) == pytest.approx(10, rel=0.1)


def test_flagged_pixels_aim_true_without_calibration(tmp_path):
    unit = small_unit()
    unit.wide.stored_size, unit.wide.flags_pixel_aspect = (704, 576), True
    bench = Bench(unit, tmp_path)
    bench.rig.connect()
    assert max(aim_errors(bench)) < 0.1


@pytest.mark.filterwarnings("ignore:Optimal rotation")
def test_pairs_that_fit_only_an_absurd_lens_are_refused(tmp_path):
    spots = itertools.product(range(6), [(0.2, 0.3), (0.8, 0.4), (0.5, 0.9)])
    pairs = [{"wide": [0.5, 0.5], "zoom": spot, "pose": [5 * view, view, 1]} for view, spot in spots]
    clicked = {"version": 1, "aspects": [16 / 9, 16 / 9], "pairs": pairs}
    with pytest.raises(FlamewatchError, match="refused"):
        operations.fit_clicked(bench_for(Installation(), tmp_path).rig, quiet, clicked)
    assert not list(tmp_path.iterdir())


def test_matching_by_any_geometry_takes_little_memory(tmp_path):
    aimer = bench_for(Installation(), tmp_path).rig.aimer
    aimer.mapping = replace(aimer.mapping, zoom_lens=ZoomLens((1, 10), (0.01, 0.001)))
    frame = aimer.picture()
    tracemalloc.start()
    aimer.confirm(frame, Pose(0, -15, 10))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 150e6


def test_a_file_of_version_1_opens_whole_and_aims_as_it_did(tmp_path):
    released = Path(__file__).with_name("calibration-1.json")
    shutil.copy(released, tmp_path / "calibration.json")
    bench = bench_for(AWKWARD, tmp_path, mount={})
    bench.rig.load_calibration()
    assert json.loads(bench.rig.calibration.model_dump_json(exclude_none=True)) == json.loads(
        released.read_text()
    )
    assert max(aim_errors(bench)) < 0.3


def test_a_loose_head_is_refused(tmp_path):
    bench, slip = bench_for(Installation(), tmp_path), np.random.default_rng(0)
    view, turned = bench.unit.zoom.view, {}

    def loose(t):
        true = view(t)
        wobble = attitude(slip.normal(0, 2), 0)
        return turned.setdefault(true, replace(true, axes=wobble @ true.axes))

    bench.unit.zoom.view = loose
    with pytest.raises(FlamewatchError, match="refused"):
        operations.calibrate(bench.rig, quiet)
    assert not list(tmp_path.iterdir())
    assert bench.rig.aimer.mapping == bench.rig.nominal


def click(bench, page):
    """As a person would in the page: three spots in each picture, each about a pixel off."""
    session = json.loads(page.split("const session = ")[1].split(", pairs = []")[0])
    hand, pairs = np.random.default_rng(1), []
    for view in session["views"]:
        bench.rig.mover.go(Pose(*view["pose"]))
        for spot in hand.uniform(0.15, 0.85, (3, 2)):
            wide = bench.unit.wide.view(0).project(bench.unit.zoom.view(bench.clock.t + 1).ray(*spot))
            wide = (wide + hand.normal(0, 0.6, 2)) / (640, 360)
            if wide.min() > 0 and wide.max() < 1:
                pairs.append({"wide": wide.tolist(), "zoom": spot.tolist(), "pose": view["pose"]})
    return {"version": 1, "aspects": session["aspects"], "pairs": pairs}


def test_a_blank_scene_is_calibrated_from_clicked_pairs(tmp_path):
    bench = bench_for(Installation(head_attitude=(9, 2, -4), wide_barrel=0.15, gains=(1, 0.95)), tmp_path)
    bench.unit.world.daylight = 0
    with pytest.raises(FlamewatchError, match="--by-hand"):
        operations.calibrate(bench.rig, quiet)
    clicked = click(bench, operations.clicking_page(bench.rig, quiet))

    with pytest.raises(FlamewatchError, match="at least 12 pairs"):
        operations.fit_clicked(bench.rig, quiet, clicked | {"pairs": clicked["pairs"][:5]})
    slip = clicked["pairs"][0] | {"wide": [0.9, 0.9]}
    with pytest.raises(FlamewatchError, match=f"Pair {len(clicked['pairs']) + 1} is the worst"):
        operations.fit_clicked(bench.rig, quiet, clicked | {"pairs": [*clicked["pairs"], slip]})

    operations.fit_clicked(bench.rig, quiet, clicked)
    assert max(aim_errors(bench)) < 0.4


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: text.replace('"version": 2', '"version": 3'),
        lambda text: text.replace("10.0", "-1"),
        lambda text: text.replace('"focal": 1.0', '"focal": 570.0'),
    ],
)
def test_a_damaged_file_is_a_trouble_and_the_head_aims_nominally(tmp_path, damage):
    small_unit().write_calibration(tmp_path)
    file = tmp_path / "calibration.json"
    file.write_text(damage(file.read_text()))
    rig = bench_for(Installation(), tmp_path).rig
    rig.load_calibration()
    assert "damaged" in rig.calibration_fault("wide")
    assert rig.aimer.mapping == rig.nominal


def test_the_page_saves_what_was_clicked(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    bench = bench_for(Installation(), tmp_path)
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.set_content(operations.clicking_page(bench.rig, quiet))

        def mark(name, x, y):
            picture = page.get_by_alt_text(name)
            size = picture.bounding_box()
            picture.click(position={"x": x * size["width"], "y": y * size["height"]})

        page.get_by_text("Previous picture").click()
        for x in (0.25, 0.9):
            mark("Zoom picture", x, 0.5)
            mark("Wide picture", 0.6, x)
        page.get_by_text("Undo").click()
        with page.expect_download() as download:
            page.get_by_text("Save pairs.json").click()
        (pair,) = ClickedPairs.read(download.value.path()).pairs
    assert (*pair.zoom, *pair.wide) == pytest.approx((0.25, 0.5, 0.6, 0.25), abs=0.005)
    assert pair.pose == bench.rig.mover.pose
