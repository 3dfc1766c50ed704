"""Drills, through the real service on the simulated site."""

import pytest
from typer.testing import CliRunner

from edge.cli import build_app
from edge.errors import FlamewatchError
from edge.unit.drill import DrillRequest, run_drill
from edge.unit.drill_results import read_drills
from tests.service.test_properties import Panel
from tests.service.waiting import until


def test_a_drill_runs_the_whole_chain_as_a_test_and_a_real_fire_still_alarms(site, run, monkeypatch):
    levels = []
    monkeypatch.setattr(Panel, "set", lambda _, coils: levels.append(coils.alarm))
    monkeypatch.setattr("edge.notify.relay.Contacts", Panel)
    monkeypatch.setattr("edge.notify.relay.TEST_SECONDS", 0.1)
    hook = {"kind": "webhook", "url": site.room.url, "secret": site.room.secret}
    relay = {"kind": "relay", "port": "panel", "test_closes_alarm": True}
    site.write_config(notify=[hook, relay], mask=[{"name": "Stove", "box": [0.0, 0.3, 0.25, 0.9]}])
    api = run().api
    until((site.state_dir / "control.sock").exists)

    words = ["drill", "--config", str(site.config), "--x", "0.7", "--size", "0.1"]
    printed = CliRunner().invoke(build_app(), words, catch_exceptions=False).output
    [result] = read_drills(site.state_dir)
    assert result.passed and "detector: found it in East yard" in printed
    names = {"detector", "channel webhook", "channel relay", "head", "zoom picture to webhook"}
    assert {step.name for step in result.steps} == names
    told = [each for each in site.room.messages if not each.type.startswith("trouble.")]
    assert [(each.type, each.data["drill"], *each.pictures) for each in told] == [
        ("test", True, "wide"),
        ("test", True, "zoom"),
    ]
    assert told[0].data["summary"].startswith("DRILL at simulated-yard, East yard")
    assert not api.state.incidents and not any(levels)

    assert run_drill(api, DrillRequest(x=0.7, size=0.1, relay=True), "Ada").passed and any(levels)
    [held] = run_drill(api, DrillRequest(x=0.12, size=0.1), "Ada").steps
    assert not held.ok and "mask" in held.text

    def real_fire_starts(step):
        if step.name == "detector":
            site.ignite(20)
            site.room.wait_for("fire.alarm", 60)

    assert (
        "real alarm" in run_drill(api, DrillRequest(x=0.7, size=0.1), "Ada", real_fire_starts).steps[-1].text
    )
    with pytest.raises(FlamewatchError, match="an alarm is open"):
        run_drill(api, DrillRequest(), "Ada")
