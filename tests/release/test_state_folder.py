"""state-1 is a state folder that the first release wrote, on the simulated site.

Incident 1 alarmed twice, was acknowledged by Ada, reset by Bo and marked false by Cy. Then a zone was paused,
the webhook went down, and incident 2 alarmed.
"""

import csv
import shutil
import zipfile
from pathlib import Path

import pytest

from edge.capture.tamper import REFERENCE_FILE, TamperReference
from edge.ptz.calibration_file import load_calibration
from edge.store.history import History, Query
from edge.thermal.log import read_log
from edge.unit.areas import AreaKind
from edge.web.accounts import Accounts
from hw_sim.receiver import Receiver
from tests.notify.test_incidents_command import incidents
from tests.service.scripted import flame
from tests.service.stepped import SteppedUnit

RELEASED = Path(__file__).with_name("state-1")


@pytest.fixture
def state(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "state")


def test_its_records_get_back_what_the_last_frame_had_overwritten(state):
    with History(state) as history:
        second, first = history.search(Query())
        shown = {each.event.id: each.files for each in history.entries(first)}
    assert (first.acknowledgers, first.reset_by, first.marked_false_by) == (("Ada",), "Bo", "Cy")
    assert (
        first.data.cause == "flame detected" and first.data.confidence > 0.5 and first.peak.confidence > 0.5
    )
    assert "wide.jpg" in shown[first.key_events.wide] and "zoom.jpg" in shown[first.key_events.zoom]
    assert (second.state, second.data.zone, second.data.distance) == ("alarm", "East yard", 30.4)
    assert (state / "incidents.db").read_bytes() == (RELEASED / "incidents.db").read_bytes()


def test_an_export_holds_every_file(state, tmp_path):
    incidents(state, "export", tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        rows = list(csv.DictReader(archive.read("incidents.csv").decode("utf-8-sig").splitlines()))
        assert {Path(name).name for name in archive.namelist()} > {
            each.name for each in state.glob("evidence/*/*/*")
        }
    assert [row["reset_by"] for row in rows] == ["", "Bo"]


def test_a_unit_starts_on_it_and_sends_the_alarm_that_was_waiting(state, tmp_path):
    with Receiver() as room:
        unit = SteppedUnit(tmp_path, room, unit={"name": "simulated-yard", "state_dir": "state"})
        for _ in range(2):
            unit.run(40, [])
            assert [(each.number, each.state) for each in unit.state.incidents] == [(2, "alarm")]
            assert unit.troubles() == {"wide.lost"}
            unit.restart()
        unit.burn(1, flame(0.1, 0.1, 0.02), flame(0.3, 0.8, id=2))
        drawn = [
            each["name"]
            for kind in AreaKind
            for each in unit.service.api.pipeline().areas.describe(kind)
            if each["by"]
        ]
        unit.stop()
    told = [
        (each.type, each.data["incident"], *each.pictures) for each in room.messages if each.data["incident"]
    ]
    assert told == [("fire.alarm", 2, "wide"), ("fire.update", 2, "zoom"), ("fire.alarm", 3, "wide")]
    assert room.wait_for("trouble.cleared", 0).data["key"] == "pause.Bay"
    assert drawn == ["Bay", "Flare"]
    with History(state) as history:
        assert [each.number for each in history.search(Query("ada bo"))] == [1]


def test_its_other_files_open(state):
    assert load_calibration(state).error == pytest.approx(0.025)
    assert TamperReference.load(state / REFERENCE_FILE).learnt
    assert Accounts(state).load().has_password
    assert len(read_log(state, 24)) >= 2
