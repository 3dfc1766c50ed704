"""The screens never mislead. Chromium, against the real service with a scripted detector."""

import re
import socket
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from types import SimpleNamespace

import av
import pytest
from playwright.sync_api import expect

from edge.capture.health import PictureHealth
from edge.capture.video import read_video
from edge.incident.areas import share_covered
from edge.model.wire import timestamp
from edge.notify.settings import MqttSettings
from edge.pictures import jpeg
from edge.ptz.targets import ZoomOutcome, ZoomResult
from edge.region import Box
from edge.unit.api import Api
from edge.web.accounts import Accounts
from hw_sim.demo import running
from hw_sim.fleet import Fleet
from hw_sim.receiver import Receiver
from hw_sim.rtsp import free_port
from tests.notify.rig import Rig
from tests.service.scripted import frame
from tests.service.stepped import SteppedUnit, yard
from tests.service.waiting import until
from tests.web.rig import DESK, PHONE, Server, drag, follow, go, press, running_room, scripted_unit

expect.set_options(timeout=90_000)

BAY = {"name": "Bay", "box": [0.0, 0.7, 0.2, 1.0]}
PICTURES = dict.fromkeys(("wide", "zoom"), jpeg(frame(64, 36)))


@pytest.fixture
def console(tmp_path, broker):
    notify = [{"kind": "mqtt", "url": broker.url}]
    with scripted_unit(tmp_path, zone=[BAY], notify=notify, evidence={"clip_after": 3}) as unit:
        yield unit


@pytest.fixture
def room(tmp_path, broker):
    with running_room(tmp_path, broker) as room:
        yield room


def alarms(unit, *seats):
    unit.burn(*seats)
    return until(lambda: len(unit.incidents()) == len(seats) and unit.incidents())


def in_view_at_both_sizes(page, *locators):
    for size in (PHONE, DESK):
        page.set_viewport_size(size)
        for locator in locators:
            expect(locator).to_be_in_viewport(ratio=0.9, timeout=10_000)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_neither_fire_nor_pause_hides_a_fault(console, page):
    page.goto(console.link())
    expect(page.locator("#state h1")).to_have_text("Watching")
    fire, trouble, paused = (page.locator(f"#{kind}-lamp.lit") for kind in ("fire", "trouble", "paused"))
    console.pause("Bay", 10)
    alarms(console, 0, 2, 3)
    console.service.dispatcher.report("store.restore", "The card is full")  # which no worker clears
    expect(trouble).to_contain_text("card is full")
    in_view_at_both_sizes(page, fire, trouble, paused, page.locator(".live-wide"))

    console.video["wide"] = "frozen"
    expect(page.locator(".cameras figcaption")).to_contain_text("may be frozen")
    expect(trouble).to_contain_text("may be frozen")  # the worst leads, though it came last
    expect(trouble.locator(".count")).to_have_text("2")
    assert "wide.frozen" not in console.state.troubles

    console.video["wide"] = "live"
    for _ in range(4):  # each return lengthens the time for which it stays raised
        for message in ("The unit is blind there", None):
            with console.service.dispatcher.manager() as manager:
                manager.report("wide.lost", message, console.service.pipelines["wide"].beat)
    trouble.click()
    expect(page.locator("dialog")).to_contain_text("keeps dropping out")
    expect(page.locator("dialog")).not_to_contain_text("blind")


def test_nothing_moves_under_the_pointer_while_another_operator_works(console, new_page):
    first, second, third = alarms(console, 0, 2, 3)
    mine, theirs = new_page(console.link()), new_page(console.link())
    buttons = mine.locator(".incident button")
    buttons.first.hover()
    places = [each.bounding_box() for each in buttons.all()]
    theirs.get_by_role("button", name="Acknowledge").first.dblclick()
    expect(mine.locator(".incident").first).to_contain_text("Acknowledged by Ada")
    mine.mouse.down(), mine.mouse.up()
    console.reset(second["number"], by="Bo")
    console.burn(0, 3)
    expect(mine.locator(".incident").nth(1)).to_contain_text("Reset by Bo")
    assert [each.bounding_box() for each in buttons.all()][:9] == places
    states = {each["id"]: each["state"] for each in console.incidents()}
    assert (states[first["id"]], states[third["id"]]) == ("acknowledged", "alarm")

    theirs.get_by_role("button", name="Reset").first.click()
    expect(theirs.locator("dialog")).to_contain_text("may still be burning")
    assert console.state.incident(first["id"])
    press(theirs, "Reset anyway")
    until(lambda: not console.state.incident(first["id"]))
    mine.mouse.move(0, 0)
    expect(mine.locator(".incident.closed")).to_have_count(0)


def test_areas_are_untangled_changed_and_removed_with_care_and_others_see_it(console, new_page):
    page, other = new_page(console.link()), new_page(console.link("viewer"))
    go(page, "Set-up"), go(other, "Set-up")
    for corner in ((0.4, 0.2), (0.8, 0.2), (0.4, 0.6), (0.8, 0.6)):  # in reading order
        drag(page, corner * 2)
    press(page, "Save as zone")
    expect(page.locator(".error")).to_have_text("Give the zone a name")
    page.get_by_label("Name").fill("Dock")
    press(page, "Save as zone")
    expect(other.locator(".rows li", has_text="Dock")).to_be_visible()
    expect(page.locator(".error, .toast")).to_have_count(0, timeout=1000)
    zone = console.service.dispatcher._manager.cameras["wide"].zones[0]
    assert share_covered(Box(0.45, 0.25, 0.75, 0.55), [zone]) == 1

    press(page, "Change")
    drag(page, (0.4, 0.2, 0.3, 0.1))
    page.get_by_label("Name").fill("Quay")
    page.get_by_label("sensitivity").select_option("high")
    page.get_by_label("Hours, if").fill("Mon-Fri 06:00-18:00")
    press(page, "Save changes")
    expect(other.locator(".rows li", has_text="Quay")).to_contain_text(
        "Sensitivity high, Mon-Fri 06:00-18:00"
    )
    quay, bay = console.get("areas")["zones"]
    assert quay["points"][0] == pytest.approx([0.3, 0.1], abs=0.01) and bay["name"] == "Bay"

    go(other, "Log")
    other.get_by_label("Show").select_option("zone")
    expect(other.locator("tbody tr").first).to_contain_text("'Quay' (until now 'Dock')")
    press(page, "Remove…")
    assert len(console.get("areas")["zones"]) == 2
    press(page, "Remove")
    expect(other.locator("tbody tr").first).to_contain_text("removed by Ada")


def test_an_incidents_page_follows_it_and_tells_the_truth(console, new_page):
    page = new_page(console.link())
    page.route("**/wide.jpg", lambda route: route.abort(), times=1)
    expect(page.locator(".live-wide")).to_be_visible()
    console.service.clips.settings = console.service.clips.settings.model_copy(update={"clip_after": 600})
    [incident] = alarms(console, 0)
    expect(page.locator(".incident .clip")).to_contain_text("The clip is being made")
    expect(page.locator(".incident .wide img")).to_have_js_property("naturalWidth", 160)
    page.locator(".incident h2 a").click()

    missed = ZoomResult(("fire", 1, 1), None, ZoomOutcome.UNVERIFIED, None, note="the head does not answer")
    console.service.dispatcher.take_zoom_result("wide", missed)
    expect(page.locator("tbody")).to_contain_text("could not look: the head does not answer")
    console.burn()
    console.acknowledge(by="Bo")
    expect(page.locator(".standing")).to_contain_text("Acknowledged by Bo")
    console.reset(by="Bo", false_alarm=True)
    expect(page.locator(".standing")).to_contain_text("Marked false by Bo")
    press(page, "Undo “marked false”")
    expect(page.locator(".standing")).to_contain_text("Reset by Bo")
    assert not console.get("incidents?only=false")["incidents"]

    press(page, "Keep from deletion")
    expect(page.get_by_role("button", name="Delete media…")).to_be_disabled()
    press(page, "Stop keeping")
    press(page, "Delete media…")
    press(page, "Delete")
    expect(page.locator(".incident .wide")).to_contain_text("No wide picture")
    assert console.get(f"incidents/{incident['id']}")["media"] == {}


def test_results_outlast_leaving_set_up_and_the_plot_ends_now(console, page, monkeypatch):
    calibration = Future()
    monkeypatch.setattr(Api, "head", SimpleNamespace(calibrate=lambda *_: calibration))

    def with_a_head(route):
        state = route.fetch().json()
        state["units"][0]["head"] = {"state": "idle"}
        route.fulfill(json=state)

    page.route("**/api/state*", with_a_head)
    page.goto(console.link())
    go(page, "Set-up")
    press(page, "Calibrate")
    press(page, "Run the checklist")
    go(page, "Health")
    calibration.set_result(0.2)
    until(lambda: console.get("checklist")["state"] == "done")
    page.reload()
    go(page, "Set-up")
    expect(page.get_by_label("Calibration")).to_contain_text("Calibration: OK")
    expect(page.get_by_label("Checklist").locator("li").first).to_contain_text("Settings: OK")
    page.unroute_all(behavior="ignoreErrors")

    now = datetime.now(UTC)
    reading = {"time": (now - timedelta(hours=12)).isoformat(), "celsius": 50}
    page.route(
        "**/api/temperature*", lambda route: route.fulfill(json=route.fetch().json() | {"points": [reading]})
    )
    expect(page.locator(".coverage img")).not_to_have_js_property("naturalWidth", 0)
    go(page, "Health")
    plot = page.locator(".plot")
    expect(plot).to_contain_text(str(now.astimezone().year))
    page.unroute_all(behavior="ignoreErrors")
    x = float(re.match(r"M([\d.]+)", plot.locator("path").get_attribute("d"))[1])
    assert x / plot.bounding_box()["width"] == pytest.approx(0.5, abs=0.05)


def test_a_real_fire_that_dies_down_keeps_its_alarm_and_its_h264_clip(corpus, tmp_path, page, cleanup):
    server, events = Server(tmp_path / "state", free_port()), []
    unit = SteppedUnit(tmp_path, Receiver(), real_detector=True, notify=[], web={"port": server.port})
    unit.service.dispatcher.subscribers.append(lambda change: events.append(change.event))
    cleanup.callback(unit.stop)
    with av.open(corpus / "clips" / "backyard-bank.mp4") as video:
        assert video.streams.video[0].codec_context.name == "h264"
        frames = list(read_video(corpus / "clips" / "backyard-bank.mp4"))
        packets = video.demux(video=0)
        for _ in range(len(frames) // 5):
            for packet in islice(packets, 5):
                unit.service.clips.record("wide", 0, packet)
            unit.run(1, frames)
    alarm = next(event for event in events if event.type == "fire.alarm").to_json()
    cleanup.enter_context(running(unit.service.workers()[0]["web"].run))
    incident = server.get(f"incidents/{alarm['incident_id']}")
    assert (incident["data"]["confidence"], incident["data"]["box"]) == (alarm["confidence"], alarm["box"])
    assert alarm["time"] < incident["peak"]["time"] < timestamp(unit.now().utc - timedelta(seconds=10))
    page.goto(server.link())
    page.locator(".incident h2 a").first.click()
    expect(page.locator(".peak .wide img")).to_have_js_property("naturalWidth", 320)
    expect(page.locator(".incident .wide img")).to_have_js_property("naturalWidth", 320)
    page.locator("video").evaluate("video => video.play()")
    page.wait_for_function("() => document.querySelector('video').currentTime > 0.3")


def test_a_frozen_picture_is_doubted_within_4_s_unless_that_is_the_cameras_habit():
    def doubts(key_frame_s, seconds):
        health = PictureHealth()
        for t in range(0, seconds, 2):
            health.observe(replace(yard()[t // key_frame_s % 7], t=t))
            yield health.still

    assert list(doubts(99, 6)) == [False, True, True]
    assert not any(list(doubts(6, 120))[10:])


def test_a_unit_with_no_users_says_so_before_anybody_guesses(console, page):
    for name in ("Ada", "Vic"):
        Accounts(console.state_dir).load().remove(name)
    until(lambda: "no users" in console.client().get("/api/session").text)
    page.goto(console.url)
    expect(page.locator(".error")).to_contain_text("flamewatch users add")


def test_with_many_cameras_the_one_in_alarm_is_shown(tmp_path, page):
    with scripted_unit(tmp_path, cameras=list("ABCDEF")) as unit:
        page.goto(unit.link())
        expect(page.locator(".live-wide")).to_have_count(4)
        unit.burn(0, camera="F")
        expect(page.locator(".cameras figcaption").last).to_have_text("F, live")
        follow(page, "B")
        expect(page.locator(".cameras figcaption")).to_have_text("B, live")


def test_two_units_of_one_name_are_both_shown(tmp_path, broker, room, page, cleanup):
    def start(folder):
        cleanup.callback((unit := Rig(tmp_path / folder, MqttSettings(url=broker.url, heartbeat=1))).stop)
        return unit

    page.goto(room.link())
    (burning := start("a")).alarm()
    expect(page.locator(".unit.fire")).to_have_text("northFire")
    calm = start("b")
    expect(page.locator("#trouble-lamp")).to_contain_text("Two units are named 'north'")
    expect(page.locator(".unit")).to_have_count(2)
    expect(page.locator("#state h1")).to_have_text("Fire")
    calm.alarm()
    card = page.locator(".incident", has_text="board")
    card.get_by_role("button", name="Acknowledge").click()
    expect(card).to_contain_text("Acknowledged")
    assert [each.state.incidents[0].state for each in (burning, calm)] == ["alarm", "acknowledged"]
    expect(page.locator(".toast")).to_have_count(0, timeout=1000)


def test_the_alarm_of_a_lost_unit_can_be_acknowledged_and_is_never_called_reset(broker, room, new_page):
    page, other = new_page(room.link()), new_page(room.link())
    with Fleet(broker.url, 2) as fleet:
        returning, burnt = fleet.units
        for unit in fleet.units:
            fleet.do(partial(unit.alarm, PICTURES))
        expect(page.locator(".incident")).to_have_count(2)
        other.locator(".unit", has_text=burnt.name).click()
        for unit in fleet.units:
            fleet.cut(unit)
            unit.client.socket().shutdown(socket.SHUT_RDWR)
        expect(other.locator("dialog")).to_contain_text("Fire, lost")
        expect(page.locator(".incident", has_text="The unit is lost")).to_have_count(2)
        for button in page.get_by_role("button", name="Acknowledge").all():
            button.click()
        expect(other.locator("#state p")).to_have_text("Acknowledged.")
        assert returning.manager.state.incidents[0].acknowledged_by is None
        fleet.cut(returning, off=False)
        until(lambda: returning.manager.state.incidents[0].acknowledged_by == "Ada")

        press(other, "Remove from the room…")
        press(other, "Remove")
        go(other, "History")
        expect(other.locator("tbody tr", has_text=burnt.name)).to_contain_text("Never reset")
        assert room.get(f"incidents?unit={burnt.name}")["incidents"][0]["reset_by"] is None


def test_things_can_be_found_among_forty_alarms(broker, room, page):
    with Fleet(broker.url, 40) as fleet:
        fleet.do(lambda: [unit.alarm(PICTURES) for unit in fleet.units])
        page.goto(room.link())
        expect(page.locator(".incident")).to_have_count(40)
        in_view_at_both_sizes(
            page, page.get_by_label("Find a unit"), page.locator(".incident .primary").first
        )

        go(page, "History")
        rows = page.locator("tbody tr")
        page.get_by_label("From").press_sequentially("01022020", delay=50)
        expect(page).to_have_url(re.compile("from=2020"))
        page.get_by_label("Search").fill("Incident 1 yard-1, East yard")
        expect(rows).to_have_count(10)
        page.get_by_role("combobox", name="Unit").select_option("yard-12")
        expect(rows).to_have_count(1)
        expect(page.locator(".error, .toast")).to_have_count(0, timeout=1000)
        follow(page, "Incident 1")
        expect(page.locator(".incident h2")).to_have_text("yard-12, East yard")
        page.go_back()
        expect(page.get_by_label("Search")).to_have_value("Incident 1 yard-1, East yard")
        with page.expect_download() as download:
            follow(page, "Spreadsheet")
        assert download.value.path().read_text("utf-8-sig").count("East yard") == 1


def test_what_one_operator_teaches_another_sees_and_can_undo(console, new_page):
    first, second = (new_page(console.link()) for _ in range(2))
    alarms(console, 0)
    console.burn()
    expect(second.locator("#fire-lamp.lit")).to_be_visible()
    go(second, "Set-up")
    learnt = second.get_by_role("region", name="Site memory")
    expect(learnt).to_contain_text("Nothing yet")
    press(first, "False alarm…")
    press(first, "Mark false")
    expect(learnt).to_contain_text("False alarm: Incident 1")
    expect(learnt.locator(".outline")).to_have_count(1)
    second.set_viewport_size(PHONE)
    assert second.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    press(second, "Forget…")
    press(second, "Forget")
    expect(learnt).to_contain_text("Nothing yet")
    assert not console.service.api.pipeline().site.memory.nuisances
