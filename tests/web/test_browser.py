"""The unit's console in Chromium, against the real service and the simulated site."""

import pytest
from playwright.sync_api import expect

from edge.learn.folders import read_folders
from tests.service.waiting import until
from tests.web.rig import MARKUP, PASSWORD, PHONE, drag, follow, go, press, raise_alarm

expect.set_options(timeout=90_000)


def test_fire_alarm_zoom_picture_acknowledge_mark_false_mask_undo(unit, page):
    page.goto(unit.link())
    press(page, "Light a fire: west")
    card = page.locator(".incident")
    expect(page.locator("#state h1")).to_have_text("Fire")
    expect(card).to_contain_text("West yard")
    expect(page.locator("#sound")).to_have_attribute("data-siren", "sounding")
    expect(page.locator(".live-wide .outline.fire").first).to_be_attached()
    for name in ("wide", "zoom"):
        expect(card.locator(f".{name} img")).not_to_have_js_property("naturalWidth", 0)
    expect(card.locator(".clip figcaption")).to_have_text("Clip, recorded")
    card.locator("video").evaluate("video => video.play()")
    expect(card.locator("video")).to_have_js_property("videoWidth", 640)

    press(page, "Acknowledge")
    expect(card).to_contain_text("Acknowledged by Ada")
    expect(page.locator("#sound")).to_have_attribute("data-siren", "quiet")
    first = unit.site.room.wait_for("fire.acknowledged", 60).data
    assert first["by"] == "Ada"

    press(page, "False alarm…")
    press(page, "Mark false and mask")
    page.mouse.move(0, 0)
    expect(card).to_have_count(0)
    assert unit.site.room.wait_for("fire.reset", 60).data["false_alarm"]
    frames = unit.service.api.pipeline().frames
    until(
        lambda: (
            unit.service.api.pipeline().frames > frames + 15
            and any(r.fire for r in unit.service.api.pipeline().latest.regions)
        )
    )
    assert not unit.incidents()

    press(page, "Undo")
    expect(card).to_contain_text(f"incident {first['incident'] + 1}")
    assert unit.get("areas")["masks"] == []

    negatives = unit.state_dir / "false-alarms"
    until(lambda: list(negatives.glob("*.mp4")))
    assert [clip.fire_intervals for clip in read_folders([], [negatives])] == [()]
    press(page, "Put out the west fire")
    until(lambda: not unit.service.api.pipeline().latest.regions)
    press(page, "Reset")
    press(page, "Reset anyway")
    expect(page.locator(".incident:not(.closed)")).to_have_count(0)

    go(page, "History")
    page.get_by_label("Show").select_option("false")
    expect(page.locator("tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        follow(page, "Spreadsheet")
    assert download.value.path().read_text("utf-8-sig").count("West yard") == 1
    follow(page, f"Incident {first['incident']}")
    expect(page.locator("tbody")).to_contain_text("Marked false by Ada")


def test_dragging_aims_the_zoom_camera_and_its_footprint_follows(unit, page):
    page.goto(unit.link())
    drag(page, (0.1, 0.3) * 2)  # the next takes its place, which is no failure
    drag(page, (0.7, 0.4, 0.8, 0.5))
    expect(page.locator(".live-wide .outline.footprint")).to_be_attached()

    def on_target():
        corners = unit.service.api.head.status().footprint
        return corners and all(0.66 < x < 0.84 and 0.36 < y < 0.54 for x, y in corners)

    until(on_target, 60)
    expect(page.locator(".toast")).to_have_count(0, timeout=1000)
    press(page, "Back to automatic")
    until(lambda: unit.service.api.head.status().state != "with an operator")


def test_a_fire_takes_the_zoom_camera_from_an_idle_operator_and_the_page_says_so(unit, page):
    page.goto(unit.link())
    drag(page, (0.2, 0.2, 0.3, 0.3))
    expect(page.get_by_role("button", name="Back to automatic")).to_be_visible()
    unit.send("PUT", "demo/east", {"on": True}).raise_for_status()
    [incident] = until(unit.incidents, 60)
    expect(page.locator("figure:has(.live-zoom)")).to_contain_text(
        "fire took the zoom camera", timeout=20_000
    )
    unit.send("PUT", "demo/east", {"on": False}).raise_for_status()
    until(lambda: not unit.service.api.pipeline().latest.regions)
    unit.send("POST", f"incidents/{incident['id']}/reset").raise_for_status()


def test_a_drill_is_placed_on_the_picture_and_its_result_is_kept(unit, page):
    page.goto(unit.link())
    go(page, "Set-up")
    press(page, "Run a drill…")
    picture = page.locator("dialog .live-wide[data-live=true]")
    area = picture.bounding_box()
    picture.click(position={"x": 0.3 * area["width"], "y": 0.8 * area["height"]})
    press(page, "Start the drill")
    expect(page.get_by_label("Drill", exact=True)).to_contain_text("Working")
    page.reload()
    expect(page.get_by_label("Drill", exact=True)).to_contain_text("Channel webhook: OK")
    assert unit.get("drills")["drills"][-1]["box"][2:] == pytest.approx([0.325, 0.8], abs=0.01)
    assert not unit.incidents()


def test_an_installer_sets_up_on_a_phone(unit, page):
    unit.accounts.set_password("Ines", "operator", PASSWORD)
    # A later token shows that the accounts have been read again. Early logins would count as guesses.
    headers = {"Authorization": f"Bearer {unit.accounts.make_token('later', 'viewer')}"}
    until(lambda: unit.client().get("/api/session", headers=headers).is_success)
    page.set_viewport_size(PHONE)
    page.goto(unit.url)
    page.get_by_label("Name").fill("ines ")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")
    go(page, "Set-up")
    drag(page, (0.55, 0.4, 0.75, 0.7))
    page.get_by_label("Name").fill(MARKUP)
    press(page, "Save as zone")
    row = page.locator("li", has_text=MARKUP)
    row.get_by_role("button", name="Pause").click()
    expect(row).to_contain_text("PAUSED for 15 min")
    expect(page.locator("#state h1")).to_contain_text("Paused")
    expect(page.locator("#paused-lamp")).to_contain_text("by Ines")
    press(page, "End pause")
    press(page, "Send a test alarm")
    expect(page.locator(".trials")).to_contain_text("Channel webhook: OK")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    expect(row).not_to_contain_text("PAUSED")
    raise_alarm(unit)
    expect(page.locator(".incident h2")).to_contain_text(MARKUP)  # it leaves Set-up by itself
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    press(page, "Reset")
    press(page, "Reset anyway")
    go(page, "Set-up")
    press(page, "Remove…")
    press(page, "Remove")
    expect(row).to_have_count(0)
    go(page, "Health")
    expect(page.locator(".plot path")).to_be_attached()


def test_a_page_never_passes_off_the_past_as_live(unit, page):
    page.goto(unit.link("viewer"))
    wide = page.locator(".live-wide")
    lit = "c => c.getContext('2d').getImageData(50, 50, 1, 1).data[3] > 0"
    expect(wide).to_have_attribute("data-live", "true")
    assert wide.locator("canvas").evaluate(lit)

    unit.site.wide.fault = "stalled"
    expect(wide.get_by_text("No live picture")).to_be_visible()
    assert not wide.locator("canvas").evaluate(lit)
    unit.site.wide.fault = None
    expect(wide).to_have_attribute("data-live", "true")

    page.route("**/api/**", lambda route: None)  # a cut cable: no answer, and no error either
    expect(page.locator("#state h1")).to_have_text("No connection")
    expect(wide).to_have_attribute("data-live", "false")
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#state h1")).not_to_have_text("No connection")


def test_blocked_sound_is_said_and_silence_ends_at_a_new_alarm(unit, page):
    # A driven browser counts as already clicked on, so this starts its audio as a blocking one does.
    page.add_init_script(
        "AudioContext = class extends AudioContext { constructor() { super(); this.suspend(); } }"
    )
    page.goto(unit.link("viewer"))
    sound, incidents = page.locator("#sound"), [raise_alarm(unit)]
    expect(sound).to_contain_text("blocks the alarm's sound")
    press(page, "Turn sound on")
    press(page, "Silence for 2 minutes")
    expect(sound).to_have_attribute("data-siren", "quiet")
    incidents.append(raise_alarm(unit, (0.1, 0.1, 0.15, 0.2)))
    expect(sound).to_have_attribute("data-siren", "sounding")
    expect(page.locator(".incident button")).to_have_count(0)
    for incident in incidents:
        unit.send("POST", f"incidents/{incident.id}/reset").raise_for_status()
