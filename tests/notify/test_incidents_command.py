import csv
import json
import zipfile

import pytest
from typer.testing import CliRunner

from edge.cli import build_app
from edge.errors import FlamewatchError
from tests.notify.rig import AWKWARD_UNIT, AWKWARD_ZONE, hook
from tests.service.waiting import until


@pytest.fixture
def rig(unit, room):
    rig = unit(hook(room), name=AWKWARD_UNIT, zones=[AWKWARD_ZONE, "yard"], mount={"heading": 12.5})
    rig.alarm()
    rig.alarm(1)
    rig.drain()
    until(lambda: rig.flush(30) and len(list(rig.state_dir.rglob("*.jpg"))) == 2)
    return rig


def incidents(state_dir, *arguments):
    words = ["incidents", *map(str, arguments), "--state-dir", str(state_dir)]
    result = CliRunner().invoke(build_app(), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_acknowledge_and_reset_reach_the_running_unit_and_the_room(rig, room):
    incidents(rig.state_dir, "acknowledge", 1, "--by", "Ada")
    incidents(rig.state_dir, "reset", 1, "--by", "Grace", "--false")
    assert room.wait_for("fire.acknowledged", 30).data["by"] == "Ada"
    assert room.wait_for("fire.reset", 30).data["false_alarm"]
    until(lambda: rig.flush(30))
    found = json.loads(incidents(rig.state_dir, "list", "--false", "--json"))
    assert (found["number"], found["acknowledged_by"], found["reset_by"]) == (1, "Ada", "Grace")
    with pytest.raises(FlamewatchError, match="incident 1 is not open"):
        incidents(rig.state_dir, "reset", 1)


def test_names_cannot_forge_rows_or_steer_the_terminal(rig):
    listing, story = incidents(rig.state_dir), incidents(rig.state_dir, "show", 1)
    assert [row.split()[0] for row in listing.splitlines()] == ["No.", "2", "1"]
    assert "نفق" in listing and "\x1b" not in listing + story
    assert "Reasons: flickers" in story and "-wide.jpg" in story


def test_exports_keep_names_as_text(rig, tmp_path):
    for name in ("out.csv", "out.jsonl", "out.zip"):
        assert "2 incidents" in incidents(rig.state_dir, "export", tmp_path / name)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        row = list(csv.DictReader(file))[1]
    assert (row["unit"], row["zone"], row["bearing"]) == (AWKWARD_UNIT, f"'{AWKWARD_ZONE}", "12.5")
    line = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[1])
    assert (line["unit"], line["data"]["zone"]) == (AWKWARD_UNIT, AWKWARD_ZONE)
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert archive.read("incidents.csv") == (tmp_path / "out.csv").read_bytes()
        packed = json.loads(archive.read("incidents.jsonl").splitlines()[0])
        assert archive.read(packed["events"][0]["files"]["wide.jpg"]).startswith(b"\xff\xd8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", 9], "no incident 9"),
        (["acknowledge", 1], "no unit is running"),
        (["export", "out.xls"], "must end in"),
        (["export", "no/such/folder.csv"], "cannot write"),
    ],
)
def test_mistakes_get_one_line(rig, arguments, cause):
    rig.stop()
    with pytest.raises(FlamewatchError, match=cause):
        incidents(rig.state_dir, *arguments)


def test_a_missing_or_damaged_history_is_never_an_empty_one(tmp_path):
    with pytest.raises(FlamewatchError, match="no history"):
        incidents(tmp_path)
    (tmp_path / "incidents.db").write_text("rubbish" * 100)
    with pytest.raises(FlamewatchError, match="cannot read"):
        incidents(tmp_path)
