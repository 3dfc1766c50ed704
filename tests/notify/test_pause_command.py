import json

import pytest
from typer.testing import CliRunner

from edge.cli import build_app
from edge.errors import FlamewatchError
from tests.notify.rig import AWKWARD_ZONE, hook
from tests.service.waiting import until


def listening(rig):
    until((rig.state_dir / "control.sock").exists)
    return rig


def pause(rig, *arguments):
    words = ["pause", *map(str, arguments), "--config", str(rig.path)]
    result = CliRunner().invoke(build_app(), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_pause_is_set_listed_kept_over_a_restart_and_ended(unit, room):
    def start():
        return unit(hook(room), cameras={"Hall": 1, "Tunnel": 2}, zones=["Bay"])

    rig = listening(start())
    assert pause(rig) == "No zone is paused.\n"
    said = pause(rig, "Bay", "--minutes", 90, "--camera", "Tunnel", "--by", "Ada")
    end = rig.state.paused[0].until.astimezone()
    assert said == f"Tunnel, Bay is paused by Ada until {end:%Y-%m-%d %H:%M %Z}.\n"
    assert room.wait_for("pause.started", 30).data["camera"] == "Tunnel"
    rig.stop()
    with pytest.raises(FlamewatchError, match="no unit is running"):
        pause(rig)

    rig = listening(start())
    assert pause(rig) == said
    assert pause(rig, "--camera", "Hall") == "No zone is paused.\n"
    assert json.loads(pause(rig, "--json")) == rig.state.paused[0].to_json()
    assert pause(rig, "Bay", "--end", "--camera", "Tunnel", "--by", "Grace") == "Bay is not paused.\n"
    assert room.wait_for("pause.ended", 30).data["by"] == "Grace"


def test_mistakes_pause_nothing_and_names_cannot_steer_the_terminal(unit):
    rig = listening(unit(cameras={"Hall": 1, "Tunnel": 2}, zones=["Bay", AWKWARD_ZONE]))
    for arguments, cause in [
        (["Bay"], "either --minutes or --end"),
        (["--end"], "give a zone"),
        (["Bay", "--end", "--minutes", 5], "either --minutes or --end"),
        (["Bay", "--minutes", 5], "name the camera"),
        (["Dock", "--minutes", 5], "no zone named 'Dock'"),
        (["Bay", "--minutes", 721, "--camera", "Hall"], "720"),
        (["--camera", "Roof"], "Roof"),
    ]:
        with pytest.raises(FlamewatchError, match=cause):
            pause(rig, *arguments)
    assert not rig.state.paused
    said = pause(rig, AWKWARD_ZONE, "--minutes", 5, "--camera", "Hall")
    assert "نفق" in said and "\x1b" not in said and len(said.splitlines()) == 1
